import { describe, expect, test } from "vitest";
import { call, calling } from "../support/helpers.ts";
import type { ScriptedReply } from "../support/model-server.ts";
import { DONE, inOrder, isSummary, makeProject, sdk } from "../support/project.ts";

const NOTES = { text: "## Goal\nGo on." };
const COST = { input: 4, output: 20, cacheRead: 0.2, cacheWrite: 5 };
const textOf = (name: string, lines = 1200) =>
  Array.from({ length: lines }, (_, n) => `${name} line ${n} of many`).join("\n");
const read = (path: string, more = {}) => calling(call("read", { path, ...more }));
const smallTurns = (count: number) =>
  Array.from({ length: count }, (_, n) => read("small", { offset: n + 1, limit: 1 }));
const addressIn = (text: string) => /read (log:[^\s\]]+)/.exec(text)![1]!;

async function ran(replies: ScriptedReply[], { settings = {}, model = {} } = {}) {
  const next = inOrder(...replies);
  const project = await makeProject((request) => (isSummary(request) ? NOTES : next()), {
    api: "anthropic-messages",
    model: { cost: COST, promptCache: { short: 300 }, ...model },
    settings,
  });
  for (const name of ["big", "small", "skills/x/SKILL.md"]) project.write(name, textOf(name));
  const opened = await project.open();
  expect(await opened.session.prompt("Go")).toMatchObject({ outcome: "completed" });
  const ask = async (reply: ScriptedReply) => {
    project.server.script = inOrder(reply);
    await opened.session.prompt("Again");
    return project.results().at(-1);
  };
  return { project, ...opened, ask };
}

describe("old bulk", () => {
  test("stays whole for ten turns, then gives way to a stub, and comes back exactly as it was", async () => {
    const { project, session, ask } = await ran([read("big"), ...smallTurns(14)]);
    const sent = project.server.requests.map(({ messages }) => messages.find(({ role }) => role === "tool")?.text);
    expect(sent.slice(1, 11)).toEqual(Array(10).fill(textOf("big")));
    expect(sent.at(-1)).toMatch(/^\[Shelved: 1200 lines/);
    expect(sdk.messageText(session.messages[2]!)).toBe(textOf("big"));
    project.write("big", "changed since");
    expect(await ask(read(addressIn(sent.at(-1)!)))).toBe(textOf("big"));
  });

  test.each([true, false])(
    "takes the reasoning after it along only if that is bound to it: %s",
    async (bindsReasoning) => {
      const thoughtful = smallTurns(30).map((reply) => ({ ...reply, thinking: "Hm." }));
      const { project } = await ran([read("big"), ...thoughtful], { model: { compat: { bindsReasoning } } });
      const first = project.server.requests.find(({ raw }) => raw.includes("[Shelved"));
      expect(first?.raw.includes("Hm.")).toBe(!bindsReasoning);
    },
  );

  test("in a call's arguments comes back after a compaction, and its stub cannot be written to a file", async () => {
    const write = (content: string) => calling(call("write", { path: "made", content }));
    const { project, session, ask } = await ran([write(textOf("made")), ...smallTurns(14)]);
    const stub = project.server.requests.at(-1)!.body.messages[1].content[0].input.content;
    expect(await ask(write(stub))).toMatch(/did not run/);
    expect(project.read("made")).toBe(textOf("made"));
    project.server.script = () => NOTES;
    await session.compact();
    expect(await ask(read(addressIn(stub)))).toBe(textOf("made"));
    expect(await ask(read("log:"))).toMatch(/^log:\S+ result of write made$/m);
  });

  test("has a cache marker before it, in the request that shelves it and in the one before", async () => {
    const { project } = await ran([read("small", { limit: 1 }), read("big"), ...smallTurns(14)]);
    const shelving = project.server.requests.findIndex(({ raw }) => raw.includes("[Shelved"));
    for (const { body } of project.server.requests.slice(shelving - 1, shelving + 1))
      expect(body.messages[2].content.at(-1).cache_control).toBeDefined();
  });

  test.each([
    ["with shelving off", "big", { shelving: false }],
    ["without a tool that could read it again", "big", { defaultTools: ["bash"] }],
    ["when it is a skill", "skills/x/SKILL.md", {}],
  ])("stays %s", async (_when, path, settings) => {
    const first = "defaultTools" in settings ? calling(call("bash", { command: "head -c 12000 big" })) : read(path);
    const { project } = await ran([first, ...smallTurns(14)], { settings });
    expect(project.results()[0]).toContain(`${path} line 400 `);
  });

  test("is sent whole again once the model has lost the tool that reads it", async () => {
    const { project, session, ask } = await ran([read("big"), ...smallTurns(14)]);
    session.setActiveTools(["bash"]);
    await ask(DONE);
    expect(project.results()[0]).toBe(textOf("big"));
  });

  test("waits while writing the rest again would cost more than carrying it", async () => {
    const talk = smallTurns(12).map((turn) => ({ ...turn, text: textOf("talk", 400) }));
    const { project } = await ran([read("big"), ...talk]);
    expect(project.results()[0]).toBe(textOf("big"));
  });
});

describe("with a small window", () => {
  const model = { contextWindow: 20_000, maxTokens: 1000 };

  test("results that the model has not seen are shortened, and it can go on from where they end", async () => {
    const many = Array.from({ length: 8 }, (_, n) => call("read", { path: "big", offset: n + 1 }));
    const { project, ask } = await ran([calling(...many)], { model });
    expect(project.server.requests.filter(isSummary)).toEqual([]);
    const [shown, note] = project.results()[0]!.split("\n\n");
    expect(await ask(calling(call("write", { path: "big", content: "" })))).toMatch(/have not seen/);
    const offset = Number(/offset=(\d+)/.exec(note!)![1]);
    expect(`${shown}\n${await ask(read(addressIn(note!), { offset, limit: 1 }))}`).toContain(textOf("big", offset));
  });

  test("a result of one long line is shortened too, and can be read on from that character", async () => {
    const { session, ask } = await ran([DONE], { model });
    const whole = textOf("data", 5000).replaceAll("\n", ",");
    const execute = async () => sdk.textResult(whole);
    session.tools.add({ name: "data", description: "", parameters: { type: "object" }, execute });
    const [shown, note] = (await ask(calling(call("data", {}))))!.split("\n\n");
    const [next] = (await ask(read(addressIn(note!))))!.split("\n\n");
    expect(next!.length).toBeGreaterThan(1000);
    expect(whole.startsWith(shown! + next!)).toBe(true);
  });

  test("the request in hand, a skill and a running job outlive two compactions word for word", async () => {
    const job = calling(call("bash", { command: "sleep 60", background: true }));
    const reads = Array.from({ length: 16 }, (_, n) => read("big", { offset: n + 1 }));
    const { project } = await ran([read("skills/x/SKILL.md", { limit: 40 }), job, ...reads, DONE], { model });
    expect(project.server.requests.filter(isSummary).length).toBeGreaterThan(1);
    for (const part of ["<request>\nGo\n</request>", textOf("skills/x/SKILL.md", 40), "job-1: sleep 60"])
      expect(project.texts()[0]).toContain(part);
  });
});

test("arguments that alone overflow the window give way to a stub, and the run goes on", async () => {
  const tooLong = { status: 400, message: "prompt is too long: 30000 tokens > 16000 maximum" };
  const write = calling(call("write", { path: "made", content: textOf("made", 3000) }));
  const { project } = await ran([write, tooLong], { model: { contextWindow: 16_000 } });
  expect(project.read("made")).toBe(textOf("made", 3000));
  expect(project.server.requests.at(-1)!.raw.toString()).not.toContain("made line 2999");
});
