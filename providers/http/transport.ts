import type { Dispatcher } from "undici";
import { UserError } from "../../events/common/errors.ts";
import { dispatcherFor, type Environment } from "./dispatchers.ts";

export interface HttpRequest {
  url: string | URL;
  /** POST if there is a body, else GET. */
  method?: string;
  headers?: Record<string, string>;
  /** The parts of a list are sent one after another. */
  body?: string | Uint8Array | readonly Uint8Array[];
  /** Where proxies are read from. */
  env: Environment;
}

export interface HttpResponse {
  status: number;
  headers: Record<string, string>;
  /** Each item is all that has arrived since the last. Leaving the loop early ends the request. */
  body: AsyncIterable<Buffer>;
}

/** Up to this size, one write of a copy is cheaper than a write for each part. */
const COPY_LIMIT_BYTES = 512 * 1024;

/** A trickle of small pieces is handed on once a frame or so. Each handing-on costs more than reading a piece does. */
const BATCH_MS = 50;
const BATCH_BYTES = 16 * 1024;

/** One request, which turns undici's callbacks into a response. Once connected it has no deadline but `abort`. */
export class Exchange implements Dispatcher.DispatchHandler {
  #resolve?: (response: HttpResponse) => void;
  #reject?: (error: unknown) => void;
  #controller?: Dispatcher.DispatchController;
  #chunks: Buffer[] = [];
  #ending?: { error?: Error };
  #wake?: () => void;
  #waitingBytes = 0;
  /** More than one piece has come. */
  #isTrickling = false;
  #pause?: NodeJS.Timeout;
  #limit?: NodeJS.Timeout;

  /** Resolves at the response's headers, whatever its status. Redirects are not followed, so keys stay with their host. */
  async send(request: HttpRequest): Promise<HttpResponse> {
    const url = httpUrl(request.url);
    const dispatcher = await dispatcherFor(url, request.env);
    if (this.#ending) throw this.#ending.error;
    return new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
      dispatcher.dispatch(optionsOf(url, request), this);
    });
  }

  abort(reason?: Error): void {
    if (this.#ending) return;
    const error = reason ?? new Error("The response was abandoned.");
    this.#end(error);
    this.#controller?.abort(error);
  }

  /** Aborts unless the response ends in time. */
  endWithin(limitMs: number): void {
    if (!this.#ending) this.#limit ??= setTimeout(() => this.abort(), limitMs).unref();
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.#controller = controller;
    if (this.#ending?.error) controller.abort(this.#ending.error);
  }

  onResponseStart(_: unknown, status: number, received: Record<string, string | string[] | undefined>): void {
    if (status < 200) return;
    for (const name in received) if (Array.isArray(received[name])) received[name] = received[name].join(", ");
    this.#resolve?.({ status, headers: received as Record<string, string>, body: this.#body() });
  }

  onResponseData(_: unknown, chunk: Buffer): void {
    this.#chunks.push(chunk);
    this.#waitingBytes += chunk.length;
    if (this.#pause && this.#waitingBytes < BATCH_BYTES) return;
    if (this.#isTrickling) this.#pause ??= setTimeout(this.#endPause, BATCH_MS);
    this.#isTrickling = true;
    this.#wake?.();
  }

  onResponseEnd(): void {
    this.#end();
  }

  onResponseError(_: unknown, error: Error): void {
    this.#end(error);
  }

  readonly #endPause = (): void => {
    if (this.#chunks.length > 0) this.#pause?.refresh();
    else this.#pause = undefined;
    this.#wake?.();
  };

  #end(error?: Error): void {
    this.#ending ??= { error };
    clearTimeout(this.#pause);
    clearTimeout(this.#limit);
    if (error) this.#reject?.(error);
    this.#wake?.();
  }

  async *#body(): AsyncGenerator<Buffer> {
    try {
      while (this.#chunks.length > 0 || !this.#ending) {
        const chunks = this.#chunks.splice(0);
        this.#waitingBytes = 0;
        if (chunks.length > 0) yield chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks);
        else
          await new Promise<void>((wake) => {
            this.#wake = wake;
          });
      }
      if (this.#ending.error) throw this.#ending.error;
    } finally {
      this.abort();
    }
  }
}

export function httpUrl(address: string | URL): URL {
  const url = typeof address === "string" ? URL.parse(address) : address;
  if (url?.protocol === "http:" || url?.protocol === "https:") return url;
  throw new UserError(`"${String(address).replace(/\?.*|[^/]*@/g, "")}" is not an http:// or https:// address.`);
}

function optionsOf(url: URL, request: HttpRequest): Dispatcher.DispatchOptions {
  const headers: Record<string, string> = {
    "user-agent": "reprise",
    "accept-encoding": "identity",
    ...request.headers,
  };
  let body = request.body;
  if (Array.isArray(body)) {
    const length = body.reduce((sum, part) => sum + part.length, 0);
    if (length <= COPY_LIMIT_BYTES) body = Buffer.concat(body);
    else headers["content-length"] = String(length);
  }
  return {
    origin: url.origin,
    path: url.pathname + url.search,
    method: request.method ?? (body === undefined ? "GET" : "POST"),
    headers,
    // undici takes any iterable of bytes, which its types leave out.
    body: body as Uint8Array | undefined,
  };
}

/** An exchange that a signal aborts. */
export async function send({ signal, ...request }: HttpRequest & { signal?: AbortSignal }): Promise<HttpResponse> {
  signal?.throwIfAborted();
  const exchange = new Exchange();
  signal?.addEventListener("abort", () => exchange.abort(signal.reason), { once: true });
  return exchange.send(request);
}

/** The body as text. Whatever follows the first `maxBytes` is never read. */
export async function readText(response: HttpResponse, maxBytes: number): Promise<string> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of response.body) {
    chunks.push(chunk);
    length += chunk.length;
    if (length >= maxBytes) break;
  }
  return Buffer.concat(chunks).toString("utf8", 0, maxBytes);
}
