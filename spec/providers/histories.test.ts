import fc from "fast-check";
import { expect, test } from "vitest";
import type { AssistantMessage, Message } from "../../events/messages.ts";
import type { ModelRequest, ModelSpec } from "../../events/model.ts";
import { THINKING_LEVELS } from "../../events/thinking.ts";
import { toProviderMessages } from "../../projections/context.ts";
import { loadWireApi } from "../../providers/wire-apis.ts";
import { signatureOf } from "../support/model-server/frames.ts";
import { ask, assistant, image, modelOf, READ, requestFor, result, serve, user } from "./harness.ts";

/** A model of each kind, and the signatures that its reader would have stored. */
const KINDS: { model: ModelSpec; thinking?: string; text?: string; call?: object }[] = [
  { model: modelOf("anthropic-messages", { id: "claude-haiku-4-5" }), thinking: signatureOf("anthropic") },
  { model: modelOf("openai-completions", { input: ["text"] }), thinking: "reasoning" },
  { model: modelOf("openai-completions", { provider: "deepseek", id: "deepseek" }), thinking: "reasoning_content" },
  { model: modelOf("openai-completions", { provider: "openrouter", id: "anthropic/claude" }), thinking: "[{}]" },
  { model: modelOf("mistral-conversations", { id: "mistral" }) },
  {
    model: modelOf("openai-responses"),
    thinking: JSON.stringify({ id: "rs_1", encrypted_content: signatureOf("responses") }),
    text: JSON.stringify({ id: "msg_1", phase: "commentary" }),
    call: { itemId: "fc_1" },
  },
  { model: modelOf("google-generative-ai", { id: "gemini-2.5-pro" }), text: signatureOf("gemini") },
  { model: modelOf("google-vertex", { id: "gemini-3-pro" }), call: { thoughtSignature: signatureOf("gemini") } },
  { model: modelOf("bedrock-converse-stream", { id: "anthropic.claude-opus-5" }), thinking: signatureOf("bedrock") },
  { model: modelOf("bedrock-converse-stream", { id: "qwen" }), thinking: "unwanted" },
];

/** A host whose ids only it accepts. */
const GATEWAY = { model: modelOf("openai-completions", { provider: "gateway" }), thinking: "reasoning_text" };

const text = fc.oneof(fc.constantFrom("", " \n", "\ud83d", 'a "b"\n😀'), fc.string({ maxLength: 8 }));
const picture = fc.constantFrom(image(), image("R0lGODlhAQABAAAAACw="), image("@@"));
const content = fc.array(
  fc.oneof(
    text.map((words) => ({ type: "text" as const, text: words })),
    picture,
  ),
  { maxLength: 3 },
);

function reply(kind: (typeof KINDS)[number]) {
  const isSigned = fc.boolean();
  const block = fc.oneof(
    fc
      .tuple(text, isSigned)
      .map(([words, signed]) => ({ type: "text", text: words, ...(signed && { textSignature: kind.text }) })),
    fc.tuple(text, isSigned).map(([thinking, signed]) => ({
      type: "thinking",
      thinking,
      ...(signed && { thinkingSignature: kind.thinking }),
    })),
    fc
      .record({
        id: fc.constantFrom("a", "b", "", ...(kind === GATEWAY ? ["call_1|fc_1", "x".repeat(400), "é:0"] : [])),
        name: fc.constantFrom("read", "no such tool", ""),
        arguments: fc.constantFrom({}, { path: "\udc00" }, { "": [{ "": 1 }] }),
      })
      .map((call) => ({ type: "toolCall", ...call, ...kind.call })),
  );
  const stopReason = fc.constantFrom("toolUse", "toolUse", "toolUse", "length", "aborted", "error");
  return fc
    .tuple(fc.array(block, { maxLength: 4 }), stopReason)
    .map(([blocks, stop]) => ({ ...assistant(kind.model), content: blocks, stopReason: stop }) as AssistantMessage);
}

/** A reply, with a result for some of its calls. */
const exchange = fc
  .tuple(fc.constantFrom(GATEWAY, ...KINDS).chain(reply), fc.array(fc.tuple(content, fc.boolean()), { maxLength: 4 }))
  .map(([message, outcomes]): Message[] => {
    const ids = message.content.flatMap((block) => (block.type === "toolCall" ? [block.id] : []));
    return [message, ...outcomes.map(([parts, isError], at) => result(ids[at] ?? "stray", parts, isError))];
  });

const history = fc
  .array(
    fc.oneof(
      content.map((parts): Message[] => [user(parts)]),
      exchange,
      exchange,
    ),
    { maxLength: 10, size: "max" },
  )
  .map((steps) => steps.flat());

const settings = fc.record({
  thinkingLevel: fc.constantFrom(...THINKING_LEVELS),
  cacheRetention: fc.constantFrom("none", "short", "long"),
  maxTokens: fc.constantFrom(1, 1024, 1500, 32_000),
  systemPrompt: fc.constantFrom("", "Be brief."),
  tools: fc.constantFrom([], [READ]),
});

const bytesOf = async (request: ModelRequest) => Buffer.from((await loadWireApi(request.model.api)).encode(request));

test("any history from any mix of providers is a valid request for every one, and encodes the same again", async () => {
  const server = await serve(() => ({ text: "Fine" }));
  await fc.assert(
    fc.asyncProperty(history, settings, async (messages, chosen) => {
      for (const { model } of KINDS) {
        const request = requestFor(model, { ...chosen, messages: toProviderMessages(messages, model) });
        const { failure } = await ask(request, { access: { apiKey: "key", baseUrl: server.url, env: {} } });
        expect(failure?.message, model.id).toBeUndefined();
        expect(server.requests.pop()?.raw.toString()).toBe(`${await bytesOf(structuredClone(request))}`);
      }
    }),
    { seed: 6, numRuns: 60 },
  );
});

test("kept bytes never show, however a history grows, shrinks or loses a message", async () => {
  const edits = fc.array(fc.tuple(fc.nat(30), fc.nat(30), settings), { minLength: 2, maxLength: 8 });
  await fc.assert(
    fc.asyncProperty(history, fc.constantFrom(...KINDS), edits, async (messages, { model }, steps) => {
      for (const [length, lost, chosen] of steps) {
        const shown = messages.slice(0, length).filter((_, at) => at !== lost + 1);
        const request = requestFor(model, { ...chosen, messages: toProviderMessages(shown, model) });
        expect(`${await bytesOf(request)}`).toBe(`${await bytesOf(structuredClone(request))}`);
      }
    }),
    { seed: 6, numRuns: 150 },
  );
});

test("each request's conversation extends that of the one before", async () => {
  await fc.assert(
    fc.asyncProperty(history, fc.constantFrom(...KINDS), async (messages, { model }) => {
      const all = toProviderMessages(messages, model);
      let before = "";
      for (const [at, next] of [...all, undefined].entries()) {
        if (next && next.role !== "assistant") continue;
        const request = requestFor(model, { messages: all.slice(0, at), cacheRetention: "none" });
        const body = `${await bytesOf(request)}`;
        expect(body.slice(0, before.length)).toBe(before);
        before = body.slice(0, -"]}".length);
      }
    }),
    { seed: 6, numRuns: 150 },
  );
});
