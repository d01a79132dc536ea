import { EventStreamCodec } from "@smithy/core/event-streams";
import type { Dialect } from "./conversations.ts";

export interface ScriptedReply {
  /** It is signed, where the API signs thinking. */
  thinking?: string;
  text?: string;
  calls?: { name: string; args?: object; rawArgs?: string; id?: string }[];
  /** Ends the reply as the output limit does. */
  length?: boolean;
  /** By default, a token for every four bytes of the request, and 20 of output. `input` leaves out `cacheRead`. */
  usage?: { input?: number; output?: number; cacheRead?: number };
  /** Characters in a delta; with `raw`, bytes in a write. */
  chunk?: number;
  /** The pause after each frame. */
  delayMs?: number;
  /** Falls silent after this many frames: for good, or `until` a promise resolves. */
  hangAfter?: number;
  until?: Promise<unknown>;
  /** Drops the connection after this many frames. */
  cutAfter?: number;
  /** Ends the body cleanly after this many frames. */
  endAfter?: number;
  /** Answers with an error, whose words are `message`. */
  status?: number;
  message?: string;
  headers?: Record<string, string>;
  /** The exact body. */
  raw?: string | Uint8Array;
}

interface Plan {
  thinking: string[];
  text: string[];
  calls: { id: string; name: string; json: string[] }[];
  signature: string;
  usage: { input: number; output: number; cacheRead: number };
  /** Picks the API's word for how the reply ends. */
  ending(length: string, toolUse: string, stop: string): string;
}

export const data = (value: unknown) => `data: ${JSON.stringify(value)}\n\n`;
export const event = (type: string, fields: object = {}) => `event: ${type}\n${data({ type, ...fields })}`;

/** What the server signs with. It names the API, so that a signature from another is noticed. */
export const signatureOf = (dialect: Dialect) => btoa(`signed by ${dialect}`);

const codec = new EventStreamCodec(
  (bytes) => Buffer.from(bytes as Uint8Array).toString(),
  (text) => Buffer.from(text),
);

export function awsFrame(name: string, payload: object, type = "event") {
  const headers = {
    ":message-type": { type: "string" as const, value: type },
    [`:${type}-type`]: { type: "string" as const, value: name },
  };
  return codec.encode({ headers, body: Buffer.from(JSON.stringify(payload)) });
}

function* chat({ thinking, text, calls, usage, ending }: Plan) {
  const head = { id: "chatcmpl-1", object: "chat.completion.chunk" };
  const delta = (part: object, finish_reason: string | null = null) =>
    data({ ...head, choices: [{ index: 0, delta: part, finish_reason }] });
  yield delta({ role: "assistant", content: "" });
  for (const reasoning_content of thinking) yield delta({ reasoning_content });
  for (const content of text) yield delta({ content });
  for (const [index, { id, name, json }] of calls.entries()) {
    yield delta({ tool_calls: [{ index, id, type: "function", function: { name, arguments: "" } }] });
    for (const part of json) yield delta({ tool_calls: [{ index, function: { arguments: part } }] });
  }
  yield delta({}, ending("length", "tool_calls", "stop"));
  const counts = { prompt_tokens: usage.input + usage.cacheRead, completion_tokens: usage.output };
  yield data({ ...head, choices: [], usage: { ...counts, prompt_tokens_details: { cached_tokens: usage.cacheRead } } });
  yield "data: [DONE]\n\n";
}

function* anthropic({ thinking, text, calls, signature, usage, ending }: Plan) {
  const counts = { input_tokens: usage.input, cache_read_input_tokens: usage.cacheRead, output_tokens: 1 };
  yield event("message_start", { message: { id: "msg_1", role: "assistant", content: [], usage: counts } });
  const thoughts = thinking.map((part) => ({ type: "thinking_delta", thinking: part }));
  const blocks: [object, object[]][] = calls.map(({ id, name, json }) => [
    { type: "tool_use", id, name, input: {} },
    json.map((partial_json) => ({ type: "input_json_delta", partial_json })),
  ]);
  if (text.length)
    blocks.unshift([{ type: "text", text: "" }, text.map((part) => ({ type: "text_delta", text: part }))]);
  if (thinking.length)
    blocks.unshift([{ type: "thinking", thinking: "" }, [...thoughts, { type: "signature_delta", signature }]]);
  for (const [index, [content_block, deltas]] of blocks.entries()) {
    yield event("content_block_start", { index, content_block });
    for (const delta of deltas) yield event("content_block_delta", { index, delta });
    yield event("content_block_stop", { index });
  }
  const stop_reason = ending("max_tokens", "tool_use", "end_turn");
  yield event("message_delta", { delta: { stop_reason }, usage: { output_tokens: usage.output } });
  yield event("message_stop");
}

function* responses({ thinking, text, calls, signature, usage, ending }: Plan) {
  yield event("response.created", { response: { id: "resp_1", status: "in_progress" } });
  const items: [object, string, string[], object][] = calls.map(({ id, name, json }) => [
    { type: "function_call", id: `fc_${id}`, call_id: id, name, arguments: "" },
    "function_call_arguments",
    json,
    { arguments: json.join("") },
  ]);
  const content = [{ type: "output_text", text: text.join("") }];
  const summary = [{ type: "summary_text", text: thinking.join("") }];
  if (text.length)
    items.unshift([{ type: "message", id: "msg_1", role: "assistant" }, "output_text", text, { content }]);
  if (thinking.length)
    items.unshift([
      { type: "reasoning", id: "rs_1", summary: [] },
      "reasoning_summary_text",
      thinking,
      { summary, encrypted_content: signature },
    ]);
  for (const [output_index, [item, kind, deltas, whole]] of items.entries()) {
    yield event("response.output_item.added", { output_index, item });
    for (const delta of deltas) yield event(`response.${kind}.delta`, { output_index, delta });
    yield event("response.output_item.done", { output_index, item: { ...item, ...whole } });
  }
  const status = ending("incomplete", "completed", "completed");
  const counts = { input_tokens: usage.input + usage.cacheRead, output_tokens: usage.output };
  yield event(`response.${status}`, {
    response: {
      status,
      incomplete_details: status === "incomplete" ? { reason: "max_output_tokens" } : null,
      usage: { ...counts, input_tokens_details: { cached_tokens: usage.cacheRead } },
    },
  });
}

function* gemini({ thinking, text, calls, signature, usage, ending }: Plan) {
  const frame = (part: object, end: object = {}, rest: object = {}) =>
    data({ candidates: [{ content: { role: "model", parts: [part] }, ...end }], ...rest }).replaceAll("\n", "\r\n");
  for (const part of thinking) yield frame({ text: part, thought: true });
  for (const part of text) yield frame({ text: part });
  for (const [at, { name, json }] of calls.entries())
    yield frame({
      functionCall: { name, args: JSON.parse(json.join("")) },
      thoughtSignature: at ? undefined : signature,
    });
  const usageMetadata = {
    promptTokenCount: usage.input + usage.cacheRead,
    cachedContentTokenCount: usage.cacheRead,
    candidatesTokenCount: usage.output,
  };
  const thoughtSignature = thinking.length && !calls.length ? signature : undefined;
  yield frame(
    { text: "", thoughtSignature },
    { finishReason: ending("MAX_TOKENS", "STOP", "STOP") },
    { usageMetadata },
  );
}

function* bedrock({ thinking, text, calls, signature, usage, ending }: Plan) {
  yield awsFrame("messageStart", { role: "assistant" });
  const blocks: [object[], object?][] = calls.map(({ id, name, json }) => [
    json.map((input) => ({ toolUse: { input } })),
    { toolUse: { toolUseId: id, name } },
  ]);
  const thoughts = [...thinking.map((part) => ({ text: part })), { signature }];
  if (text.length) blocks.unshift([text.map((part) => ({ text: part }))]);
  if (thinking.length) blocks.unshift([thoughts.map((reasoningContent) => ({ reasoningContent }))]);
  for (const [contentBlockIndex, [deltas, start]] of blocks.entries()) {
    if (start) yield awsFrame("contentBlockStart", { contentBlockIndex, start });
    for (const delta of deltas) yield awsFrame("contentBlockDelta", { contentBlockIndex, delta });
    yield awsFrame("contentBlockStop", { contentBlockIndex });
  }
  yield awsFrame("messageStop", { stopReason: ending("max_tokens", "tool_use", "end_turn") });
  const counts = { inputTokens: usage.input, outputTokens: usage.output, cacheReadInputTokens: usage.cacheRead };
  yield awsFrame("metadata", { usage: counts });
}

export function framesOf(
  request: { index: number; dialect: Dialect; raw: Buffer },
  reply: ScriptedReply,
): (string | Uint8Array)[] {
  const sliced = (text = "") => text.match(new RegExp(`.{1,${reply.chunk ?? 64}}`, "gsu")) ?? [];
  const calls = (reply.calls ?? []).map(({ id, name, args = {}, rawArgs }, at) => ({
    id: id ?? `call_${request.index}_${at}`,
    name,
    json: sliced(rawArgs ?? JSON.stringify(args)),
  }));
  const plan: Plan = {
    thinking: sliced(reply.thinking),
    text: sliced(reply.text),
    calls,
    signature: signatureOf(request.dialect),
    usage: { input: Math.ceil(request.raw.length / 4), output: 20, cacheRead: 0, ...reply.usage },
    ending: (length, toolUse, stop) => (reply.length ? length : calls.length ? toolUse : stop),
  };
  return [...{ chat, anthropic, responses, gemini, bedrock }[request.dialect](plan)];
}
