import type { Transport } from "@modelcontextprotocol/client";
import { messageOf } from "../../events/common/errors.ts";
import { maskSecrets } from "../../tools/secrets.ts";
import type { ServerEvent } from "./chart.ts";
import type { ServerEntry } from "./config.ts";
import { type McpHost, resolveValues } from "./host.ts";
import type { Link, LinkOptions, Listing } from "./link.ts";
import { logOf } from "./log.ts";
import { type Challenge, type Logins, usesOAuth } from "./logins.ts";
import { ServerProcess } from "./stdio.ts";

/** What went wrong with a connection or a request. */
export interface Trouble {
  /** `handshake`: it would have none of `initialize`. `expired`: it has forgotten this connection. */
  kind?: "transient" | "handshake" | "expired" | "sign-in";
  /** A clause about the server. */
  cause?: string;
  challenge?: Challenge;
}

/** Does what a server's chart decides. `launch` and `open` reject with a `Trouble`. */
export class Connector {
  entry: ServerEntry;
  /** The latest process, for a server that has one. */
  process?: ServerProcess;
  link?: Link;
  readonly #host: McpHost;
  readonly #logins: Logins;
  readonly #send: (event: ServerEvent) => void;
  readonly #closings = new Set<Promise<unknown>>();
  #transport?: Transport;

  constructor(entry: ServerEntry, host: McpHost, logins: Logins, send: (event: ServerEvent) => void) {
    this.entry = entry;
    this.#host = host;
    this.#logins = logins;
    this.#send = send;
  }

  async launch(signal: AbortSignal): Promise<void> {
    const { config } = this.entry;
    if (!config.command) return;
    try {
      // A new process may need a port or a lock that the old one holds.
      await this.process?.close();
      const env = await resolveValues(this.#host, this.entry, "env", config.env);
      signal.throwIfAborted();
      const process = new ServerProcess(config, env, this.#host);
      this.process = this.#transport = process;
      void process.ended.then(() => this.#tell(process, { type: "closed", trouble: { cause: process.failure } }));
    } catch (error) {
      throw { cause: messageOf(error) };
    }
  }

  async open(isFallback: boolean, signal: AbortSignal): Promise<Listing> {
    const [{ entry, process }, host] = [this, this.#host];
    const { protocol = "auto", timeout: timeoutSeconds = 60 } = entry.config;
    if (process?.failure) throw { cause: process.failure };
    const { Link, troubleOf } = await import("./link.ts");
    try {
      const transport = process ?? (await (await import("./http.ts")).httpTransport(entry, host, this.#logins));
      signal.throwIfAborted();
      const link = new Link({
        isStateless: isFallback || protocol !== "auto",
        timeoutSeconds,
        cwd: host.cwd,
        onLog: logOf(entry.name, host),
        onQuestion: async (...question): ReturnType<LinkOptions["onQuestion"]> =>
          (await import("./elicitation.ts")).answer(entry.name, host, ...question),
        onToolsChanged: (): void => this.#tell(transport, { type: "tools.changed" }),
        onClose: (): void => this.#tell(transport, { type: "closed", trouble: { cause: process?.failure } }),
      });
      this.#transport = transport;
      this.link = link;
      await link.open(transport, signal);
      return maskSecrets(await link.list(), host.models.secrets());
    } catch (error) {
      const trouble = troubleOf(error, timeoutSeconds, protocol === "auto");
      throw { ...trouble, cause: process?.failure ?? trouble.cause };
    }
  }

  /** Gives `known` itself back if the list is the same, or cannot be had. */
  async relist(known?: Listing): Promise<Listing | undefined> {
    const listing = maskSecrets(await this.link?.list().catch(() => undefined), this.#host.models.secrets());
    return !listing || JSON.stringify(listing) === JSON.stringify(known) ? known : listing;
  }

  /** Takes the connection out of use, and closes it at once or when its requests have ended. */
  hangUp(onceDrained: boolean = false): void {
    const [transport, link] = [this.#transport, this.link];
    this.#transport = this.link = undefined;
    const closing: Promise<unknown> = Promise.resolve(onceDrained && link?.drained())
      .then(() => transport?.close())
      .catch(() => {})
      .then(() => this.#closings.delete(closing));
    this.#closings.add(closing);
  }

  async closed(): Promise<void> {
    await Promise.all(this.#closings);
  }

  storedToken(): string | undefined {
    try {
      return usesOAuth(this.entry.config) ? this.#logins.of(this.entry)?.tokens?.access_token : undefined;
    } catch {
      // The connection itself reports a broken file.
      return undefined;
    }
  }

  #tell(from: Transport, event: ServerEvent): void {
    if (from === this.#transport) this.#send(event);
  }
}
