import { expect, test } from "vitest";
import { asContent, emptyReply } from "../../events/content.ts";
import type { EntryDraft } from "../../events/entries.ts";
import type { ModelSpec } from "../../events/model.ts";
import type { Header, LogRecord } from "../../events/records.ts";
import { billing } from "../../projections/bill.ts";
import { windowUse } from "../../projections/window.ts";
import { type Tokens, usageOf } from "../../providers/cost.ts";
import { modelOf } from "../providers/harness.ts";
import { makeHome } from "./home.ts";

function billOf(header: Header, records: Iterable<LogRecord>) {
  const { bill, add } = billing(header);
  for (const record of records) add(record);
  return bill;
}

// A token costs a dollar, or a tenth when it is read.
const cost = { input: 1e6, output: 1e6, cacheRead: 1e5, cacheWrite: 1e6 };
const MODEL = modelOf("anthropic-messages", { cost, promptCache: { short: 300, long: 3600 } });

type Step = EntryDraft | { waitS: number } | { moveTo: string } | { tokens: Tokens; model?: ModelSpec };

/** The bill of a log of these entries, whose ids are their places in the list. */
function billAfter(steps: Step[], model = MODEL) {
  let [at, parentId]: [number, string | null] = [0, null];
  const records = [{ type: "model", model } as Step, ...steps].flatMap((step, seq) => {
    if ("waitS" in step) at += step.waitS * 1000;
    if ("moveTo" in step) parentId = step.moveTo;
    if ("waitS" in step || "moveTo" in step) return [];
    const reply = "tokens" in step && { ...emptyReply(step.model ?? model, at), usage: usageOf(model, step.tokens) };
    const entry = { ...(reply ? { type: "message", message: reply } : step), id: `${seq}`, parentId, at };
    parentId = entry.id;
    return [{ seq: seq + 1, at, event: { type: "entry.imported", entry } } as LogRecord];
  });
  return billOf({ id: "s", at: 0, cwd: "" } as Header, records);
}

const FIRST = { tokens: { cacheWrite: 10_000 } };
const MISS = { tokens: { cacheRead: 2000, cacheWrite: 8500 } };
const THINKING = { type: "thinking", level: "high" } as const;
const WARMING = { type: "usage", kind: "cache_warm", provider: "mock", model: "m" } as const;
const said = (tokens: number): EntryDraft => ({
  type: "message",
  message: { role: "user", content: asContent("four".repeat(tokens - 4)), timestamp: 0 },
});

test("a request that reads all that came before loses nothing, and the parts add up", () => {
  const warming = { ...WARMING, usage: usageOf(MODEL, { cacheRead: 10_000 }) };
  const bill = billAfter([FIRST, warming, { tokens: { cacheRead: 10_000, cacheWrite: 500, output: 70 } }]);
  expect(bill).toEqual({
    parts: { output: 70, freshInput: 10_500, cacheReads: 1000, cacheLost: 0, warming: 1000 },
    losses: {},
    unpricedRequests: 0,
  });
});

test("a model that is known to be free is not counted as having no price", () => {
  const free = { ...MODEL, cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 } };
  const counts = [free, { ...free, isUnpriced: true }].map((model) => billAfter([FIRST], model).unpricedRequests);
  expect(counts).toEqual([0, 1]);
});

test.each<[string, Step[]]>([
  ["expired", [{ waitS: 301 }, THINKING, MISS]],
  ["thinking", [{ waitS: 200 }, { ...WARMING, usage: usageOf(MODEL, {}) }, { waitS: 200 }, THINKING, MISS]],
  ["model", [{ waitS: 301 }, { ...MISS, model: { ...MODEL, id: "other" } }]],
  ["tools", [{ type: "systemPrompt", text: "New" }, { type: "tools", tools: [] }, MISS]],
  ["systemPrompt", [{ type: "systemPrompt", text: "New" }, MISS]],
  ["move", [said(9000), { moveTo: "1" }, said(500), MISS]],
  ["edit", [{ type: "contextEdit", targetId: "1", content: null }, MISS]],
  ["unknown", [{ waitS: 299 }, MISS]],
])("history that is paid for again is put down to its cause: %s", (cause, steps) => {
  const { losses, parts } = billAfter([FIRST, ...steps]);
  expect([losses, parts.freshInput]).toEqual([{ [cause]: 8000 }, 10_500]);
});

test("what is new in a shortened context is fresh, and a change in mid-conversation is not blamed", () => {
  const edit = { type: "contextEdit", targetId: "1", content: null } as const;
  const steps = [FIRST, THINKING, edit, said(996), { tokens: { cacheRead: 2000, cacheWrite: 4000 } }];
  expect(billAfter(steps, { ...MODEL, amends: ["thinking"] }).losses).toEqual({ edit: 3000 });
});

test("a cache that was written for an hour lasts one, and a model without a cache loses none", () => {
  const forAnHour = { tokens: { cacheWrite: 10_000, cacheWrite1h: 10_000 } };
  expect(Object.keys(billAfter([forAnHour, { waitS: 900 }, THINKING, MISS]).losses)).toEqual(["thinking"]);
  const plain = { tokens: { input: 10_000 } };
  expect(billAfter([plain, plain], { ...MODEL, cost: { ...cost, cacheRead: 0 } }).losses).toEqual({});
});

test("a live session's losses are put down to a compaction, an undo and a hook", async () => {
  const settings = { compaction: { keepRecentTokens: 10 } };
  const home = await makeHome(() => ({ text: "## Goal", usage: { input: 20_000 } }), settings);
  const { session } = await home.agent();
  const causesAfter = async (change: () => unknown) => {
    await change();
    await session.prompt("and on ".repeat(100));
    return Object.keys(billOf(session.state.header, session.records()).losses);
  };
  expect(await causesAfter(() => {})).toEqual([]);
  const hook = { name: "pruner", transformContext: ({ messages }: any) => ({ messages: messages.slice(-1) }) };
  expect(await causesAfter(() => session.addHooks(hook))).toEqual(["hook"]);
  expect(await causesAfter(() => session.undo())).toEqual(["hook", "move"]);
  expect(await causesAfter(() => session.compact())).toEqual(["hook", "move", "compaction"]);
});

test("stats split the cost, and say which model has no price", async () => {
  const home = await makeHome(({ index }) => ({ text: "Done.", usage: { input: 50_000 + index } }));
  const models = home.server.modelsJson();
  const [priced] = models.providers.mock!.models;
  models.providers.mock!.models.push({ ...priced!, id: "mock-2", cost: undefined as never });
  home.write("../.reprise/models.json", models);
  await home.converse(["one", "two"]);
  await home.converse(["three"], { model: "mock/mock-2" });

  const { total } = JSON.parse((await home.run(["stats", "--json"])).stdout);
  expect(Object.values<number>(total.bill.parts).reduce((sum, part) => sum + part)).toBeCloseTo(total.cost, 6);
  const { stdout } = await home.run(["stats", "--by", "model"]);
  expect(stdout).toMatch(/mock-2 +no price .*\ntotal +\$[\d.]+\+/s);
  expect(stdout).toMatch(/Cache lost .*\n {2}provider's miss .*leave out 1 request with no known price/s);
});

test("the window's shares name the instructions and the largest result, and add up to the provider's count", async () => {
  const home = await makeHome([{ calls: [{ name: "read", args: { path: "big.txt" } }] }, { text: "Done." }]);
  home.write("big.txt", "a long line of the file\n".repeat(1500));
  home.write("../.reprise/AGENTS.md", "Mind the gap. ".repeat(200));
  const { session } = await home.agent();
  await session.prompt("read it");
  const { tokens, isEstimate, kinds, largest } = windowUse(session.state.branch);
  expect([tokens, isEstimate]).toEqual([session.contextUsage?.tokens, false]);
  expect(Math.abs(kinds.reduce((sum, kind) => sum + kind.tokens, 0) - tokens)).toBeLessThan(kinds.length);
  expect(kinds.find(({ name }) => name === "Instructions")?.tokens).toBeGreaterThan(500);
  expect(largest[0]?.name).toBe("the result of read big.txt");
});
