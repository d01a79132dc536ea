import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import {
  Client,
  type ClientOptions,
  type ElicitRequest,
  type ElicitResult,
  ProtocolError,
  type RequestOptions,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  type Tool as SpecTool,
  type StandardSchemaV1,
  type Transport,
} from "@modelcontextprotocol/client";
import { messageOf } from "../../events/common/errors.ts";
import type { Fields } from "../../events/common/json.ts";
import manifest from "../../package.json" with { type: "json" };
import { NetworkError } from "../../providers/http/fetch.ts";
import { allPages } from "../../tools/mcp/resources.ts";
import type { CallOptions, ListedTool } from "../../tools/mcp/tool.ts";
import { clipLine } from "../../tools/truncate.ts";
import { LONGEST_TIMER_MS } from "../sdk/index.ts";
import type { Trouble } from "./connector.ts";
import { SignInNeeded } from "./logins.ts";

const STATELESS_REVISION = "2026-07-28";

export interface Listing {
  tools: ListedTool[];
  instructions?: string;
  hasResources: boolean;
}

export interface LinkOptions {
  isStateless: boolean;
  timeoutSeconds: number;
  cwd: string;
  onToolsChanged(): void;
  onQuestion(question: ElicitRequest["params"], signal: AbortSignal): Promise<ElicitResult>;
  onLog(entry: { level: string; logger?: string; data: unknown }): void;
  onClose(): void;
}

const RELISTEN_MS = 1000;
const MAX_CAUSE_LENGTH = 2000;

/** The SDK's own schemas would refuse a whole list, or a whole result, for one odd item. */
const AS_SENT: StandardSchemaV1<unknown, Fields> = {
  "~standard": { version: 1, vendor: "reprise", validate: (value) => ({ value: value as Fields }) },
};
/** No result is held against its output schema: by then the call has had its effect. */
const NO_VALIDATOR: ClientOptions["jsonSchemaValidator"] = {
  getValidator: () => (data) => ({ valid: true, data: data as never, errorMessage: undefined }),
};

function kindOf(error: unknown, isHandshake: boolean): Trouble["kind"] {
  const status = error instanceof SdkHttpError ? error.status : 0;
  if (error instanceof SignInNeeded) return "sign-in";
  if (error instanceof NetworkError || /^(408|429|5..)$/.test(String(status))) return "transient";
  if (isHandshake && (error instanceof ProtocolError || status === 400 || status === 404)) return "handshake";
  const isForgotten = status === 404 || (status === 400 && /session|not initialized/i.test(messageOf(error)));
  return isForgotten ? "expired" : undefined;
}

export function troubleOf(error: unknown, timeoutSeconds: number, isHandshake: boolean): Trouble {
  const challenge = error instanceof SignInNeeded ? error.challenge : undefined;
  return { kind: kindOf(error, isHandshake), cause: causeOf(error, timeoutSeconds), challenge };
}

function causeOf(error: unknown, timeoutSeconds: number): string {
  if (error instanceof SdkHttpError) {
    const body = String((error.data as Fields | undefined)?.text ?? "").trim();
    const detail = error.status < 400 ? error.message : /^</.test(body) ? "" : body.replace(/\s+/g, " ");
    return clipLine(`it answered HTTP ${error.status} ${detail}`.trim(), 300);
  }
  if (error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout)
    return `it did not answer within ${timeoutSeconds} s`;
  if (error instanceof SdkError && error.message.startsWith("Cannot fulfil input request"))
    return "it asked for a model's input, which reprise does not pass on";
  return clipLine(messageOf(error), MAX_CAUSE_LENGTH);
}

/** One connection to a server. */
export class Link {
  readonly #client: Client;
  readonly #options: LinkOptions;
  /** The requests that are under way, each with its deadline. */
  readonly #requests = new Map<Promise<unknown>, NodeJS.Timeout>();
  readonly #questions = new Set<AbortController>();

  constructor(options: LinkOptions) {
    const client = new Client(
      { name: "reprise", version: manifest.version },
      {
        capabilities: { roots: {}, elicitation: { form: {}, url: {} } },
        jsonSchemaValidator: NO_VALIDATOR,
        logger: {},
        ...(options.isStateless && { versionNegotiation: { mode: { pin: STATELESS_REVISION } } }),
      },
    );
    const root = { uri: pathToFileURL(options.cwd).href, name: basename(options.cwd) };
    client.setRequestHandler("roots/list", () => ({ roots: [root] }));
    client.setRequestHandler("elicitation/create", ({ params }, { mcpReq }) => this.#ask(params, mcpReq.signal));
    client.setNotificationHandler("notifications/tools/list_changed", options.onToolsChanged);
    client.setNotificationHandler("notifications/message", ({ params }) => options.onLog(params));
    client.onclose = options.onClose;
    this.#client = client;
    this.#options = options;
  }

  async open(transport: Transport, signal: AbortSignal): Promise<void> {
    await this.#client.connect(transport, { signal, timeout: this.#timeoutMs }).catch((error) => {
      // The SDK wraps what the first request of the stateless revision throws.
      const cause = error instanceof SdkError && (error.cause ?? (error.data as Fields | undefined)?.cause);
      throw cause instanceof Error ? cause : error;
    });
    if (this.#options.isStateless && this.#client.getServerCapabilities()?.tools?.listChanged) void this.#listen();
  }

  async list(): Promise<Listing> {
    const { tools, resources } = this.#client.getServerCapabilities() ?? {};
    const listed = tools ? await this.#listTools() : [];
    const named = listed.filter((tool): tool is ListedTool => typeof tool.name === "string" && tool.name !== "");
    return {
      tools: [...new Map(named.map((tool) => [tool.name, tool])).values()],
      instructions: this.#client.getInstructions(),
      hasResources: resources !== undefined,
    };
  }

  request(method: string, params: Fields, options: CallOptions = {}): Promise<Fields> {
    return this.#tracked(options, (timed) => this.#client.request({ method, params }, AS_SENT, timed));
  }

  callTool(tool: ListedTool, args: Fields, options: CallOptions): Promise<Fields> {
    const params = { name: tool.name, arguments: args };
    if (!this.#options.isStateless) return this.request("tools/call", params, options);
    // The stateless revision repeats some arguments as headers, which the SDK works out from the definition.
    const toolDefinition = { name: tool.name, inputSchema: tool.inputSchema } as SpecTool;
    return this.#tracked(options, (timed) => this.#client.callTool(params, { ...timed, toolDefinition }));
  }

  troubleOf(error: unknown): Trouble {
    return troubleOf(error, this.#options.timeoutSeconds, false);
  }

  /** Resolves once the requests that are under way have ended. */
  async drained(): Promise<void> {
    await Promise.allSettled(this.#requests.keys());
  }

  async #listTools(): Promise<Fields[]> {
    if (!this.#options.isStateless) return allPages((params) => this.request("tools/list", params), "tools");
    return (await this.#client.listTools(undefined, { timeout: this.#timeoutMs, cacheMode: "bypass" })).tools;
  }

  /** A stateless server tells of changes only on a stream that the client keeps open. */
  async #listen(): Promise<void> {
    for (let failures = 0; this.#client.transport; await sleep(RELISTEN_MS * 2 ** failures, 0, { ref: false })) {
      const stream = await this.#client.listen({ toolsListChanged: true }).catch(() => undefined);
      failures = stream ? 0 : Math.min(failures + 1, 6);
      // The list may have changed while nobody listened.
      if (stream) this.#options.onToolsChanged();
      await stream?.closed;
    }
  }

  get #timeoutMs(): number {
    return this.#options.timeoutSeconds * 1000;
  }

  async #ask(question: ElicitRequest["params"], signal: AbortSignal): Promise<ElicitResult> {
    const asking = new AbortController();
    this.#questions.add(asking);
    return this.#options.onQuestion(question, AbortSignal.any([signal, asking.signal])).finally(() => {
      this.#questions.delete(asking);
      for (const deadline of this.#requests.values()) deadline.refresh();
    });
  }

  /** The SDK's own deadline would run on while a person answers the server's question. */
  #tracked<Reply>(
    { signal, onProgress }: CallOptions,
    send: (options: RequestOptions) => Promise<Reply>,
  ): Promise<Reply> {
    const late = new AbortController();
    const expire = (): void => late.abort(new SdkError(SdkErrorCode.RequestTimeout, "Request timed out"));
    const deadline: NodeJS.Timeout = setTimeout(
      () => (this.#questions.size > 0 ? deadline.refresh() : expire()),
      this.#timeoutMs,
    );
    const onprogress: RequestOptions["onprogress"] = (progress) => {
      deadline.refresh();
      onProgress?.(progress);
    };
    const either = signal ? AbortSignal.any([signal, late.signal]) : late.signal;
    const request = send({ signal: either, onprogress: onProgress && onprogress, timeout: LONGEST_TIMER_MS });
    this.#requests.set(request, deadline);
    return request.finally(() => {
      clearTimeout(deadline);
      this.#requests.delete(request);
      // Nobody is left to want the answer.
      if (signal?.aborted && this.#requests.size === 0) for (const asking of this.#questions) asking.abort();
    });
  }
}
