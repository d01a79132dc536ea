import { dequal } from "dequal/lite";
import { Observable } from "rxjs";
import { messageOf } from "../../events/common/errors.ts";
import { parseJson } from "../../events/common/json-limits.ts";
import type { Failure } from "../../events/messages.ts";
import type { ModelRequest, ModelSpec, StreamEvent } from "../../events/model.ts";
import type { Access, StreamOptions, WireApi } from "../contract.ts";
import { Exchange, type HttpResponse, readText } from "../http/transport.ts";
import { sessionHeaders } from "./affinity.ts";
import { classify, classifyThrown } from "./failure.ts";
import { hasSameFrame } from "./history.ts";
import { remedyFor } from "./remedies.ts";
import { Reply } from "./reply.ts";
import { sseFramer } from "./sse.ts";
import { withLeastThinking } from "./thinking.ts";
import type { Target, Translator } from "./translator.ts";

const MAX_ERROR_BYTES = 16 * 1024;
/** How long a body may go on after its last event. One that ends in time leaves its connection for the next request. */
const LINGER_MS = 100;

function headersOf(...layers: (Target["headers"] | undefined)[]): Record<string, string> {
  const merged: Record<string, string> = {};
  for (const layer of layers) {
    for (const name in layer) {
      if (layer[name]) merged[name.toLowerCase()] = String(layer[name]).trim();
      else delete merged[name.toLowerCase()];
    }
  }
  return merged;
}

const lastTargets = new WeakMap<ModelSpec, { request: ModelRequest; access: Access; target: Target }>();

function targetOf(
  translator: Pick<Translator<unknown>, "target">,
  request: ModelRequest,
  access: Access,
): Target | Promise<Target> {
  const last = lastTargets.get(request.model);
  if (last && hasSameFrame(last.request, request) && dequal(last.access, access)) return last.target;
  const target = translator.target(request, access);
  if (!(target instanceof Promise))
    lastTargets.set(request.model, { request: { ...request, messages: [] }, access, target });
  return target;
}

/** Services quote the key that they refuse, and failures are written to the log. */
function withoutSecrets(text: string, access: Access, sent: Record<string, string>): string {
  const credentials = Object.entries(sent).filter(([name]) => /auth|key|token|secret|cookie/.test(name));
  const secrets = [access.apiKey?.trim() ?? "", ...credentials.map(([, value]) => value.replace(/^\w+ /, ""))];
  return secrets.reduce((rest, secret) => (secret.length < 8 ? rest : rest.replaceAll(secret, "[key]")), text);
}

/** One request and the reading of its reply. */
class Attempt<Event> {
  readonly #translator: Translator<Event>;
  readonly #request: ModelRequest;
  readonly #options: StreamOptions;
  readonly #emit: (event: StreamEvent) => void;
  readonly #reply: Reply;
  readonly #exchange = new Exchange();
  #headers: Record<string, string> = {};
  /** Set while an exception would be the network's doing. */
  #host?: string;
  #isOver = false;

  constructor(
    translator: Translator<Event>,
    request: ModelRequest,
    options: StreamOptions,
    emit: (event: StreamEvent) => void,
  ) {
    this.#translator = translator;
    this.#request = request;
    this.#options = options;
    this.#emit = emit;
    this.#reply = new Reply(request.model, emit);
  }

  async run(): Promise<void> {
    const { provider } = this.#request.model;
    try {
      const response = await this.#send();
      const { status, headers } = response;
      if (status < 300) await this.#read(response);
      else {
        const body = this.#masked(await readText(response, MAX_ERROR_BYTES).catch(() => ""));
        this.#finish(classify({ provider, status, headers, body }));
      }
    } catch (error) {
      this.#finish(classifyThrown(error, provider, this.#host));
      this.#exchange.abort();
    }
  }

  cancel(): void {
    if (this.#isOver) return;
    this.#isOver = true;
    this.#exchange.abort();
  }

  async #send(): Promise<HttpResponse> {
    const { access, onHeaders, onResponse } = this.#options;
    const body = this.#options.body ? [this.#options.body] : this.#translator.body(this.#request);
    const { url, headers, sign } = await targetOf(this.#translator, this.#request, access);
    const draft = headersOf(
      { "content-type": "application/json" },
      sessionHeaders(this.#request),
      headers,
      access.headers,
    );
    if (onHeaders) await onHeaders(draft);
    this.#headers = sign ? await sign(headersOf(draft), body) : headersOf(draft);
    this.#host = url.host;
    const response = await this.#exchange.send({ url, headers: this.#headers, body, env: access.env });
    this.#host = undefined;
    if (onResponse) await onResponse({ status: response.status, headers: response.headers });
    this.#host = url.host;
    return response;
  }

  async #read(response: HttpResponse): Promise<void> {
    const reply = this.#reply;
    const { onActivity, onWireEvent } = this.#options;
    const reader = this.#translator.reader(reply, this.#request);
    let isDone = false;
    let isActive = false;
    const event = (data: unknown, name?: string): void => {
      if (isDone || reply.isWhole || (data as { type?: unknown }).type === "ping") return;
      isActive = true;
      onWireEvent?.(data);
      reader.event(data as Event, name);
    };
    const framer = (this.#translator.framer ?? sseFramer)({
      event,
      whole: (json): boolean => {
        const events = this.#eventsIn(json);
        for (const data of events) event(data);
        return events.length > 0;
      },
      done(): void {
        isDone = true;
      },
      stray: (body): void => {
        if (!reply.isWhole && !isDone) reply.reject(typeof body === "string" ? this.#masked(body) : body);
      },
    });
    const advance = (chunk?: Buffer): void => {
      try {
        if (chunk) framer.push(chunk);
        else framer.end();
        if (isActive) {
          isActive = false;
          onActivity?.();
          reply.flush();
        }
        if (chunk && !isDone && !reply.isWhole) return;
        if (!reply.isWhole) reader.end?.(isDone);
        this.#finish();
      } catch (error) {
        const message = `The stream from ${this.#request.model.provider} could not be read: ${messageOf(error)}`;
        this.#finish(reply.isWhole ? undefined : { kind: "retry", message });
      }
    };
    for await (const chunk of response.body) {
      if (!this.#isOver) advance(chunk);
      if (this.#isOver) this.#exchange.endWithin(LINGER_MS);
    }
    if (!this.#isOver) advance();
  }

  #eventsIn(json: string): Event[] {
    try {
      return this.#translator.eventsOf?.(parseJson(json) as object) ?? [];
    } catch {
      return [];
    }
  }

  #masked(text: string): string {
    return withoutSecrets(text, this.#options.access, this.#headers);
  }

  #finish(interruption?: Failure): void {
    if (this.#isOver) return;
    this.#isOver = true;
    const event = this.#reply.finish(interruption);
    if (event.type === "error") {
      event.failure.message = this.#masked(event.failure.message);
      event.message.errorMessage = event.failure.message;
      const remedy = remedyFor(event.failure, this.#request);
      if (remedy) event.failure.remedy = remedy;
    }
    this.#emit(event);
  }
}

/** A wire API from its translator. Sending, framing, hooks and failures are the same for all of them. */
export function wireApi<Event>(translator: Translator<Event>): WireApi {
  return {
    encode: (request) => Buffer.concat(translator.body(withLeastThinking(request))),
    stream: (request, options) =>
      new Observable<StreamEvent>((subscriber) => {
        const attempt = new Attempt(translator, withLeastThinking(request), options, (event) => {
          subscriber.next(event);
          if (event.type === "done" || event.type === "error") subscriber.complete();
        });
        void attempt.run();
        return () => attempt.cancel();
      }),
  };
}
