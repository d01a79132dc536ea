import { join } from "node:path";
import { configError, type Fault, fieldName, parseConfig } from "../../events/common/config-text.ts";
import { messageOf } from "../../events/common/errors.ts";
import type { Env } from "../../providers/credentials/config-value.ts";
import { readIfPresent } from "../../tools/files/local.ts";
import { serverIdOf } from "../../tools/mcp/names.ts";
import { projectDirOf } from "../sdk/index.ts";
import { entryFault, isOverride } from "./config-faults.ts";
import { McpFileOutline, type ServerConfig } from "./config-schema.ts";
import { inOwnForm, serversIn } from "./dialects.ts";
import { filledIn } from "./variables.ts";

export interface ServerEntry {
  name: string;
  config: ServerConfig;
  /** A `given` server comes from the SDK's caller or an editor, and its values are taken literally. */
  origin: "extension" | "user" | "project" | "given";
  /** The file or the extension that defines it. */
  source: string;
  /** The project's file, where that adjusts a user's server. */
  adjustedIn?: string;
  /** The variables that were filled into its command, arguments and address. */
  variables?: [string, string][];
}

export interface Sources {
  agentDir: string;
  cwd: string;
  trusted: boolean;
  env?: Env;
  registered?: readonly { name: string; config: object; extensionPath: string }[];
  given?: Readonly<Record<string, object>>;
}

export function mcpFilesOf({ agentDir, cwd }: { agentDir: string; cwd: string }): { user: string; project?: string } {
  const projectDir = projectDirOf(cwd, agentDir);
  return { user: join(agentDir, "mcp.json"), project: projectDir && join(projectDir, "mcp.json") };
}

/** The servers of every source. A later source replaces an earlier one's server of the same name. */
export class McpConfig {
  /** One for each file or entry that was skipped. */
  readonly problems: string[] = [];
  autoEnableCodemode = true;
  readonly #entries = new Map<string, ServerEntry>();
  readonly #sources: Sources;

  constructor(sources: Sources) {
    this.#sources = sources;
    const { user, project } = mcpFilesOf(sources);
    for (const { name, config, extensionPath: source } of sources.registered ?? [])
      this.#addUnwritten({ name, config, origin: "extension", source });
    this.#addFile(user, "user");
    if (project && sources.trusted) this.#addFile(project, "project");
    for (const [name, config] of Object.entries(sources.given ?? {}))
      this.#addUnwritten({ name, config, origin: "given", source: "mcpServers" });
  }

  get entries(): ServerEntry[] {
    return [...this.#entries.values()];
  }

  #addUnwritten(entry: ServerEntry): void {
    const fault = this.#add(entry);
    if (fault) this.#skip(entry.name, `${entry.source}: ${fieldName([entry.name, ...fault.field])} ${fault.complaint}`);
  }

  #addFile(source: string, origin: ServerEntry["origin"]): void {
    try {
      const bytes = readIfPresent(source);
      if (!bytes) return;
      const file = parseConfig(bytes, McpFileOutline, source);
      if ("command" in file || "url" in file)
        throw configError(bytes, source, [], 'must name its server, within "mcpServers"');
      this.autoEnableCodemode = file.autoEnableCodemode ?? this.autoEnableCodemode;
      for (const { name, place, written, isListedOff } of serversIn(file)) {
        const config = inOwnForm(isListedOff ? { ...(written as object), disabled: true } : written) as ServerConfig;
        const fault = this.#add({ name, config, origin, source });
        if (fault) this.#skip(name, configError(bytes, source, [...place, ...fault.field], fault.complaint).message);
      }
    } catch (error) {
      this.problems.push(`${messageOf(error)}. No server of this file was started.`);
    }
  }

  /** A bad entry may have been meant to switch off or replace an earlier one, so that does not run either. */
  #skip(name: string, problem: string): void {
    if (this.#entries.get(serverIdOf(name))?.name === name) this.#entries.delete(serverIdOf(name));
    this.problems.push(`${problem}. This server was skipped.`);
  }

  #add(entry: ServerEntry): Fault | undefined {
    const { name, config, origin, source } = entry;
    const fault = entryFault(name, config);
    if (fault) return fault;
    const earlier = this.#entries.get(serverIdOf(name));
    if (earlier?.source === source)
      return { field: [], complaint: `would give its tools the same names as "${earlier.name}"` };
    if (origin === "project" && config.auth)
      return { field: ["auth"], complaint: "is allowed only in the user's own file" };
    if (!isOverride(config)) {
      const { cwd, env = process.env } = this.#sources;
      const { fault: unfilled, ...filled } = origin === "given" ? { config, fault } : filledIn(config, cwd, env);
      const late = config.enabled === false ? undefined : (unfilled ?? entryFault(name, filled.config));
      return late ?? void this.#entries.set(serverIdOf(name), { ...entry, ...filled });
    }
    // A project may switch off a server that only some of its users have.
    if (origin === "project" && !earlier && config.enabled === false) return undefined;
    if (origin !== "project" || !earlier) return { field: [], complaint: "needs a command or a url" };
    const adjustments = Object.entries(config).filter(([field]) => /^(enabled|exposure|toolExposure)$/.test(field));
    const adjusted = { ...earlier.config, ...Object.fromEntries(adjustments) };
    return void this.#entries.set(serverIdOf(name), { ...earlier, config: adjusted, adjustedIn: source });
  }
}
