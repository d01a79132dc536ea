import { setTimeout as sleep } from "node:timers/promises";
import { type Actor, createActor, waitFor } from "xstate";
import type { Fields } from "../../events/common/json.ts";
import { jsonWithinLimits } from "../../events/common/json-limits.ts";
import { plainText } from "../../events/common/plain-text.ts";
import { unlessAborted } from "../../tools/mcp/abortable.ts";
import { serverIdOf } from "../../tools/mcp/names.ts";
import type { CallOptions, ListedTool, McpOperations } from "../../tools/mcp/tool.ts";
import { maskSecrets } from "../../tools/secrets.ts";
import { serverChart } from "./chart.ts";
import type { ServerEntry } from "./config.ts";
import { Connector } from "./connector.ts";
import type { McpHost } from "./host.ts";
import { PATIENCE_MS } from "./limits.ts";
import type { Link, Listing } from "./link.ts";
import type { Challenge, Logins } from "./logins.ts";

export type ServerState = "disabled" | "connecting" | "connected" | "disconnected" | "needs sign-in" | "failed";

const READ_RETRY_MS = 250;

/** Nobody waits for the long delays, so they must not keep the program running. */
const clock = {
  setTimeout: (run: () => void, ms: number): NodeJS.Timeout =>
    setTimeout(run, ms)[ms > PATIENCE_MS ? "unref" : "ref"](),
  clearTimeout,
};

/** One configured server, across the connections to it. Whatever needs it connects it again. */
export class Server implements McpOperations {
  readonly #host: McpHost;
  readonly #connector: Connector;
  readonly #actor: Actor<typeof serverChart>;

  constructor(entry: ServerEntry, host: McpHost, logins: Logins, onChange: () => void) {
    this.#host = host;
    this.#connector = new Connector(entry, host, logins, (event) => this.#actor.send(event));
    this.#actor = createActor(serverChart, { input: this.#connector, clock }).start();
    let told: Pick<Server, "state" | "listing"> = { state: "disabled", listing: undefined };
    this.#actor.subscribe(() => {
      if (this.state === told.state && this.listing === told.listing) return;
      told = { state: this.state, listing: this.listing };
      onChange();
    });
  }

  get entry(): ServerEntry {
    return this.#connector.entry;
  }

  set entry(entry: ServerEntry) {
    this.#connector.entry = entry;
  }

  get name(): string {
    return this.entry.name;
  }

  get state(): ServerState {
    const { value } = this.#actor.getSnapshot();
    return value === "needsSignIn"
      ? "needs sign-in"
      : typeof value === "string"
        ? value
        : (Object.keys(value)[0] as ServerState);
  }

  get listing(): Listing | undefined {
    return this.#actor.getSnapshot().context.listing;
  }

  get challenge(): Challenge | undefined {
    return this.#actor.getSnapshot().context.trouble?.challenge;
  }

  /** Why it is not connected, as a clause. */
  get cause(): string | undefined {
    const cause = this.state === "connecting" ? undefined : this.#actor.getSnapshot().context.trouble?.cause;
    return cause && this.#shown(cause);
  }

  get stderr(): string {
    return this.#shown(this.#connector.process?.stderr.trim() ?? "");
  }

  /** Why it cannot be called, as a sentence. */
  get absence(): string | undefined {
    const { name, state, cause } = this;
    if (state === "connected") return undefined;
    if (!cause) return `The MCP server ${name} is ${state === "connecting" ? "still connecting" : state}.`;
    const word = /^[\w.-]+$/.test(name) ? name : serverIdOf(name);
    const advice = state === "needs sign-in" ? ` Run /mcp login ${word}, or reprise mcp login ${word}.` : "";
    return `The MCP server ${name} is not connected: ${cause.replace(/\.$/, "")}.${advice}`;
  }

  /** `start` connects anew, in the background. `prompted` gives a server that is away another chance, if one is due. */
  send(type: "start" | "prompted"): void {
    this.#actor.send({ type });
  }

  stop(): Promise<void> {
    this.#actor.send({ type: "stop" });
    return this.#connector.closed();
  }

  /** Connects if need be, and resolves once that has worked or failed. */
  ready(): Promise<void> {
    this.#actor.send({ type: "needed" });
    return this.settled(true);
  }

  /** Waits for the attempt under way: to its end if `patiently`, else only while it is young. */
  async settled(patiently: boolean): Promise<void> {
    this.#actor.send({ type: "awaited" });
    await waitFor(this.#actor, (now) => !now.matches("connecting") || (!patiently && now.context.isOverdue));
  }

  async callTool(tool: ListedTool, args: Fields, options: CallOptions): Promise<Fields> {
    const reply = await this.#ask((link) => link.callTool(tool, args, options), options, false);
    // The tools that this call brought are there for the next request.
    const { announced } = this.#actor.getSnapshot().context;
    const limits = { timeout: PATIENCE_MS, signal: options.signal };
    await waitFor(this.#actor, (now) => !now.matches("connected") || now.context.listed >= announced, limits).catch(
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
      const { link, process } = this.#connector;
      if (!link || this.absence) throw new Error(this.absence);
      try {
        const reply = await send(link);
        // Over HTTP it was the SDK that parsed it.
        jsonWithinLimits(reply);
        return maskSecrets(reply, this.#host.models.secrets());
      } catch (error) {
        if (signal?.aborted) throw new Error("The call was aborted. The server was asked to cancel it.");
        const trouble = link.troubleOf(error);
        const { kind, cause = "" } = trouble;
        if (link === this.#connector.link && (kind === "sign-in" || kind === "expired"))
          this.#actor.send({ type: "refused", trouble });
        if (kind === "sign-in") throw new Error(this.absence);
        if (isLastTry || !(kind === "expired" || (isHarmless && kind === "transient")))
          throw new Error(`The call to the MCP server ${this.name} failed: ${this.#shown(process?.failure ?? cause)}`);
        if (kind === "transient") await sleep(READ_RETRY_MS);
      }
    }
  }

  #shown(text: string): string {
    return plainText(maskSecrets(text, this.#host.models.secrets()));
  }
}
