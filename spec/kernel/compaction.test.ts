import { describe, expect, test } from "vitest";
import { call, calling, gate } from "../support/helpers.ts";
import type { ScriptedReply, SeenRequest } from "../support/model-server.ts";
import { DONE, entryOf, inOrder, isSummary, makeProject, sdk, tool } from "../support/project.ts";

const WINDOW = 12_000;
const NOTES = { text: "Goal: the notes." };
const TOO_LONG = { status: 400, message: "This model's maximum context length is 12000 tokens." };
const words = (tokens: number, word = "word") => `${word} `.repeat((tokens * 4) / (word.length + 1));
type Replier = (request: SeenRequest) => ScriptedReply | Promise<ScriptedReply>;

/** A model with a small window, which it enforces. */
async function smallWindow(reply: Replier = () => DONE, summarize: Replier = () => NOTES, settings = {}) {
  const refused: SeenRequest[] = [];
  const project = await makeProject(
    (request) => {
      if (request.raw.length / 4 <= WINDOW) return (isSummary(request) ? summarize : reply)(request);
      refused.push(request);
      return TOO_LONG;
    },
    { model: { contextWindow: WINDOW, maxTokens: 1000 }, settings },
  );
  const summaries = () => project.server.requests.filter(isSummary).map(({ messages }) => messages.at(-1)!.text);
  return { ...project, refused, summaries };
}

async function afterThreePrompts(summarize?: Replier) {
  const project = await smallWindow(undefined, summarize);
  const opened = await project.open();
  for (const word of ["one", "two", "three"]) await opened.session.prompt(words(500, word));
  return { project, ...opened };
}

test("a summary is asked for again with the cap that the balance can afford", async () => {
  const capOf = ({ body }: SeenRequest) => body.max_tokens ?? body.max_completion_tokens;
  const poor = { status: 402, message: "You requested up to 8000 tokens, but can only afford 3000." };
  const project = await makeProject((request) => (isSummary(request) ? (capOf(request) > 3000 ? poor : NOTES) : DONE), {
    model: { maxTokens: 8000 },
    settings: { compaction: { keepRecentTokens: 100 } },
  });
  const { session } = await project.open();
  for (const word of ["one", "two"]) await session.prompt(words(500, word));
  expect(await session.compact()).toMatchObject({ summary: expect.stringContaining(NOTES.text) });
  expect(project.server.requests.filter(isSummary).map(capOf)).toEqual([8000, 2700]);
});

describe("compaction by itself", () => {
  test("keeps a tool loop inside the window, updates its summary and remembers every file", async () => {
    const names = Array.from({ length: 12 }, (_, index) => `file${index}`);
    const write = calling(call("write", { path: "made", content: "x" }));
    const project = await smallWindow(inOrder(write, ...names.map((path) => calling(call("read", { path })))));
    for (const name of names) project.write(name, `${words(20, name)}\n`.repeat(100));
    expect(await (await project.open()).session.prompt("Go")).toMatchObject({ outcome: "completed" });
    const [first, ...later] = project.summaries();
    expect(first!.match(/^## .*/gm)!.join(" ")).toBe(
      "## Goal ## Constraints & Preferences ## Progress ## Key Decisions ## Next Steps ## Critical Context",
    );
    expect(later.at(-1)).toContain(NOTES.text);
    expect(
      project
        .texts()
        .join()
        .match(/the notes\./g),
    ).toHaveLength(1);
    expect(project.texts()[0]).toMatch(/<read-files>\nfile0\nfile1\n.*<modified-files>\nmade\n/s);
    expect(project.refused).toEqual([]);
  });

  test("comes before the request that one huge result would overflow", async () => {
    const project = await smallWindow(inOrder(calling(call("dump"))));
    const { session } = await project.open({ customTools: [tool("dump", () => words(3 * WINDOW))] });
    expect(await session.prompt("Go")).toMatchObject({ outcome: "completed" });
    expect(project.refused).toEqual([]);
  });

  test("counts the prompt that is about to enter, and keeps it word for word", async () => {
    const project = await smallWindow();
    const { session } = await project.open();
    for (const word of ["old", "new"]) await session.prompt(words(6000, word));
    expect(project.texts().at(-1)).toBe(words(6000, "new"));
    expect(project.refused).toEqual([]);
  });

  test("estimates the size where usage is zero, without what the model never sees", async () => {
    const project = await smallWindow(() => ({ ...DONE, usage: { input: 0, output: 0 } }));
    const { session } = await project.open();
    await session.prompt("Hello");
    await session.bash("yes hidden-output | head -c 45000 | tr '\\n' ' '", { excludeFromContext: true });
    await session.prompt("Still small");
    expect([project.summaries(), project.texts()]).toEqual([[], ["Hello", "Done.", "Still small"]]);
    for (let count = 0; count < 6; count++) await session.prompt(words(2500));
    expect(project.summaries().join()).toMatch(/Still small/);
    expect(project.summaries().join()).not.toContain("hidden-output");
    expect(project.refused).toEqual([]);
  });

  test("follows a finished reply that overfills the window, and nothing is then left to resume", async () => {
    const project = await smallWindow(() => ({ text: "Full.", usage: { input: WINDOW + 1 } }));
    const { session, told } = await project.open();
    expect(await session.prompt("Go")).toMatchObject({ outcome: "completed" });
    expect(told("compaction_end")).toMatchObject([{ reason: "threshold", willRetry: false }]);
    expect([project.server.requests.length, session.canResume]).toEqual([2, false]);
  });

  test("after the run does not take the reply out of the run's result", async () => {
    const project = await smallWindow(() => ({ text: "The answer.", usage: { input: WINDOW + 1 } }));
    expect((await (await project.open()).session.prompt("Go")).text).toBe("The answer.");
  });

  test("can be switched off", async () => {
    const project = await smallWindow(undefined, undefined, { compaction: { enabled: false } });
    const { session } = await project.open();
    await session.prompt(words(7000));
    expect([(await session.prompt(words(7000))).outcome, project.summaries()]).toEqual(["failed", []]);
  });
});

describe("a provider's overflow", () => {
  test.each([TOO_LONG, { status: 413 }])("of status $status compacts and retries, once", async (overflow) => {
    const project = await smallWindow(inOrder(DONE, overflow, DONE, overflow, overflow));
    const { session, told } = await project.open();
    await session.prompt("First");
    expect(await session.prompt("Second")).toMatchObject({ outcome: "completed" });
    expect(project.texts()).toEqual([expect.stringContaining(NOTES.text), "Second"]);
    expect(await session.prompt("Third")).toMatchObject({ outcome: "failed" });
    expect(told("compaction_start")).toMatchObject([{ reason: "overflow" }, { reason: "overflow" }]);
  });

  test.each([[[]], [["Hello"]]])(
    "from a prompt larger than the window does not ruin later ones, after %j",
    async (earlier) => {
      const project = await smallWindow();
      const { session } = await project.open();
      for (const prompt of earlier) await session.prompt(prompt);
      expect(await session.prompt(words(2 * WINDOW))).toMatchObject({ outcome: "failed" });
      expect(await session.prompt("Sorry, just say hello")).toMatchObject({ outcome: "completed" });
    },
  );
});

describe("compaction on demand", () => {
  test("takes a history of several windows in pieces, each with the instructions, and a fork keeps the cut", async () => {
    const project = await smallWindow();
    const { agent, session } = await project.open({ settings: { compaction: { enabled: false } } });
    for (const word of ["aaa", "bbb", "ccc", "ddd", "eee"]) {
      const message = {
        role: "custom" as const,
        customType: "x",
        content: words(6000, word),
        display: true,
        timestamp: 1,
      };
      await session.send([message], "aside");
      if (word === "aaa") await session.prompt("Go");
    }
    project.server.script = inOrder();
    await session.prompt("Last");
    project.server.script = (request) =>
      request.raw.length / 4 > WINDOW ? TOO_LONG : isSummary(request) ? NOTES : DONE;
    await session.compact("keep the ids");
    expect(project.summaries().length).toBeGreaterThan(2);
    expect(project.summaries().filter((text) => !text.includes("keep the ids"))).toEqual([]);
    expect(project.summaries().join()).toMatch(/aaa.*bbb.*ccc.*ddd.*eee/s);
    await agent.clone();
    await agent.session.prompt("In the copy");
    expect(project.texts()).toEqual([expect.stringContaining(NOTES.text), "Last", "Done.", "In the copy"]);
  });

  test.each([
    ["empty", { text: " " }, /empty/],
    ["cut", { text: "Half", length: true }, /cut off/],
    ["a tool call", { text: "I will look.", calls: [call("ls")] }, /instead of writing a summary/],
    ["refused", { status: 503, message: "Try later" }, /Try later/],
  ])("replaces nothing with a summary that is %s", async (_what, reply, reason) => {
    const { project, session, told } = await afterThreePrompts(() => reply);
    const before = session.messages;
    await expect(session.compact()).rejects.toThrow(reason);
    expect(session.messages).toEqual(before);
    expect(told("compaction_end")[0].errorMessage).toMatch(reason);
    expect(project.summaries()).toHaveLength("status" in reply ? 9 : 1);
    expect(project.read(project.log())).toMatch(reason);
  });

  test("refuses a second one and a move, and holds a prompt until it is done", async () => {
    const { open, opened } = gate();
    const { project, session } = await afterThreePrompts(() => opened.then(() => NOTES));
    const compacted = session.compact();
    await project.server.request(3);
    await expect(session.compact()).rejects.toThrow("busy");
    await expect(session.navigate(null)).rejects.toThrow("busy");
    const run = session.prompt("Meanwhile", { onAccepted: open });
    expect([(await compacted).summary, (await run).outcome]).toEqual([NOTES.text, "completed"]);
    expect(project.texts()[0]).toContain(NOTES.text);
  });

  test("is cancelled by an abort", async () => {
    const { project, session, told } = await afterThreePrompts(() => ({ hangAfter: 0 }));
    const cancelled = expect(session.compact()).rejects.toThrow("cancelled");
    await project.server.request(3);
    await Promise.all([session.abort(), cancelled]);
    expect([told("compaction_end")[0].aborted, session.messages.length]).toEqual([true, 6]);
  });

  test("may be written by a hook, and deletes nothing", async () => {
    const { project, session } = await afterThreePrompts();
    session.addHooks({ name: "test", beforeCompaction: () => ({ summary: "My own." }) });
    expect(await session.compact()).toMatchObject({ summary: "My own." });
    await session.navigate(entryOf(session, words(500, "two")));
    expect([project.summaries(), session.messages.map(sdk.messageText)]).toEqual([[], [words(500, "one"), "Done."]]);
  });
});
