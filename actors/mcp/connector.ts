import { setTimeout as sleep } from "node:timers/promises";
import type { Transport } from "@modelcontextprotocol/client";
import type { ServerEntry } from "./config.ts";
import { type McpHost, resolveValues } from "./host.ts";
import type { Link, LinkOptions, Listing } from "./link.ts";
import { logOf } from "./log.ts";
import type { Logins } from "./logins.ts";
import { ServerProcess } from "./stdio.ts";

export interface Connection {
  link: Link;
  listing: Listing;
}

type Listeners = Pick<LinkOptions, "onToolsChanged" | "onClose">;

const RETRY_DELAYS_MS = [250, 750];
/** The SDK takes a while to load. Where nobody waits for a server, the first model request goes out before that. */
const LEISURE_MS = 250;

/** One attempt to reach a server, and all that it has started. */
export class Connector {
  /** The process, for a server that has one. */
  process?: ServerProcess;
  readonly #entry: ServerEntry;
  readonly #host: McpHost;
  readonly #logins: Logins;
  readonly #life = new AbortController();
  readonly #leisure = new AbortController();
  #transport?: Transport;
  #closing?: Promise<void>;

  constructor(entry: ServerEntry, host: McpHost, logins: Logins) {
    this.#entry = entry;
    this.#host = host;
    this.#logins = logins;
  }

  get timeoutSeconds(): number {
    return this.#entry.config.timeout ?? 60;
  }

  hurry(): void {
    this.#leisure.abort();
  }

  /** Starts with `initialize`, since some older servers never answer again after a request that they do not know. */
  async connect(listeners: Listeners): Promise<Connection> {
    const { protocol = "auto" } = this.#entry.config;
    try {
      return await this.#persist(protocol !== "auto", listeners);
    } catch (error) {
      if (protocol !== "auto" || !this.#transport || this.#life.signal.aborted) throw error;
      if (!(await import("./link.ts")).refusesHandshake(error)) throw error;
      return this.#persist(true, listeners).catch(() => Promise.reject(error));
    }
  }

  close(): Promise<void> {
    this.#life.abort();
    this.hurry();
    this.#closing ??= this.#transport?.close();
    return this.#closing ?? Promise.resolve();
  }

  async #persist(isStateless: boolean, listeners: Listeners, retries: number = 0): Promise<Connection> {
    try {
      return await this.#open(isStateless, listeners);
    } catch (error) {
      const delayMs = RETRY_DELAYS_MS[retries];
      if (!delayMs || this.process || this.#life.signal.aborted) throw error;
      if (!(await import("./link.ts")).isTransient(error)) throw error;
      await sleep(delayMs, undefined, { signal: this.#life.signal });
      return this.#persist(isStateless, listeners, retries + 1);
    }
  }

  async #open(isStateless: boolean, listeners: Listeners): Promise<Connection> {
    const [entry, host, { signal }] = [this.#entry, this.#host, this.#life];
    await this.#transport?.close();
    if (entry.config.command) {
      const env = await resolveValues(host, entry, "env", entry.config.env);
      signal.throwIfAborted();
      this.process = new ServerProcess(entry.config, env, host);
      this.#transport = this.process;
    }
    const leisure = sleep(LEISURE_MS, undefined, { signal: this.#leisure.signal }).catch(() => {});
    await Promise.race([leisure, this.process?.ended ?? leisure]);
    signal.throwIfAborted();
    if (this.process?.failure) throw new Error(this.process.failure);
    const transport = this.process ?? (await (await import("./http.ts")).httpTransport(entry, host, this.#logins));
    this.#transport = transport;
    const { Link } = await import("./link.ts");
    const { timeoutSeconds } = this;
    const link = new Link({ ...listeners, isStateless, timeoutSeconds, cwd: host.cwd, onLog: logOf(entry.name, host) });
    signal.throwIfAborted();
    await link.open(transport, signal);
    return { link, listing: await link.list() };
  }
}
