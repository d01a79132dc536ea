import { mkdirSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readSession } from "../../actors/archive/fork-source.ts";
import { PiSessionFold, piHeaderFrom } from "../../projections/pi/read-session.ts";
import { KEY } from "../support/helpers.ts";
import { type Home, makeHome } from "./home.ts";
import { chain, header, jsonl, reply, user } from "./pi-files.ts";

async function goOn(home: Home, text: string) {
  const fork = home.write("pi.jsonl", text);
  const agent = await home.agent({ fork });
  await agent.session.prompt("next");
  expect(home.read("pi.jsonl")).toBe(text);
  expect(home.server.violations).toEqual([]);
  return { session: agent.session, texts: home.sent().map(({ text }) => text) };
}

test("a version 3 session keeps its branches, compaction, edits, labels, name, model and level", async () => {
  const home = await makeHome();
  const entries = chain(
    { type: "message", message: { role: "system", content: "", sections: { preamble: "Pi's own prompt" } } },
    user("forgotten"),
    reply("forgotten too"),
    user("kept"),
    reply("long answer"),
    user("dead end"),
    { type: "branch_summary", parentId: "e5", fromId: "e6", summary: "tried a dead end" },
    { type: "compaction", summary: "the story so far", firstKeptEntryId: "e4", tokensBefore: 9 },
    { type: "context_edit", targetId: "e5", replacement: { content: "short answer" } },
    { type: "custom_message", customType: "note", content: "from an extension", display: false },
    { type: "label", targetId: "e6", label: "wrong turn" },
    { type: "session_info", name: "Named in Pi" },
    { type: "model_change", provider: "mock", modelId: "mock-2" },
    { type: "thinking_level_change", thinkingLevel: "high" },
    { type: "from_the_future", value: 1 },
  );
  const { session, texts } = await goOn(home, jsonl([header(home.cwd), ...entries]));
  const all = texts.join("\n");
  expect(all).toMatch(/story so far.*kept.*short answer.*tried a dead end.*from an extension.*next/s);
  expect(all).not.toMatch(/forgotten|long answer/);
  expect(home.server.requests[0]!.messages[0]!.text).not.toContain("Pi's own prompt");
  expect([session.name, session.model?.id, session.thinkingLevel]).toEqual(["Named in Pi", "mock-2", "high"]);
  expect(readSession(join(home.cwd, "pi.jsonl")).warnings).toEqual([expect.stringMatching(/line 16.*from_the_future/)]);
  expect(session.tree().labelOf("e6")?.label).toBe("wrong turn");
  expect(session.tree().get("e6")?.parentId).toBe("e5");
  expect(await home.run(["replay", session.path!])).toMatchObject({ code: 0 });
});

test("a version 1 session is linear, cuts by index, and has its model in the header", async () => {
  const home = await makeHome();
  const call = { type: "toolCall", id: "call_1|fc_1", name: "read", arguments: { path: "a" } };
  const { session, texts } = await goOn(
    home,
    jsonl([
      header(home.cwd, { version: undefined, provider: "mock", modelId: "mock-2", thinkingLevel: "low" }),
      user("old"),
      reply("older"),
      user("kept"),
      reply([call], { stopReason: "toolUse" }),
      { type: "message", message: { role: "toolResult", toolCallId: "call_1|fc_1", output: "contents" } },
      { type: "message", message: { role: "hookMessage", customType: "hook", content: "hooked", display: true } },
      { type: "message", message: { role: "bashExecution", command: "ls", output: "a", exitCode: null } },
      { type: "compaction", summary: "summed up", firstKeptEntryIndex: 3, tokensBefore: 5 },
    ]),
  );
  expect(texts.join("\n")).toMatch(/summed up.*kept.*contents.*hooked.*Ran `ls`.*next/s);
  expect(texts).not.toContain("older");
  expect([session.model?.id, session.thinkingLevel]).toEqual(["mock-2", "low"]);
  expect(session.messages[2]).toMatchObject({ content: [{ id: "call_1", itemId: "fc_1" }] });
});

test("a damaged line costs only itself, also in a file with a BOM and CRLF", async () => {
  const home = await makeHome();
  const [first, second, lost, last] = chain(user("one"), reply("two"), user("three"), user("four"));
  const lines = jsonl([header(home.cwd), first!, second!, JSON.stringify(lost).slice(0, 40), last!, "null"]);
  const { texts } = await goOn(home, `\ufeff${lines.replaceAll("\n", "\r\n")}`);
  expect(texts.join(" ")).toBe("one two four next");
  expect(readSession(join(home.cwd, "pi.jsonl")).warnings.join("\n")).toMatch(/line 4 is damaged.*line 5.*line 6/s);
});

test("--session takes a Pi session to its own folder, masks keys, and can go back to its earlier model", async () => {
  const home = await makeHome();
  const elsewhere = join(home.root, "elsewhere");
  mkdirSync(elsewhere);
  const model = (modelId: string) => ({ type: "model_change", provider: "mock", modelId });
  const entries = chain(model("mock-2"), user(`my key is ${KEY}`), reply("noted"), model("mock-1"));
  const { session, cwd } = await home.agent({
    session: home.write("pi.jsonl", jsonl([header(elsewhere), ...entries])),
  });
  expect([cwd, session.header.cwd]).toEqual([elsewhere, elsewhere]);
  expect(home.read(session.path!)).not.toContain(KEY);
  await session.navigate("e3");
  expect(await session.prompt("again")).toMatchObject({ outcome: "completed" });
  expect(session.model).toMatchObject({ id: "mock-2", contextWindow: 200_000 });
});

test.each([
  ["notes", "just words\n", /is not a session of reprise or Pi: line 1/],
  ["a later version", jsonl([header("/", { version: 4 })]), /version 4\. reprise reads versions 1 to 3/],
])("%s is refused with the cause, and nothing is written", async (_, text, message) => {
  const home = await makeHome();
  const { code, stderr } = await home.run(["--fork", home.write("x.jsonl", text), "-p", "hi"]);
  expect([code, home.logs()]).toEqual([1, []]);
  expect(stderr).toMatch(message);
});

test("whatever the lines hold, ids are unique and each entry comes after its parent", () => {
  const id = fc.constantFrom("a", "b", "c", "d", null, 7);
  const type = fc.constantFrom("message", "compaction", "label", "context_edit", "model_change", "usage", "custom");
  const message = fc.record({
    role: fc.constantFrom("user", "assistant", "toolResult", "custom", "system"),
    content: fc.oneof(fc.string(), fc.jsonValue({ maxDepth: 2 })),
  });
  const line = fc.record({ type, id, parentId: id, targetId: id, message, timestamp: fc.jsonValue({ maxDepth: 0 }) });
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 3 }), fc.array(line), (version, lines) => {
      const fold = new PiSessionFold(piHeaderFrom(JSON.stringify(header("/", { version })))!);
      for (const [index, value] of lines.entries()) fold.read(JSON.stringify(value), index + 2);
      fold.finish();
      const seen = new Set<string | null>([null]);
      for (const entry of fold.entries) {
        expect([seen.has(entry.id), seen.has(entry.parentId)]).toEqual([false, true]);
        seen.add(entry.id);
      }
    }),
    { seed: 3, numRuns: 300 },
  );
});

test("an edit of a reply keeps its calls, and so their results", async () => {
  const home = await makeHome();
  const calling = (path: string) => [{ type: "toolCall", id: "c1", name: "read", arguments: { path } }];
  const entries = chain(
    user("look"),
    reply(calling("first.txt"), { stopReason: "toolUse" }),
    { type: "message", message: { role: "toolResult", toolCallId: "c1", toolName: "read", content: "what it holds" } },
    { type: "context_edit", targetId: "e2", replacement: { content: calling("edited.txt") } },
  );
  await goOn(home, jsonl([header(home.cwd), ...entries]));
  expect(home.server.requests[0]!.raw.toString()).toMatch(/edited\.txt.*what it holds/);
});
