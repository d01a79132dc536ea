import { concatMap, defer, from, map, type Observable, of, switchMap, timer } from "rxjs";
import { emptyReply } from "../events/content.ts";
import type { AssistantMessage } from "../events/messages.ts";
import type { ModelRequest, ModelSpec, StreamEvent } from "../events/model.ts";
import type { WireApi } from "./contract.ts";
import { usageOf } from "./cost.ts";
import type { ProviderConfig } from "./registry.ts";
import { streamEventsOf } from "./stream-events.ts";

const SCRIPTED_API = "scripted";

export interface ScriptedReply {
  thinking?: string;
  text?: string;
  calls?: { name: string; args: Record<string, unknown> }[];
  /** Fails the call with these words, which are classified as a provider's would be. */
  error?: string;
  /** The reply ends at the output limit. */
  length?: boolean;
  /** Tokens, which are priced by the model's `cost`. */
  usage?: { input: number; output: number };
}

/** Replies in order, or a function that makes each one. */
export type Script = readonly ScriptedReply[] | ((request: ModelRequest) => ScriptedReply | Promise<ScriptedReply>);

export function encodeScripted({ model, systemPrompt, tools, messages }: ModelRequest): Uint8Array {
  return new TextEncoder().encode(JSON.stringify({ model: model.id, systemPrompt, tools, messages }));
}

function messageFor(
  { thinking, text, calls = [], error, length, usage }: ScriptedReply,
  request: ModelRequest,
): AssistantMessage {
  const content: AssistantMessage["content"] = [
    ...(thinking ? [{ type: "thinking" as const, thinking }] : []),
    ...(text ? [{ type: "text" as const, text }] : []),
    ...calls.map(({ name, args }, index) => ({
      type: "toolCall" as const,
      id: `call_${request.messages.length}_${index}`,
      name,
      arguments: args,
    })),
  ];
  const stopReason = error ? "error" : length ? "length" : calls.length ? "toolUse" : "stop";
  return {
    ...emptyReply(request.model, Date.now()),
    content,
    stopReason,
    errorMessage: error,
    usage: usageOf(request.model, { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, ...usage }),
  };
}

/**
 * A model that follows a script, as options for `createAgent`. It needs no key and no network.
 * With `delayMs`, it streams a few characters at a time with that pause between them.
 */
export function scriptedModel(
  script: Script,
  {
    id = "model",
    delayMs = 0,
    ...traits
  }: { delayMs?: number } & Partial<Pick<ModelSpec, "id" | "contextWindow" | "cost">> = {},
): { model: string; providers: Record<string, ProviderConfig>; wireApis: Record<string, WireApi> } {
  let next = 0;
  const replyTo = async (request: ModelRequest): Promise<ScriptedReply> =>
    typeof script === "function" ? script(request) : (script[next++] ?? { error: "The script has no more replies." });
  const paced = (event: StreamEvent): Observable<StreamEvent> =>
    delayMs ? timer(delayMs).pipe(map(() => event)) : of(event);
  const stream = (request: ModelRequest): Observable<StreamEvent> =>
    defer(() => replyTo(request)).pipe(
      switchMap((reply) => from(streamEventsOf(messageFor(reply, request), delayMs ? 8 : undefined))),
      concatMap(paced),
    );
  const provider: ProviderConfig = {
    api: SCRIPTED_API,
    baseUrl: "http://scripted.invalid",
    apiKey: "none",
    models: [{ id, name: "Scripted replies", input: ["text", "image"], ...traits }],
  };
  return {
    model: `scripted/${id}`,
    providers: { scripted: provider },
    wireApis: { [SCRIPTED_API]: { encode: encodeScripted, stream } },
  };
}
