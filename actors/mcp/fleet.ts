import { Subject } from "rxjs";
import { messageOf, UserError } from "../../events/common/errors.ts";
import { serverIdOf } from "../../tools/mcp/names.ts";
import { McpConfig, type ServerEntry, type Sources } from "./config.ts";
import type { ServerConfig } from "./config-schema.ts";
import { keepSecretsOf, type McpHost } from "./host.ts";
import { Logins, usesOAuth } from "./logins.ts";
import { Server } from "./server.ts";
import type { SignIn } from "./sign-in.ts";

export type Adjustment = Pick<ServerConfig, "enabled" | "exposure">;

/** The part of an entry that takes a new connection to change. */
function addressOf({ config }: ServerEntry): string {
  const { enabled: _enabled, exposure: _exposure, toolExposure: _tools, description: _description, ...rest } = config;
  return JSON.stringify(rest);
}

/** All the servers of one workspace. They outlive its sessions. */
export class Fleet {
  /** A server's state, tools or entry has changed. */
  readonly changes$: Subject<void> = new Subject();
  servers: Server[] = [];
  problems: string[] = [];
  autoEnableCodemode = true;
  readonly #host: McpHost;
  readonly #logins: Logins;
  readonly #sources: () => Sources;
  readonly #isWanted: (name: string) => boolean;
  /** Changes to servers that have no file. */
  readonly #adjustments = new Map<string, Adjustment>();
  readonly #stopping: Promise<void>[] = [];

  constructor(host: McpHost, sources: () => Sources, isWanted: (name: string) => boolean = () => true) {
    this.#host = host;
    this.#logins = new Logins(host);
    this.#sources = sources;
    this.#isWanted = isWanted;
  }

  get enabled(): Server[] {
    return this.servers.filter(({ state }) => state !== "disabled");
  }

  /** Reads the configuration, and starts and stops servers to fit it. */
  load(): void {
    const { entries, problems, autoEnableCodemode } = new McpConfig({ env: this.#host.env, ...this.#sources() });
    const before = this.servers;
    Object.assign(this, { problems, autoEnableCodemode });
    try {
      this.#logins.all();
    } catch (error) {
      problems.push(messageOf(error));
    }
    this.servers = entries.map((given) => {
      const entry = { ...given, config: { ...given.config, ...this.#adjustments.get(given.name) } };
      keepSecretsOf(this.#host, entry);
      const kept = before.find((server) => server.name === entry.name && addressOf(server.entry) === addressOf(entry));
      return kept
        ? Object.assign(kept, { entry })
        : new Server(entry, this.#host, this.#logins, () => this.changes$.next());
    });
    for (const server of new Set([...before, ...this.servers])) {
      const isWanted =
        this.servers.includes(server) && server.entry.config.enabled !== false && this.#isWanted(server.name);
      if (isWanted && server.state === "disabled") server.send("start");
      if (!isWanted && server.state !== "disabled") this.#stopping.push(server.stop());
    }
    this.changes$.next();
  }

  named(name: string): Server {
    const server = this.servers.find((other) => serverIdOf(other.name) === serverIdOf(name));
    if (server) return server;
    const names = this.servers.map((other) => other.name).join(", ");
    const hint = [names ? `The servers are: ${names}.` : "None is configured.", ...this.problems].join("\n");
    throw new UserError(`There is no MCP server "${name}". ${hint}`);
  }

  /** Saves a change where the server is defined or adjusted, or in `file`. A server with no file keeps it in memory. */
  async adjust({ entry }: Server, adjustment: Adjustment, file?: string): Promise<void> {
    const { name, origin, source, adjustedIn } = entry;
    const path = file ?? adjustedIn ?? (origin === "user" || origin === "project" ? source : undefined);
    if (path) await (await import("./edit.ts")).adjustServer(path, name, adjustment);
    else this.#adjustments.set(name, { ...this.#adjustments.get(name), ...adjustment });
    this.load();
  }

  async signIn(server: Server, options: Pick<SignIn, "ui" | "timeoutSeconds">): Promise<void> {
    const { entry } = this.#withOAuth(server);
    // The server's refusal says where to sign in, and for what.
    await server.settled(true);
    const { signIn } = await import("./sign-in.ts");
    await signIn({ ...options, entry, host: this.#host, logins: this.#logins, challenge: server.challenge });
    await this.#reconnect(server);
  }

  /** Tells whether it was signed in. */
  async signOut(server: Server): Promise<boolean> {
    const wasSignedIn = await this.#logins.remove(this.#withOAuth(server).entry);
    if (wasSignedIn) await this.#reconnect(server);
    return wasSignedIn;
  }

  async close(): Promise<void> {
    this.changes$.complete();
    await Promise.all([...this.#stopping, ...this.servers.map((server) => server.stop())]);
    await this.#logins.settled();
  }

  async #reconnect(server: Server): Promise<void> {
    if (server.state === "disabled") return;
    server.send("start");
    await server.settled(true);
  }

  #withOAuth(server: Server): Server {
    if (usesOAuth(server.entry.config)) return server;
    const reason = server.entry.config.url ? "its entry gives a credential" : "it is a local program";
    throw new UserError(`The MCP server ${server.name} takes no sign-in: ${reason}.`);
  }
}
