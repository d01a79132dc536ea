import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import {
  Client,
  type ClientOptions,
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
import { allPages } from "../../tools/mcp/resources.ts";
import type { CallOptions, ListedTool } from "../../tools/mcp/tool.ts";
import { clipLine } from "../../tools/truncate.ts";
import { NetworkError } from "./web.ts";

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

function statusOf(error: unknown): number {
  return error instanceof SdkHttpError ? error.status : 0;
}

export function isTransient(error: unknown): boolean {
  return error instanceof NetworkError || /^(408|429|5..)$/.test(String(statusOf(error)));
}

/** Whether the server understood `initialize` and would have none of it. */
export function refusesHandshake(error: unknown): boolean {
  return error instanceof ProtocolError || [400, 404].includes(statusOf(error));
}

/** The server has forgotten this connection, and so has not acted on the request. */
export function hasExpired(error: unknown): boolean {
  return statusOf(error) === 404 || (statusOf(error) === 400 && /session|not initialized/i.test(messageOf(error)));
}

/** What went wrong, as a clause about the server. */
export function causeOf(error: unknown, timeoutSeconds: number): string {
  if (error instanceof SdkHttpError) {
    const body = String((error.data as Fields | undefined)?.text ?? "").trim();
    const detail = error.status < 400 ? error.message : /^</.test(body) ? "" : body.replace(/\s+/g, " ");
    return clipLine(`it answered HTTP ${error.status} ${detail}`.trim(), 300);
  }
  if (error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout)
    return `it did not answer within ${timeoutSeconds} s`;
  if (error instanceof SdkError && error.message.startsWith("Cannot fulfil input request"))
    return "it asked for a person's or a model's input, which reprise does not pass on";
  return clipLine(messageOf(error), MAX_CAUSE_LENGTH);
}

/** One connection to a server. */
export class Link {
  readonly #client: Client;
  readonly #options: LinkOptions;
  readonly #requests = new Set<Promise<unknown>>();

  constructor(options: LinkOptions) {
    const client = new Client(
      { name: "reprise", version: manifest.version },
      {
        capabilities: { roots: {} },
        jsonSchemaValidator: NO_VALIDATOR,
        logger: {},
        ...(options.isStateless && { versionNegotiation: { mode: { pin: STATELESS_REVISION } } }),
      },
    );
    const root = { uri: pathToFileURL(options.cwd).href, name: basename(options.cwd) };
    client.setRequestHandler("roots/list", () => ({ roots: [root] }));
    client.setNotificationHandler("notifications/tools/list_changed", options.onToolsChanged);
    client.setNotificationHandler("notifications/message", ({ params }) => options.onLog(params));
    client.onclose = options.onClose;
    this.#client = client;
    this.#options = options;
  }

  async open(transport: Transport, signal: AbortSignal): Promise<void> {
    await this.#client.connect(transport, this.#optionsFor({ signal })).catch((error) => {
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
    return this.#tracked(this.#client.request({ method, params }, AS_SENT, this.#optionsFor(options)));
  }

  callTool(tool: ListedTool, args: Fields, options: CallOptions): Promise<Fields> {
    const params = { name: tool.name, arguments: args };
    if (!this.#options.isStateless) return this.request("tools/call", params, options);
    // The stateless revision repeats some arguments as headers, which the SDK works out from the definition.
    const toolDefinition = { name: tool.name, inputSchema: tool.inputSchema } as SpecTool;
    return this.#tracked(this.#client.callTool(params, { ...this.#optionsFor(options), toolDefinition }));
  }

  /** Resolves once the requests that are under way have ended. */
  async drained(): Promise<void> {
    await Promise.allSettled(this.#requests);
  }

  async #listTools(): Promise<Fields[]> {
    if (!this.#options.isStateless) return allPages((params) => this.request("tools/list", params), "tools");
    return (await this.#client.listTools(undefined, { ...this.#optionsFor({}), cacheMode: "bypass" })).tools;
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

  #optionsFor({ signal, onProgress: onprogress }: CallOptions): RequestOptions {
    return { signal, onprogress, timeout: this.#options.timeoutSeconds * 1000, resetTimeoutOnProgress: true };
  }

  #tracked<Reply>(request: Promise<Reply>): Promise<Reply> {
    this.#requests.add(request);
    return request.finally(() => this.#requests.delete(request));
  }
}
