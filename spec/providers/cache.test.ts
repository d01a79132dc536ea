import fc from "fast-check";
import { expect, test } from "vitest";
import type { ProviderMessage } from "../../events/messages.ts";
import type { ModelRequest } from "../../events/model.ts";
import { home } from "../models/support.ts";
import { event } from "../support/model-server/frames.ts";
import { ask, assistant, bodyOf, call, modelOf, READ, requestFor, result, serve, user } from "./harness.ts";

const amends: ("thinking" | "tools")[] = ["thinking", "tools"];
const CLAUDE = modelOf("anthropic-messages", { id: "claude-opus-5", baseUrl: "https://api.anthropic.com", amends });
const GPT = modelOf("openai-responses", { amends, compat: { supportsExplicitPromptCacheMode: true } });
const KIMI = modelOf("openai-completions", { amends: ["tools"] });
const MARKING = [
  CLAUDE,
  GPT,
  modelOf("bedrock-converse-stream", { id: "anthropic.claude-opus-5" }),
  modelOf("openai-completions", { compat: { cacheControlFormat: "anthropic" } }),
];
const LATE = { ...READ, name: "late" };

const said = (text: string) => assistant(CLAUDE, { type: "text", text });
function batch(name: string, size: number): ProviderMessage[] {
  const ids = Array.from({ length: size }, (_, n) => `${name}${n}`);
  return [assistant(CLAUDE, ...ids.map((id) => call(id))), ...ids.map((id) => result(id, `result ${id}`))];
}
const itemsOf = (body: any): any[] => body.messages ?? body.input;
const markersIn = (part: unknown) =>
  JSON.stringify(part).match(/cache_control|cachePoint|cache_breakpoint/g)?.length ?? 0;

test("a new level stands before the user's message, and a new tool before the next reply", async () => {
  const request: Partial<ModelRequest> = {
    messages: [user("one"), said("1"), user("two"), ...batch("a", 2), user("steer")],
    tools: [READ, LATE],
    thinkingLevel: "high",
    headThinkingLevel: "low",
    amendments: [
      { before: 2, thinkingLevel: "medium" },
      { before: 3, thinkingLevel: "high" },
      { before: 5, tools: ["late"] },
    ],
  };
  const claude = await bodyOf(CLAUDE, request);
  expect([claude.output_config, claude.tools.length]).toEqual([{ effort: "low" }, 1]);
  expect(claude.messages.map(({ role }: any) => role[0]).join("")).toBe("uasuauus");
  expect(claude.messages[2]).toEqual({ role: "system", content: [], output_config: { effort: "high" } });
  expect(claude.messages[7].content).toMatchObject([{ type: "tool_addition", tool: { definition: { name: "late" } } }]);

  const gpt = await bodyOf(GPT, request);
  expect([gpt.reasoning.effort, gpt.tools.length]).toEqual(["low", 1]);
  expect(gpt.input[3]).toEqual({ type: "configuration_update", reasoning: { effort: "high" } });
  expect(gpt.input.at(-1)).toMatchObject({ type: "additional_tools", tools: [{ name: "late" }] });

  const kimi = await bodyOf(KIMI, { ...request, amendments: request.amendments?.slice(2) });
  expect(kimi.messages.at(-1)).toEqual({ role: "system", tools: [{ type: "function", function: LATE }] });
});

test("only the head turns thinking off, or on again", async () => {
  const messages = [user("one"), said("1"), user("two")];
  const across = async (headThinkingLevel: "off" | "low", thinkingLevel: "off" | "high") => {
    const amendments = [{ before: 3, thinkingLevel }];
    const body = await bodyOf(CLAUDE, { messages, headThinkingLevel, thinkingLevel, amendments });
    return [body.thinking.type, body.output_config?.effort, body.messages.length];
  };
  expect(await across("low", "off")).toEqual(["disabled", undefined, 3]);
  expect(await across("off", "high")).toEqual(["adaptive", "high", 3]);
});

test("whatever changes between replies, each request extends the one before", async () => {
  const step = fc.record({
    calls: fc.nat(3),
    isPrompted: fc.boolean(),
    level: fc.option(fc.constantFrom("low", "medium", "high"), { nil: undefined }),
    hasNewTool: fc.boolean(),
  });
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(CLAUDE, GPT), fc.array(step, { maxLength: 6 }), async (model, steps) => {
      const first = { thinkingLevel: "low", headThinkingLevel: "low", cacheRetention: "none" } as const;
      let request = requestFor(model, first);
      for (const [n, { calls, isPrompted, level, hasNewTool }] of steps.entries()) {
        const before = JSON.stringify(await bodyOf(model, request)).slice(0, -"]}".length);
        const added = [
          ...(calls ? batch(`c${n}`, calls) : [said("ok")]),
          ...(isPrompted || !calls ? [user("on")] : []),
        ];
        const messages = [...request.messages, ...added];
        const tools = hasNewTool ? [{ ...READ, name: `t${n}` }] : [];
        const amendment = { before: messages.length, thinkingLevel: level, tools: tools.map(({ name }) => name) };
        request = {
          ...request,
          messages,
          tools: [...request.tools, ...tools],
          thinkingLevel: level ?? request.thinkingLevel,
          amendments: [...(request.amendments ?? []), amendment],
        };
        expect(JSON.stringify(await bodyOf(model, request)).slice(0, before.length)).toBe(before);
      }
    }),
    { seed: 15, numRuns: 60 },
  );
});

test.each(MARKING)(
  "$api: an extra marker keeps to the limit of four, and ends before what follows it",
  async (model) => {
    const messages = [user("one"), ...batch("a", 2), ...batch("b", 2), ...batch("c", 12)];
    const body = await bodyOf(model, { messages, cacheMarks: [5] });
    expect(markersIn(body)).toBe(model === GPT ? 1 : 4);
    const firstMarked = itemsOf(body).find((item) => markersIn(item) && !["system", "developer"].includes(item.role));
    expect(JSON.stringify(firstMarked)).toContain("result a1");
    expect(await bodyOf(model, { messages })).toEqual(await bodyOf(model, { messages: structuredClone(messages) }));
  },
);

test("tools that arrive count towards the distance that a marker looks back", async () => {
  const tools = Array.from({ length: 20 }, (_, n) => ({ ...READ, name: `t${n}` }));
  const amendments = [{ before: 1, tools: tools.map(({ name }) => name) }];
  const body = await bodyOf(CLAUDE, { messages: [user("one"), ...batch("a", 1)], tools: [READ, ...tools], amendments });
  expect(body.messages.map(markersIn)).toEqual([1, 0, 0, 1]);
});

test("warming asks for the least output, and changes nothing that a cache depends on", async () => {
  const differences = async (model: typeof CLAUDE) => {
    const usual = await bodyOf(model, { thinkingLevel: "medium" });
    const warming = await bodyOf(model, { thinkingLevel: "medium", isWarming: true });
    const keys = Object.keys({ ...usual, ...warming });
    const changed = keys.filter((key) => JSON.stringify(usual[key]) !== JSON.stringify(warming[key]));
    return Object.fromEntries(changed.map((key) => [key, warming[key]]));
  };
  expect(await differences(CLAUDE)).toStrictEqual({ max_tokens: 0, stream: undefined });
  expect(await differences({ ...CLAUDE, baseUrl: "https://gateway.test" })).toEqual({ max_tokens: 1 });
  expect(await differences({ ...CLAUDE, id: "claude-haiku-4-5" })).toEqual({ max_tokens: 8193 });
  expect(await differences(GPT)).toEqual({ max_output_tokens: 16, prompt_cache_options: { prewarm: true } });
});

test("warming reads a reply that is not streamed, and hangs up on one that starts to think", async () => {
  const usage = { input_tokens: 2, cache_read_input_tokens: 50_000 };
  const thinking = [
    event("message_start", { message: { usage } }),
    event("content_block_start", { index: 0, content_block: { type: "thinking" } }),
    event("content_block_delta", { index: 0, delta: { thinking: "Let me" } }),
  ];
  const whole = JSON.stringify({ type: "message", content: [], stop_reason: "max_tokens", usage });
  const server = await serve([{ raw: whole }, { raw: thinking.join("") }]);
  for (const _ of [0, 1]) {
    const { message, failure } = await ask(requestFor(server.model("anthropic-messages"), { isWarming: true }));
    expect([failure, message.usage.cacheRead]).toEqual([undefined, 50_000]);
  }
});

test("lifetimes and mid-conversation forms come from the catalogue and from models.json", async () => {
  const own = { baseUrl: "http://127.0.0.1:1", api: "anthropic-messages" };
  const registry = await home({
    "models.json": {
      providers: {
        own: { ...own, models: [{ id: "plain" }, { id: "cached", promptCache: { short: 120 }, cost: { input: 0 } }] },
        anthropic: { modelOverrides: { "claude-haiku-4-5": { promptCache: { short: 200 } } } },
      },
    },
  }).open();
  const traits = async (provider: string, id: string) => {
    const model = await registry.find(provider, id);
    return [model?.promptCache, model?.amends, model?.isUnpriced];
  };
  expect(await traits("anthropic", "claude-opus-5-5")).toEqual([{ short: 300, long: 3600 }, amends, undefined]);
  expect(await traits("anthropic", "claude-haiku-4-5")).toEqual([{ short: 200, long: 3600 }, undefined, undefined]);
  expect(await traits("openai", "gpt-6.2-sol")).toEqual([{ short: 1800, long: 1800 }, amends, undefined]);
  expect(await traits("moonshotai", "kimi-k3")).toEqual([undefined, ["tools"], undefined]);
  expect(await traits("own", "cached")).toEqual([{ short: 120 }, undefined, undefined]);
  expect(await traits("own", "plain")).toEqual([undefined, undefined, true]);
});
