import { randomUUID } from "node:crypto";
import { messageOf } from "../../../../events/common/errors.ts";
import type { Fields } from "../../../../events/common/json.ts";
import { emptyReply } from "../../../../events/content.ts";
import type { ModelRequest, ModelSpec, StreamEvent, ThinkingLevel } from "../../../../events/model.ts";
import { clampThinking } from "../../../../events/thinking.ts";
import { toProviderMessages } from "../../../../projections/context.ts";
import type { Access, WireApi } from "../../../../providers/contract.ts";
import { ownMessage } from "../messages.ts";
import { AssistantMessageEventStream, type ReplyEvent } from "./event-stream.ts";
import { GrowingReply } from "./growing-reply.ts";
import {
  conversationIn,
  getCurrentSystemPrompt,
  getCurrentTools,
  type ModelContext,
  normalizeContext,
} from "./transcript.ts";

/** The options of Pi's `streamSimple` that mean something here. */
export interface CallOptions
  extends Partial<Pick<ModelRequest, "maxTokens" | "cacheRetention" | "sessionId" | "thinkingBudgets">> {
  signal?: AbortSignal;
  apiKey?: string;
  headers?: Record<string, string>;
  env?: Access["env"];
  reasoning?: ThinkingLevel;
  reasoningEffort?: ThinkingLevel;
  temperature?: number;
  onPayload?(payload: unknown, model?: ModelSpec): unknown;
  onResponse?(response: { status: number; headers: Record<string, string> }, model?: ModelSpec): void | Promise<void>;
  onProviderStreamEvent?(data: unknown, model?: ModelSpec): void;
}

export type Streamer = (model: ModelSpec, context: ModelContext, options?: CallOptions) => AssistantMessageEventStream;

export interface Route {
  api: WireApi;
  access: Access;
}

function requestOf(given: ModelSpec, context: ModelContext, options: CallOptions): ModelRequest {
  const { temperature, reasoning, reasoningEffort, thinkingBudgets } = options;
  const model =
    temperature === undefined ? given : { ...given, samplingParams: { ...given.samplingParams, temperature } };
  const { messages } = normalizeContext(context);
  return {
    model,
    systemPrompt: getCurrentSystemPrompt(messages),
    tools: getCurrentTools(messages).map(({ name, description, parameters }) => ({ name, description, parameters })),
    messages: toProviderMessages(conversationIn(messages).map(ownMessage), model),
    thinkingLevel: clampThinking(model, reasoning ?? reasoningEffort ?? "off"),
    thinkingBudgets,
    maxTokens: Math.min(options.maxTokens ?? Infinity, model.maxTokens),
    cacheRetention: options.cacheRetention ?? "short",
    sessionId: options.sessionId ?? randomUUID(),
  };
}

async function changedBody(
  api: WireApi,
  request: ModelRequest,
  { onPayload }: CallOptions,
): Promise<Uint8Array | undefined> {
  if (!onPayload) return undefined;
  const payload: Fields = JSON.parse(Buffer.from(api.encode(request)).toString());
  return Buffer.from(JSON.stringify((await onPayload(payload, request.model)) ?? payload));
}

function replyEventOf(event: StreamEvent, reply: GrowingReply): ReplyEvent {
  if (event.type === "done") return { type: "done", reason: event.message.stopReason, message: event.message };
  if (event.type === "error") return { type: "error", reason: "error", error: event.message };
  return { ...event, partial: event.type === "start" ? reply.message : reply.add(event) };
}

/** A model call of an extension's own, on one of reprise's wire APIs. Every failure is an `error` event. */
export function callModel(
  route: () => Promise<Route>,
  model: ModelSpec,
  context: ModelContext,
  options: CallOptions = {},
): AssistantMessageEventStream {
  const { signal } = options;
  const stream = new AssistantMessageEventStream();
  const reply = new GrowingReply(emptyReply(model, Date.now()));
  const fail = (error: unknown): void => {
    const stopReason = signal?.aborted ? "aborted" : "error";
    stream.push({
      type: "error",
      reason: stopReason,
      error: { ...reply.message, stopReason, errorMessage: messageOf(error) },
    });
  };
  const send = async (): Promise<void> => {
    const { api, access } = await route();
    const request = requestOf(model, context, options);
    const body = await changedBody(api, request, options);
    signal?.throwIfAborted();
    const subscription = api
      .stream(request, {
        access,
        body,
        onResponse: (response) => options.onResponse?.(response, model),
        onWireEvent: (data) => options.onProviderStreamEvent?.(data, model),
      })
      .subscribe({ next: (event) => stream.push(replyEventOf(event, reply)), error: fail });
    const abort = (): void => fail(signal?.reason);
    signal?.addEventListener("abort", abort);
    await stream.result();
    signal?.removeEventListener("abort", abort);
    subscription.unsubscribe();
  };
  send().catch(fail);
  return stream;
}
