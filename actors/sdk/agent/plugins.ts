import { UsageError } from "../../../events/common/errors.ts";
import type { TrustAnswer } from "../../workspace/index.ts";
import type { Session } from "../session/session.ts";
import type { Agent } from "./agent.ts";
import type { AgentOptions } from "./options.ts";

/** Why one session gives way to another. */
export type Succession = "startup" | "reload" | "new" | "resume" | "fork" | "quit";

/** What the agent is about to do. */
export type Departure =
  | { reason: "new" | "resume"; targetPath?: string }
  | { reason: "fork"; entryId: string | null; position: "before" | "at" };

/** Something that joins every session of an agent: the extensions, the MCP servers. */
export interface Plugin {
  /** Adds tools, hooks, commands and subscribers to a session that is not open yet. */
  attach?(session: Session): void;
  /** The session is open and has its model. */
  start?(session: Session, reason: Succession, previousPath?: string): Promise<void>;
  /** True keeps the agent where it is. */
  prevents?(departure: Departure): Promise<boolean>;
  /** The session is idle and about to close. */
  stop?(session: Session, reason: Succession, nextPath?: string): Promise<void>;
  /** The agent ends, reloads or leaves this folder. */
  close?(): Promise<void>;
  /** The extensions that it has loaded. One that may stop a call is a guard, which a session does not go on without. */
  extensions?: readonly { path: string; isGuard: boolean }[];
  /** The flags of `AgentOptions.flags` that it takes, for the check of unknown ones and for the help text. */
  flags?: readonly { name: string; description?: string; type: "boolean" | "string" }[];
}

/** Runs once settings, resources and models are loaded, and before there is a session or a chosen model. */
export type PluginLoader = (agent: Agent) => Promise<Plugin | undefined>;

/** A plug-in that ships with reprise. It is loaded at every start, so it only decides whether it is needed. */
export interface BuiltinPlugin {
  load: PluginLoader;
  /** May settle the trust of a project before the user is asked. */
  decideTrust?(where: { cwd: string; agentDir: string; options: AgentOptions }): Promise<TrustAnswer | undefined>;
}

function takesFlag(plugins: readonly Plugin[], name: string): boolean {
  return plugins.some(({ flags = [] }) => flags.some((flag) => flag.name === name));
}

export async function loadPlugins(agent: Agent): Promise<void> {
  const { builtins, options, plugins, models } = agent;
  for (const load of [...builtins.map(({ load }) => load), ...(options.plugins ?? [])]) {
    const plugin = await load(agent);
    if (plugin) plugins.push(plugin);
  }
  if (options.flags?.has("plan") && !takesFlag(plugins, "plan")) {
    plugins.push({ flags: [{ name: "plan", type: "boolean" }] });
    options.permissions ??= "plan";
  }
  // Plug-ins add providers and servers, so only now are all credentials named.
  if (!options.noKeyCommands) await models.vault.learn();
}

export function checkFlags({ options, plugins }: Agent): void {
  const unknown = [...(options.flags?.keys() ?? [])].find((name) => !takesFlag(plugins, name));
  if (unknown) throw new UsageError(`There is no option --${unknown}. \`reprise --help\` lists them.`);
}
