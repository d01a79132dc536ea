// The page's figures and labels, against the log that they come from.
import { execFileSync } from "node:child_process";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { saveInspector } from "../../cli/inspector/save.ts";
import { dollars } from "../../events/common/wording.ts";
import { textResult } from "../../events/content.ts";
import type { LogRecord } from "../../events/records.ts";
import { duration } from "../../projections/inspect/words.ts";
import { SECRET_MASK } from "../../tools/secrets.ts";
import { bash, call, calling, until } from "../support/helpers.ts";
import type { ScriptedReply } from "../support/model-server.ts";
import { button, open, page, panel, position, press, region, serve, shows, violations } from "./browser.ts";
import { recordStory } from "./story.ts";
import { agentWith, project, recordsIn, scratch } from "./support.ts";

const OK = { text: "ok" };
const read = (path: string) => call("read", { path });
const row = (text: string) => page.locator(".rows .span", { hasText: text });
const find = (records: LogRecord[], type: string, actor?: string) =>
  records.find(({ event, facts = [] }) =>
    [event, ...facts].some((one) => one.type === type && (!actor || ("actor" in one && one.actor === actor))),
  )!;

test.each(["anthropic-messages", "openai-completions"])("the overview of %s adds up, and leads on", async (api) => {
  const { path, session } = await recordStory({ api });
  const records = recordsIn(path);
  await serve(path);
  const text = await panel();
  expect(text).toContain("The last run ended: completed");
  expect(text).toContain(`${dollars(session.state.totals.usage.cost.total)}\ncost`);
  expect(await region("Time")).toMatch(/Tools.*The model|The model.*Tools/s);
  expect(await region("Money")).toMatch(/Output\s+\$/);
  const slowest = [...(await region("Slowest calls")).matchAll(/^([\d.]+) ?(ms|s)$/gm)].map(
    ([, amount, unit]) => Number(amount) * (unit === "s" ? 1000 : 1),
  );
  expect([slowest.length, slowest]).toEqual([5, slowest.toSorted((a, b) => b - a)]);
  expect(await region("Repeated calls")).toMatch(/node --test\S* \S+\s+2 times/);
  expect(await region("Turn by turn")).toMatch(/Compaction \$0\.\d+/);
  expect(await page.locator(".plot.tokens a").count()).toBe(8);
  expect(await page.locator(".finding:not([href])").count()).toBe(0);

  await page.getByRole("region", { name: "Errors" }).getByText("node --test").click();
  expect(await panel()).toContain("tool:1.0");
  await page.goBack();
  await page.locator(".flags a", { hasText: "Compaction" }).click();
  expect(await position()).toBe(find(records, "summary.ended").seq);
});

test("a call's time leaves its wait out, and each call of a batch leads to its own records", async () => {
  const { session } = await agentWith([calling(bash("sleep 0.3"), read("secret.txt"), read("basket.js")), OK], {
    settings: { permissions: { deny: ["read(secret.txt)"] } },
  });
  await session.prompt("go");
  const records = recordsIn(session.path!);
  const at = (type: string) => find(records, type, "tool:1.2").at;
  await serve(session.path!, "#1");
  expect(await row("basket.js").locator(".time, .wait").allTextContents()).toEqual([
    duration(at("tool.finished") - at("tool.launched")),
    duration(at("tool.launched") - find(records, "reply.kept").at),
  ]);
  expect(await row("secret.txt").innerText()).toMatch(/read denied secret\.txt/);
  await row("secret.txt").click();
  expect(await panel()).toMatch(/tool\.prepared\s+tool:1\.1/);

  await press("End", "2");
  await page.locator(".message", { hasText: "read error" }).getByRole("link").click();
  expect(await panel()).toMatch(/tool\.judged\s+tool:1\.1/);
  await press("4");
  for (const result of await page.locator(".node:is(.role-toolResult, .role-failed)").all()) {
    await result.click();
    expect(await result.getAttribute("aria-selected")).toBe("true");
  }
});

test("a killed session says so, and its command took at least what the log shows", async () => {
  const { session } = await agentWith([calling(bash("sleep 60")), OK]);
  const run = session.prompt("go");
  await until(() => session.state.activity.calls[0]?.stage === "launched");
  await serve(session.path!);
  await shows(/Following.*The last run is running/s);

  // All that a killed process leaves is its log.
  const left = join(scratch(), "killed.jsonl");
  copyFileSync(session.path!, left);
  await Promise.all([session.abort(), run]);
  await serve(left);
  await shows(/Interrupted.*The last run ended: interrupted/s);
  await press("2");
  expect(await panel()).toMatch(/sleep 60\s+interrupted/);
  await agentWith([OK], { session: left });
  await shows("Following");
  expect(await row("sleep 60").innerText()).toMatch(/interrupted sleep 60\s+≥ \d/);
});

test("what hooks changed is shown as it ran, and h finds each change", async () => {
  const { session } = await agentWith([calling(bash("echo asked")), OK]);
  session.inputs.handlers.add({ name: "polite", onInput: async ({ text }) => ({ text: `${text}, please` }) });
  session.addHooks({ name: "swap", beforeToolCall: () => ({ args: { command: "echo ran" } }) });
  session.addHooks({ name: "broken", afterToolCall: () => Promise.reject(new Error("oops")) });
  session.addHooks({ name: "trim", afterToolCall: () => textResult("trimmed") });
  await session.prompt("go");
  await serve(session.path!, "#1");
  expect(await row("echo").innerText()).toContain("bash rewritten echo ran");
  for (const change of [/message\.queued.*polite/s, /swap set args/, /broken failed.*trimmed/s]) {
    await press("h");
    expect(await panel()).toMatch(change);
  }
  await press("2");
  expect(await panel()).toContain("swap changed echo asked to echo ran");
});

test("a command of the user's and a job that fail look like failures", async () => {
  const { session } = await agentWith(({ index }) => (index ? OK : calling(bash("exit 4", { background: true }))));
  await session.prompt("go");
  await until(() => !Object.keys(session.state.activity.jobs).length);
  await session.bash("exit 3");
  await session.bash("true");
  await serve(session.path!);
  expect(await region("Errors")).toMatch(/! exit 3 exit 3.*job-1 exit 4/s);
  await press("2");
  expect(await page.locator(".message.bad").last().innerText()).toContain("user's command: exit 3");
});

test("a broken cache names all its causes, and record 1 has no request", async () => {
  const { session } = await agentWith([OK, OK]);
  await session.prompt("one");
  session.setModel({ ...session.model!, id: "scripted-2" });
  session.setActiveTools(["read"]);
  await session.prompt("two");
  await serve(session.path!, "#1/request");
  expect(await panel()).toContain("No request has been made yet");
  await press("x");
  expect(await panel()).toMatch(/The model was changed.*The set of tools changed/s);
});

test("a log of 0.1.0 lights its recorded moves, and is not called divergent", async () => {
  const path = join(import.meta.dirname, "../fixtures/every-event.format-1.jsonl");
  const records = recordsIn(path);
  await serve(path);
  expect(await region("Errors")).not.toContain("None");
  expect(await page.getByRole("alert").count()).toBe(0);
  await press("Home", "r");
  expect(await panel()).toContain("its moves were not compared");
  expect(await page.locator('.state.active[data-state$=".backingOff"]').count()).toBe(1);
  expect(await page.locator(".arrow.taken").count()).toBeGreaterThan(0);
  await page.goto(`${page.url().split("#")[0]}#${find(records, "request.built", "summary:1").seq}/request`);
  await shows("This request is unchecked");
});

test("the page pauses its session before a state or a tool, steps, and goes on", async () => {
  const { session, server } = await agentWith([OK, calling(bash("echo ran")), OK], { canAsk: true });
  await session.prompt("hello");
  await serve(session.path!, "", { controlled: () => session });
  for (const name of ["turn.calling", "bash"]) {
    await page.getByLabel("Break on").selectOption(name);
    await shows(`${name} ×`);
  }
  const run = session.prompt("now run it");
  await button("See the request").click();
  await shows(/Paused before turn\.calling.*Request 2.*now run it/s);
  expect(server.requests.length).toBe(1);
  await button("Remove the breakpoint on turn.calling").click();
  await button("Go on").click();
  await shows("Paused before tool.running: bash echo ran");
  expect(await violations()).toEqual([]);
  await button("Step").click();
  await shows(/Paused before (?!tool\.running)/);
  expect([server.requests.length, session.messages.at(-1)!.role]).toEqual([2, "toolResult"]);
  await button("Go on").click();
  expect((await run).outcome).toBe("completed");
  await press("o");
  await shows("Waiting for you");
});

const write = (path: string, content: string) => call("write", { path, content });
const item = (list: string, text: string) =>
  page.getByRole("listbox", { name: list }).getByRole("option", { name: text });

test("files stand as they did at the record, and a line leads to the step that wrote it", async () => {
  const { session, agent } = await agentWith([
    calling(write("notes.txt", "one\ntwo\n")),
    { text: "A third.", calls: [bash("echo three >> notes.txt; rm package.json")] },
    OK,
  ]);
  await session.prompt("count");
  await serve(session.path!, "#/files", { agentDir: agent.agentDir });
  await shows(/notes\.txt\s+created\s+package\.json\s+deleted.*\+three/s);
  await item("Files", "notes.txt").click();
  await item("Lines", "two").click();
  await shows(/write notes\.txt\s+Prompt: count.*\+one\s+\+two/s);
  expect(await position()).toBe(find(recordsIn(session.path!), "file.saved").seq);

  await page.getByRole("tabpanel").getByRole("link", { name: "notes.txt" }).click();
  await item("Lines", "two").waitFor();
  expect(await page.locator(".code").count()).toBe(2);
  await page.getByRole("navigation", { name: "Its timeline" }).getByText("bash echo").click();
  await item("Lines", "three").waitFor();
  expect(await violations()).toEqual([]);
  await page.getByLabel("Unchanged too").check();
  await item("Files", "basket.js").click();
  await shows("export function total");
});

test("a saved page holds changed files only, masked, and none that is ignored or kept from the model", async () => {
  const cwd = project();
  writeFileSync(join(cwd, ".gitignore"), ".env\n");
  const fill = "for f in open.txt vault.txt .env; do echo $f-$((6 * 7)) $(printf %s%s my-held- credential) > $f; done";
  execFileSync("git", ["init", "-q"], { cwd });
  const { session, agent } = await agentWith([calling(bash(fill)), OK], { cwd });
  await session.prompt("go");
  writeFileSync(join(agent.agentDir, "settings.json"), JSON.stringify({ permissions: { deny: ["read(vault.txt)"] } }));
  const file = join(scratch(), "page.html");
  await saveInspector(session.path!, file, { agentDir: agent.agentDir, cwd, secrets: ["my-held-credential"] });
  const packed = /id="versions">([^<]*)/.exec(readFileSync(file, "utf8"))![1];
  const held = Object.values(JSON.parse(gunzipSync(Buffer.from(packed, "base64")).toString()));
  expect(held).toEqual([{ text: `open.txt-42 ${SECRET_MASK}\n` }]);
  await open(`${pathToFileURL(file)}#/files`);
  await shows(/\+open\.txt-42.*vault\.txt created\s+A saved page does not hold this file/s);
  expect(await page.getByRole("region", { name: "Breakpoints" }).count()).toBe(0);
});

test("two branches, and one task on two models, are compared", async () => {
  const story = await recordStory();
  await serve(story.path, "#/compare", story);
  await shows(/Turns\s+7\s+6.*Fixed: `total`.*Does anything else.*Round each line.*\+.*Math\.round\(item\.cents/s);

  const attempt = async (model: string, ...replies: ScriptedReply[]) => {
    const { session } = await agentWith([...replies, OK], { model, sessionDir: scratch(), agentDir });
    await session.prompt("Write a greeting.");
    return session;
  };
  const agentDir = scratch();
  const first = await attempt("mock/scripted-1", calling(write("hi.txt", "hello\n")));
  const second = await attempt("mock/scripted-2", calling(bash("echo hullo > hi.txt")), calling(read("hi.txt")));
  const file = join(scratch(), "page.html");
  const options = { agentDir, cwd: scratch(), other: second.path! };
  await saveInspector(first.path!, file, options);
  for (const opening of [() => serve(first.path!, "", options), () => open(pathToFileURL(file).href)]) {
    await opening();
    await shows(/scripted-1\s+scripted-2\s+Turns\s+2\s+3.*After 1 message.*-hello\s+\+hullo/s);
    expect(await panel()).toContain(
      [first, second].map(({ state }) => dollars(state.totals.usage.cost.total)).join("\t"),
    );
  }
});

test("a shelving is marked on the plot, and named where it breaks the cache", async () => {
  const dump = (nth: number) => calling(bash(`seq ${nth}00000 ${nth}00900`));
  let cached: string[] = [];
  const { session } = await agentWith(({ index, messages }) => {
    const sent = messages.map(({ text }) => text);
    const tokens = (texts: string[]) => Math.round(texts.join("").length / 4);
    const cacheRead = tokens(
      sent.slice(
        0,
        sent.findIndex((text, nth) => text !== cached[nth]),
      ),
    );
    cached = sent;
    return {
      ...(index < 40 ? dump(index + 1) : OK),
      usage: { input: tokens(sent) - cacheRead, cacheRead, output: 20 },
    };
  });
  await session.prompt("count");
  await serve(session.path!);
  await page.locator(".flags a", { hasText: "Shelving $" }).first().click();
  expect(await panel()).toContain("context.shelved");
  await press("x");
  expect(await panel()).toContain("Old results were shelved");
});
