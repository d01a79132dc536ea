// Damage that keeps a line valid JSON gets past the reader, so it is followed through the folds that come after.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { createAgent, scriptedModel } from "../../actors/index.ts";
import { readLog } from "../../actors/kernel/journal/reader.ts";
import { parseJson } from "../../events/common/json-limits.ts";
import { PiSessionFold, piHeaderFrom } from "../../projections/pi/read-session.ts";
import { fuzz, RUNS } from "./fuzz.ts";

const root = mkdtempSync(join(tmpdir(), "reprise-fuzz-"));
afterAll(() => rmSync(root, { recursive: true }));

const ODD_VALUES = [
  undefined,
  null,
  0,
  -1,
  1e308,
  "",
  "1",
  "__proto__",
  "turn:1",
  true,
  [],
  [null],
  {},
  { type: "text" },
];
const harm = fc.record({
  line: fc.nat(),
  place: fc.nat(),
  kind: fc.constantFrom("value", "value", "value", "cut", "drop", "repeat"),
  value: fc.constantFrom(...ODD_VALUES),
});
const harms = fc.array(harm, { minLength: 1, maxLength: 3 });

function placesIn(value: any): [any, string][] {
  if (typeof value !== "object" || value === null) return [];
  return Object.keys(value).flatMap((key): [any, string][] => [[value, key], ...placesIn(value[key])]);
}

function harmed(lines: string[], all: (typeof harm extends fc.Arbitrary<infer Harm> ? Harm : never)[]) {
  return lines.flatMap((text, index) => {
    const { kind, place = 0, value } = all.find(({ line }) => line % lines.length === index) ?? {};
    if (kind === "cut") return text.slice(0, place % text.length);
    if (kind !== "value") return kind === "drop" ? [] : kind === "repeat" ? [text, text] : text;
    const parsed = JSON.parse(text);
    const places = placesIn(parsed);
    const [holder, key] = places[place % places.length]!;
    holder[key] = value;
    return JSON.stringify(parsed);
  });
}

const open = (session?: string) =>
  createAgent({
    ...scriptedModel(({ messages }) =>
      messages.at(-1)?.role === "user" ? { calls: [{ name: "read", args: { path: "a" } }] } : { text: "Done." },
    ),
    ...{ cwd: root, agentDir: join(root, "agent"), env: {}, session },
  });

test("a log with any damage opens, and its session goes on", { timeout: 60_000 + 100 * RUNS.numRuns }, async () => {
  const first = await open();
  for (const prompt of ["One", "Two"]) await first.session.prompt(prompt);
  const path = first.session.path!;
  await first.close();
  const [header, ...lines] = readFileSync(path, "utf8").trimEnd().split("\n");
  let copies = 0;
  await fc.assert(
    fc.asyncProperty(harms, async (all) => {
      const copy = join(root, `${copies++}.jsonl`);
      writeFileSync(copy, `${[header, ...harmed(lines, all)].join("\n")}\n`);
      expect(readLog(copy, (log) => [...log.records()].length)).toBeGreaterThanOrEqual(lines.length - 2 * all.length);
      const agent = await open(copy);
      try {
        await agent.session.idle();
        expect(await agent.session.prompt("Three")).toMatchObject({ outcome: "completed" });
      } finally {
        await agent.close();
        rmSync(copy);
      }
    }),
    { ...RUNS, numRuns: Math.ceil(RUNS.numRuns / 3) },
  );
});

const usage = { input: 1, output: 1, cacheRead: 0, cacheWrite: 0, totalTokens: 2, cost: { total: 0 } };
const toolCall = { type: "toolCall", id: "c", name: "read", arguments: { path: "a" } };
const PI_LINES = [
  { type: "model_change", provider: "mock", modelId: "mock-1" },
  { type: "thinking_level_change", thinkingLevel: "low" },
  { type: "message", message: { role: "user", content: [{ type: "text", text: "Hi" }], timestamp: 1 } },
  { type: "message", message: { role: "assistant", content: [toolCall], model: "m", stopReason: "toolUse", usage } },
  { type: "message", message: { role: "toolResult", toolCallId: "c", toolName: "read", content: "x", isError: false } },
  { type: "compaction", summary: "S", firstKeptEntryId: "3", tokensBefore: 9, details: { readFiles: ["a"] } },
  { type: "context_edit", targetId: "4", replacement: { content: [{ type: "text", text: "y" }] } },
  { type: "branch_summary", summary: "B", fromId: "2" },
  { type: "label", targetId: "2", label: "L" },
].map((line, nth) => JSON.stringify({ ...line, id: `${nth}`, parentId: nth ? `${nth - 1}` : null }));

test("a Pi session with any damage gives a tree, and loses no line in silence", () => {
  fc.assert(
    fc.property(harms, fc.integer({ min: 1, max: 3 }), (all, version) => {
      const fold = new PiSessionFold(piHeaderFrom(JSON.stringify({ type: "session", id: "s", version }))!);
      const lines = harmed(PI_LINES, all).filter(Boolean);
      for (const [nth, line] of lines.entries()) fold.read(line, nth + 2);
      fold.finish();
      const seen = new Set<string | null>([null]);
      for (const { id, parentId } of fold.entries) {
        expect([seen.has(parentId), seen.has(id)]).toEqual([true, false]);
        seen.add(id);
      }
      expect(fold.entries.length + fold.problems.length).toBeGreaterThanOrEqual(lines.length);
    }),
    RUNS,
  );
});

fuzz("brackets count as nesting only outside strings", ["[", "{", "]", '"', "\\", '\\"'], (text) => {
  const value = [{ [text]: [text] }];
  expect(parseJson(JSON.stringify(value), 3)).toEqual(value);
  expect(() => parseJson(JSON.stringify([text, value]), 3)).toThrow("more than 3 levels");
});
