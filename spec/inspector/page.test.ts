import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, expect, test } from "vitest";
import { saveInspector } from "../../cli/inspector/save.ts";
import { textResult } from "../../events/content.ts";
import type { LogRecord } from "../../events/records.ts";
import { duration } from "../../projections/inspect/words.ts";
import { button, open, page, panel, position, press, region, serve, shows, violations } from "./browser.ts";
import { recordStory } from "./story.ts";
import { agentWith, recordsIn, scratch } from "./support.ts";

let story: { path: string; agentDir: string; records: LogRecord[] };

beforeAll(async () => {
  const { path, agentDir } = await recordStory();
  story = { path, agentDir, records: recordsIn(path) };
});

const seqOf = (type: string) =>
  story.records.find(({ event, facts = [] }) => [event, ...facts].some((happening) => happening.type === type))!.seq;
const lit = (selector: string, key: string) =>
  page.locator(`.canvas ${selector}`).evaluateAll((all, key) => all.map((one) => one.dataset[key]), key);

test("a jump to the retry lights the chart and tells why it was taken", async () => {
  await serve(story.path, "#1");
  await page.keyboard.press("r");
  expect(await position()).toBe(seqOf("retry.scheduled"));
  expect(await lit(".state.active", "state")).toEqual(["trace.backingOff"]);
  expect((await lit(".arrow.taken", "edges")).join()).toContain("[mayRetry]");
  expect(await page.locator('[data-state="trace.turning"] .visits').textContent()).toBe("2");
  expect(await page.locator(".held").allTextContents()).toContain("mayRetry");
  expect(await region("Effects")).toContain("wait");
  expect(await region("Context")).toContain("retries 0 → 1");
  expect(await page.getByRole("alert").count()).toBe(0);

  await page.getByRole("button", { name: "Fork from here" }).click();
  expect(await page.locator(".command code").textContent()).toBe(
    `reprise --fork ${story.path} --at ${await position()}`,
  );
  await page.waitForURL(`**/#${await position()}`);
});

test("keys, the slider, a state, the waterfall and search all travel in time", async () => {
  await serve(story.path);
  expect(await position()).toBe(story.records.length);
  await page.keyboard.press("Shift+ArrowLeft");
  await page.keyboard.press("ArrowRight");
  expect(await position()).toBe(story.records.length - 9);
  await page.keyboard.press("Shift+C");
  expect(await position()).toBe(seqOf("summary.started"));

  await page.getByRole("slider").fill("0");
  await page.getByRole("tab", { name: /^tool/ }).click();
  await page.locator('[data-state="tool.checking.asking"]').click();
  expect(await position()).toBe(seqOf("tool.asked"));

  await page.locator(".span", { hasText: "retry 1 of" }).click();
  expect(await position()).toBe(seqOf("retry.scheduled"));

  await page.keyboard.press("/");
  await page.keyboard.type("WHOLE cents.");
  await page.keyboard.press("Enter");
  expect(await page.locator(".record").count()).toBe(1);
  expect(await panel()).toContain("Round each line to whole cents.");
});

test("the conversation and the tree are as they then stood", async () => {
  await serve(story.path, `#${seqOf("tree.moved") - 1}/conversation`);
  expect(await panel()).toContain("rounded to a whole cent");
  await page.keyboard.press("b");
  expect(await panel()).not.toContain("rounded to a whole cent");
  await page.keyboard.press("End");
  expect(await panel()).toMatch(/^compaction.*Make the basket's tests pass/s);
  await page.keyboard.press("4");
  expect(await page.locator(".node.forks.left").innerText()).toContain("Round each line");
  expect(await page.locator(".node.forks.on-path").innerText()).toContain("Does anything else");
});

test("a request shows its parts, and where and why the cached prefix broke", async () => {
  await serve(story.path, `#${seqOf("retry.scheduled")}/request`);
  expect(await panel()).toMatch(/digest matches.*The prefix is intact\. It adds 5 messages/s);
  await page.keyboard.press("x");
  expect(await panel()).toContain(`moved to another point of its tree, by undo (#${seqOf("tree.moved")})`);
  await page.keyboard.press("x");
  expect(await panel()).toMatch(/breaks at message 1\.\s+A compaction/);
  await page.locator(".part.added button").first().click();
  expect(await panel()).toContain("This summary stands for the earlier part");
});

test("it follows a running session, nests calls, and links to a subagent", async () => {
  let release = () => {};
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  const delegate = {
    name: "delegate",
    description: "Hands a task on.",
    parameters: { type: "object", properties: {} },
    async execute(_args, { callTool }) {
      await callTool("read", { path: "basket.js" });
      await released;
      return textResult("Handed on.", { results: [{ sessionPath: story.path }] });
    },
  };
  const { session } = await agentWith([{ text: "Hello." }, { calls: [{ name: "delegate" }] }, { text: "All over." }], {
    customTools: [delegate],
  });
  await session.prompt("hello");
  await serve(session.path!, "#/record");
  const run = session.prompt("delegate");
  await page.locator(".span", { hasText: "read basket.js" }).waitFor();
  expect((await page.locator(".rows .what b").allTextContents()).slice(-3)).toEqual(["turn:2", "delegate", "read"]);
  release();
  await run;
  await expect.poll(position, { timeout: 30_000 }).toBe(session.state.seq);

  await page.keyboard.press("2");
  const [child] = await Promise.all([page.context().waitForEvent("page"), page.locator(".subagent").click()]);
  expect(await child.locator("h1").textContent()).toBe("A test fails. Find out why, and fix it.");
  await child.getByText("The last run ended: completed").waitFor();
});

test("a long session opens at its end, and lays out only the rows in sight", async () => {
  const turns = Array.from({ length: 60 }, (_, nth) => ({ calls: [{ name: "read", args: { path: `file-${nth}` } }] }));
  const { session } = await agentWith([...turns, { text: "None of them exists." }]);
  await session.prompt("look");
  await serve(session.path!);
  expect(await position()).toBe(session.state.seq);
  expect(await page.locator(".record").count()).toBeLessThan(30);
  await page.keyboard.press("[");
  expect(await panel()).toMatch(/Request 61.*digest matches.*The prefix is intact/s);

  // The axis is that of the first row in sight, whichever record is selected.
  const scrollTo = (top: number) =>
    page.locator(".waterfall .scroller").evaluate((list, top) => list.scrollTo(0, top), top);
  const axis = () => page.locator(".pane-head .axis span").last().textContent();
  const starts = recordsIn(session.path!).filter(({ facts }) => facts?.some(({ type }) => type === "turn.started"));
  await scrollTo(0);
  await expect
    .poll(axis)
    .toBe(duration(starts[12].at - recordsIn(session.path!).find(({ event }) => event.type === "message.queued")!.at));
  await scrollTo(26 * 24);
  await expect.poll(axis).toBe(duration(starts[24].at - starts[12].at));
  expect(await page.locator(".span.scale").first().innerText()).toContain(await axis());
});

test("Back returns to the place before each jump, and skips single steps", async () => {
  await serve(story.path);
  await press("r", "ArrowRight", "ArrowRight", "c", "3");
  const places = [];
  for (let nth = 0; nth < 3; nth++) {
    await page.goBack();
    places.push([await position(), await page.getByRole("tabpanel").getAttribute("aria-label")]);
  }
  expect(places).toEqual([
    [seqOf("summary.started"), "Record"],
    [seqOf("retry.scheduled") + 2, "Record"],
    [story.records.length, "Overview"],
  ]);
});

test("the keyboard reaches states, edges and rows, scrolls a panel, and leaves a list with one Tab", async () => {
  await serve(story.path, `#${seqOf("retry.scheduled")}`);
  const focused = () => page.evaluate(() => document.activeElement!.getAttribute("aria-label"));
  await page.locator(".canvas").focus();
  await press("ArrowDown");
  expect(await focused()).toBe("trace.backingOff");
  await press("ArrowDown");
  expect(await focused()).toBe("trace.backingOff on timer.elapsed");
  await press("Enter");
  expect(await position()).toBe(seqOf("timer.elapsed"));

  await page.locator(".waterfall .scroller").focus();
  await press("ArrowUp", "ArrowUp", "Enter");
  expect(await position()).toBeLessThan(seqOf("timer.elapsed"));

  await press("/");
  await page.keyboard.type("overloaded");
  await press("Enter", "n");
  expect(await page.getByRole("searchbox").inputValue()).toBe("overloaded");
  expect(await focused()).toBe("Records");
  await press("Shift+Tab", "Shift+Tab");
  expect(await focused()).toBe("Runs, turns and calls");

  await page.setViewportSize({ width: 1280, height: 500 });
  await press("Home", "r");
  const scrolled = () => page.getByRole("tabpanel").evaluate((element) => element.scrollTop);
  await page.getByRole("tabpanel").press("ArrowDown");
  await expect.poll(scrolled).toBe(40);
  expect(await position()).toBe(seqOf("retry.scheduled"));
  await press("ArrowLeft");
  expect(await scrolled()).toBe(0);
});

test("the tree forks, folds a branch, and goes to its sibling", async () => {
  await serve(story.path, "#/tree");
  const selected = () => page.locator(".node[aria-selected=true]").innerText();
  await button("Next sibling").click();
  expect(await selected()).toContain("Round each line");
  await button("Fold branch").click();
  expect(await panel()).not.toContain("rounded to a whole cent");
  await button("Unfold branch").click();
  await shows("rounded to a whole cent");
  await button("Fork from here").click();
  expect(await panel()).toContain(`--at ${await position()}`);
});

test.each([
  ["light", 1280],
  ["dark", 390],
] as const)("in %s at %d px, every view is accessible and nothing is clipped", async (colorScheme, width) => {
  await serve(story.path, `#${seqOf("tool.asked")}`, story);
  await page.emulateMedia({ colorScheme });
  await page.setViewportSize({ width, height: 800 });
  for (const key of "1234ofd") {
    await press(key);
    expect(await violations(), key).toEqual([]);
    const clipped = await page
      .locator("html, .tabs, .figures span, .span > :is(.time, .wait), .chart-tabs b")
      .evaluateAll((all) =>
        all.filter((one) => one.scrollWidth > one.clientWidth + 1).map((one) => one.textContent!.slice(0, 40)),
      );
    expect(clipped, key).toEqual([]);
  }
});

test("a saved page asks for nothing, and session text stays text", async () => {
  const markup = '</script><img src=x onerror="document.title=1"><b id=bold>';
  const { session } = await agentWith([
    { text: markup, calls: [{ name: "read", args: { path: markup } }] },
    { text: "ok" },
  ]);
  await session.prompt(markup);
  const file = join(scratch(), "page.html");
  await saveInspector(session.path!, file, { agentDir: scratch(), cwd: scratch() });
  await open(pathToFileURL(file).href);
  for (const tab of "1234ofd") {
    await page.keyboard.press(tab);
    expect(await page.locator("img, #bold").count()).toBe(0);
  }
  expect(await page.locator("h1").textContent()).toBe(markup);
  expect(await page.evaluate(() => performance.getEntriesByType("resource").length)).toBe(0);
});

test("a damaged log opens, says where, and is right again from the next run on", async () => {
  const lines = readFileSync(story.path, "utf8").split("\n");
  const lost = seqOf("tool.finished");
  lines[lost] = lines[lost].slice(0, 40);
  const path = join(scratch(), "damaged.jsonl");
  writeFileSync(path, `${lines.join("\n")}{"seq":`);
  await serve(path, `#${seqOf("summary.started")}`);
  const alert = await page.getByRole("alert").innerText();
  expect(alert).toContain(`Line ${lost + 1} is damaged`);
  expect(alert).toContain("The replay diverges at record");
  expect(await region("Effects")).toContain("planSummary");
  await page
    .getByRole("button", { name: /diverges.*in the moves/ })
    .first()
    .click();
  expect(await panel()).toContain("The replay diverges here");
});
