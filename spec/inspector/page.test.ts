import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { type Browser, chromium, type Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, beforeEach, expect, test } from "vitest";
import { saveInspector } from "../../cli/inspector/save.ts";
import { serveInspector } from "../../cli/inspector/server.ts";
import { textResult } from "../../events/content.ts";
import type { LogRecord } from "../../events/records.ts";
import { needs, pathOfProgram } from "../support/needs.ts";
import { recordStory } from "./story.ts";
import { agentWith, cleanUp, later, recordsIn, scratch } from "./support.ts";

const QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];

let browser: Browser;
let story: { path: string; records: LogRecord[] };
let page: Page;
let problems: string[];

beforeAll(async () => {
  const executablePath = pathOfProgram("Chromium");
  if (!executablePath) return;
  const [launched, { path }] = await Promise.all([chromium.launch({ executablePath, args: QUIET }), recordStory()]);
  browser = launched;
  later(() => browser.close());
  story = { path, records: recordsIn(path) };
});
beforeEach(() => needs("Chromium"));
afterEach(async () => {
  if (!page) return;
  await page.context().close();
  expect(problems).toEqual([]);
});
afterAll(cleanUp);

async function open(address: string) {
  problems = [];
  page = await (await browser.newContext({ viewport: { width: 1500, height: 940 } })).newPage();
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => problems.push(message.text()));
  await page.goto(address);
  await page.locator(".app[aria-busy=false]").waitFor();
}

async function serve(path: string, hash = "") {
  const inspector = await serveInspector(path);
  later(inspector.close);
  await open(inspector.url + hash);
}

const seqOf = (type: string) =>
  story.records.find(({ event, facts = [] }) => [event, ...facts].some((happening) => happening.type === type))!.seq;
const position = async () => Number(await page.locator("output b").textContent());
const region = (name: string) => page.getByRole("region", { name, exact: true }).innerText();
const panel = () => page.getByRole("tabpanel").innerText();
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

  await page.locator(".span", { hasText: "retry 1 of 3" }).click();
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
  await serve(session.path!);
  const run = session.prompt("delegate");
  await page.locator(".span", { hasText: "read basket.js" }).waitFor();
  expect((await page.locator(".rows .what b").allTextContents()).slice(-3)).toEqual(["turn:2", "delegate", "read"]);
  release();
  await run;
  await expect.poll(position, { timeout: 30_000 }).toBe(session.state.seq);

  await page.keyboard.press("2");
  const [child] = await Promise.all([page.context().waitForEvent("page"), page.locator(".subagent").click()]);
  expect(await child.locator("h1").textContent()).toBe("A test fails. Find out why, and fix it.");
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
});

test("a saved page asks for nothing, and session text stays text", async () => {
  const markup = '</script><img src=x onerror="document.title=1"><b id=bold>';
  const { session } = await agentWith([
    { text: markup, calls: [{ name: "read", args: { path: markup } }] },
    { text: "ok" },
  ]);
  await session.prompt(markup);
  const file = join(scratch(), "page.html");
  await saveInspector(session.path!, file);
  await open(pathToFileURL(file).href);
  for (const tab of "1234") {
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
