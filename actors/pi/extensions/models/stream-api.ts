import { klona } from "klona/json";
import { Observable } from "rxjs";
import { messageOf } from "../../../../events/common/errors.ts";
import { emptyReply } from "../../../../events/content.ts";
import type { AssistantMessage } from "../../../../events/messages.ts";
import type { BlockEvent, ModelRequest, StreamEvent } from "../../../../events/model.ts";
import type { StreamOptions, WireApi } from "../../../../providers/contract.ts";
import { classify } from "../../../../providers/wire/failure.ts";
import type { CallOptions, Streamer } from "./calls.ts";
import type { ReplyEvent } from "./event-stream.ts";
import { normalizeContext } from "./transcript.ts";

export function failureEvent(message: AssistantMessage, words: string): StreamEvent {
  const failure = classify({ provider: message.provider, body: words });
  return { type: "error", message: { ...message, stopReason: "error", errorMessage: failure.message }, failure };
}

function streamEventOf(event: ReplyEvent): StreamEvent {
  if (event.type === "done") return { type: "done", message: event.message };
  if (event.type === "error") return failureEvent(event.error, event.error.errorMessage ?? "The reply failed.");
  const { partial, ...change } = event;
  if (change.type !== "toolcall_start") return change as BlockEvent;
  const call = partial.content[change.contentIndex];
  return call?.type === "toolCall" ? { ...change, id: call.id, toolName: call.name } : change;
}

async function optionsOf(request: ModelRequest, given: StreamOptions, signal: AbortSignal): Promise<CallOptions> {
  const { maxTokens, cacheRetention, sessionId, thinkingBudgets, thinkingLevel } = request;
  const { apiKey, env } = given.access;
  const headers = { ...given.access.headers };
  await given.onHeaders?.(headers);
  return {
    ...{ signal, apiKey, headers, env, maxTokens, cacheRetention, sessionId, thinkingBudgets },
    reasoning: thinkingLevel === "off" ? undefined : thinkingLevel,
    onResponse: given.onResponse,
    onProviderStreamEvent(data): void {
      given.onActivity?.();
      given.onWireEvent?.(data);
    },
  };
}

/** Only the extension knows the bytes that it sends, so the request stands for them. */
export function encodeAsItIs(request: ModelRequest): Uint8Array {
  return Buffer.from(JSON.stringify(request));
}

/** A wire API made of an extension's `streamSimple`. */
export function streamApi(streamer: Streamer): WireApi {
  return {
    encode: encodeAsItIs,
    stream: (request, options) =>
      new Observable((subscriber) => {
        const { model, systemPrompt, tools, messages } = request;
        const ending = new AbortController();
        const relay = async (): Promise<void> => {
          const target = klona({ ...model, baseUrl: options.access.baseUrl ?? model.baseUrl });
          const context = klona(normalizeContext({ systemPrompt, tools, messages }));
          for await (const event of await streamer(target, context, await optionsOf(request, options, ending.signal)))
            subscriber.next(streamEventOf(event));
        };
        relay()
          .catch((error) => subscriber.next(failureEvent(emptyReply(model, Date.now()), messageOf(error))))
          .finally(() => subscriber.complete());
        return (): void => ending.abort();
      }),
  };
}
