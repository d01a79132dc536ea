import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../events/common/errors.ts";
import type { Fields } from "../../events/common/json.ts";
import { jsonWithinLimits } from "../../events/common/json-limits.ts";
import { plainText } from "../../events/common/plain-text.ts";
import { unlessAborted } from "../../tools/mcp/abortable.ts";
import type { CallOptions, ListedTool, McpOperations } from "../../tools/mcp/tool.ts";
import { maskSecrets } from "../../tools/secrets.ts";
import type { ServerEntry } from "./config.ts";
import { Connector } from "./connector.ts";
import type { McpHost } from "./host.ts";
import { PATIENCE_MS } from "./limits.ts";
import type { Link, Listing } from "./link.ts";
import { type Challenge, type Logins, SignInNeeded, usesOAuth } from "./logins.ts";

export type ServerState = "disabled" | "connecting" | "connected" | "disconnected" | "needs sign-in" | "failed";

const READ_RETRY_MS = 250;
const RETRY_AFTER_FAILURE_MS = 30_000;
/** A server that keeps announcing changes is listed no oftener than this. */
const RELIST_PAUSE_MS = 100;

/** One configured server, across the connections to it. Whatever needs it connects it again. */
export class Server implements McpOperations {
  entry: ServerEntry;
  state: ServerState = "disabled";
  /** Why it is not connected, as a clause. */
  cause?: string;
  /** What it offered when it was last asked. */
  listing?: Listing;
  challenge?: Challenge;
  readonly #host: McpHost;
  readonly #logins: Logins;
  readonly #onChange: () => void;
  readonly #leaving = new Set<Connector>();
  #connector?: Connector;
  #link?: Link;
  #attempt: Promise<void> = Promise.resolve();
  #startedAt = 0;
  #tokenAtStart?: string;
  #relisting: Promise<void> = Promise.resolve();
  #isRelistingQueued = false;
  #listedAt = 0;

  constructor(entry: ServerEntry, host: McpHost, logins: Logins, onChange: () => void) {
    this.entry = entry;
    this.#host = host;
    this.#logins = logins;
    this.#onChange = onChange;
  }

  get name(): string {
    return this.entry.name;
  }

  get stderr(): string {
    return this.#shown(this.#connector?.process?.stderr.trim() ?? "");
  }

  /** Why it cannot be called, as a sentence. */
  get absence(): string | undefined {
    const subject = `The MCP server ${this.name}`;
    if (this.state === "connected") return undefined;
    if (!this.cause) return `${subject} is ${this.state === "connecting" ? "still connecting" : this.state}.`;
    const advice =
      this.state === "needs sign-in" ? ` Run /mcp login ${this.name}, or reprise mcp login ${this.name}.` : "";
    return `${subject} is not connected: ${this.cause.replace(/\.$/, "")}.${advice}`;
  }

  /** Connects anew, in the background. */
  start(): void {
    const parting = this.#connector && this.#dismiss(this.#connector);
    const connector = new Connector(this.entry, this.#host, this.#logins);
    this.#connector = connector;
    this.#startedAt = performance.now();
    this.#tokenAtStart = this.#storedToken();
    // A new process may need a port or a lock that the old one holds.
    this.#attempt = parting ? parting.then(() => this.#connect(connector)) : this.#connect(connector);
    this.#become("connecting");
  }

  /** Connects if need be, and resolves once that has worked or failed. */
  async ready(): Promise<void> {
    if (this.state !== "connecting" && this.state !== "connected" && this.state !== "disabled") this.start();
    await this.settled(true);
  }

  /** Waits for the attempt under way: to its end if `patiently`, else only while it is young. */
  async settled(patiently: boolean): Promise<void> {
    if (this.state !== "connecting") return;
    const attempt = this.#attempt;
    this.#connector?.hurry();
    const leftMs = Math.max(0, this.#startedAt + PATIENCE_MS - performance.now());
    await (patiently ? attempt : Promise.race([attempt, sleep(leftMs, undefined, { ref: false })]));
    if (attempt !== this.#attempt) await this.settled(patiently);
  }

  /** Gives a server that is away another chance. It may have been signed in to from another process. */
  retryIfDue(): void {
    const isRested = performance.now() - this.#startedAt > RETRY_AFTER_FAILURE_MS;
    const isSignedIn = this.state === "needs sign-in" && this.#storedToken() !== this.#tokenAtStart;
    if (isSignedIn || (this.state === "failed" && isRested)) this.start();
  }

  async stop(): Promise<void> {
    const connector = this.#connector;
    this.#connector = undefined;
    this.listing = undefined;
    this.#become("disabled");
    await Promise.all([connector, ...this.#leaving].map((one) => this.#dismiss(one)));
  }

  async callTool(tool: ListedTool, args: Fields, options: CallOptions): Promise<Fields> {
    const reply = await this.#ask((link) => link.callTool(tool, args, options), options, false);
    // The tools that this call brought are there for the next request.
    await unlessAborted(Promise.race([this.#relisting, sleep(PATIENCE_MS, 0, { ref: false })]), options.signal).catch(
      () => {},
    );
    return reply;
  }

  read(method: string, params: Fields, options: CallOptions): Promise<Fields> {
    return this.#ask((link) => link.request(method, params, options), options, true);
  }

  /** Sends a request a second time only if the first had no effect. */
  async #ask(send: (link: Link) => Promise<Fields>, { signal }: CallOptions, isHarmless: boolean): Promise<Fields> {
    for (let isLastTry = false; ; isLastTry = true) {
      await unlessAborted(this.ready(), signal);
      const [link, connector] = [this.#link, this.#connector];
      if (!link || !connector) throw new Error(this.absence);
      try {
        const reply = await send(link);
        // Over HTTP it was the SDK that parsed it.
        jsonWithinLimits(reply);
        return maskSecrets(reply, this.#host.models.secrets());
      } catch (error) {
        if (signal?.aborted) throw new Error("The call was aborted. The server was asked to cancel it.");
        const { causeOf, hasExpired, isTransient } = await import("./link.ts");
        const cause = this.#shown(connector.process?.failure ?? causeOf(error, connector.timeoutSeconds));
        if (link === this.#link && (error instanceof SignInNeeded || hasExpired(error)))
          this.#retire(link, error, cause);
        if (error instanceof SignInNeeded) throw new Error(this.absence);
        if (isLastTry || !(hasExpired(error) || (isHarmless && isTransient(error))))
          throw new Error(`The call to the MCP server ${this.name} failed: ${cause}`);
        if (isTransient(error)) await sleep(READ_RETRY_MS);
      }
    }
  }

  async #connect(connector: Connector): Promise<void> {
    const isCurrent = (): boolean => connector === this.#connector;
    let hasChanged = false;
    try {
      const { link, listing } = await connector.connect({
        onToolsChanged: () => {
          hasChanged = true;
          if (isCurrent()) this.#relist();
        },
        onClose: () => {
          if (isCurrent() && this.#link) this.#become("disconnected", connector.process?.failure);
        },
      });
      if (!isCurrent()) return;
      this.listing = maskSecrets(listing, this.#host.models.secrets());
      this.#become("connected", undefined, link);
      if (hasChanged) this.#relist();
    } catch (error) {
      const explained = async (): Promise<string> =>
        (await import("./link.ts")).causeOf(error, connector.timeoutSeconds);
      const cause = isCurrent() && (connector.process?.failure ?? (await explained().catch(messageOf)));
      if (cause && isCurrent()) this.#lose(error, cause, "failed");
      void this.#dismiss(connector);
    }
  }

  #relist(): void {
    if (this.#isRelistingQueued || !this.#link) return;
    this.#isRelistingQueued = true;
    this.#relisting = this.#relisting.then(async () => {
      await sleep(Math.max(0, this.#listedAt + RELIST_PAUSE_MS - performance.now()));
      this.#isRelistingQueued = false;
      const link = this.#link;
      const listing = maskSecrets(await link?.list().catch(() => undefined), this.#host.models.secrets());
      this.#listedAt = performance.now();
      if (!listing || link !== this.#link || JSON.stringify(listing) === JSON.stringify(this.listing)) return;
      this.listing = listing;
      this.#onChange();
    });
  }

  /** Takes a connection out of use, and closes it once its other requests have ended. */
  #retire(link: Link, error: unknown, cause: string): void {
    const connector = this.#connector as Connector;
    this.#connector = undefined;
    this.#leaving.add(connector);
    void link.drained().then(() => this.#dismiss(connector));
    this.#lose(error, cause, "disconnected");
  }

  #lose(error: unknown, cause: string, state: ServerState): void {
    if (error instanceof SignInNeeded) this.challenge = error.challenge;
    this.#become(error instanceof SignInNeeded ? "needs sign-in" : state, cause);
  }

  async #dismiss(connector: Connector | undefined): Promise<void> {
    if (!connector) return;
    this.#leaving.add(connector);
    await connector.close().catch(() => {});
    this.#leaving.delete(connector);
  }

  #become(state: ServerState, cause?: string, link?: Link): void {
    this.state = state;
    this.cause = cause && this.#shown(cause);
    this.#link = link;
    this.#onChange();
  }

  #storedToken(): string | undefined {
    try {
      return usesOAuth(this.entry.config) ? this.#logins.of(this.entry)?.tokens?.access_token : undefined;
    } catch {
      // The connection itself reports a broken file.
      return undefined;
    }
  }

  #shown(text: string): string {
    return plainText(maskSecrets(text, this.#host.models.secrets()));
  }
}
