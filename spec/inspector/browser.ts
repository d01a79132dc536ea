// One Chromium for a test file, and a fresh page for each test. A page that logs or throws anything fails its test.
import axe from "axe-core";
import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, beforeEach, expect } from "vitest";
import { type InspectorOptions, serveInspector } from "../../cli/inspector/server.ts";
import { needs, pathOfProgram } from "../support/needs.ts";
import { cleanUp, later, scratch } from "./support.ts";

const QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];

let browser: Browser;
const problems: string[] = [];
export let page: Page;

beforeAll(async () => {
  const executablePath = pathOfProgram("Chromium");
  if (!executablePath) return;
  browser = await chromium.launch({ executablePath, args: QUIET });
  later(() => browser.close());
});
beforeEach(() => needs("Chromium"));
afterEach(async () => {
  for (const context of browser?.contexts() ?? []) await context.close();
  expect(problems.splice(0)).toEqual([]);
});
afterAll(cleanUp);

export async function open(address: string, options: BrowserContextOptions = {}) {
  page = await (await browser.newContext({ viewport: { width: 1500, height: 940 }, ...options })).newPage();
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => problems.push(message.text()));
  await page.goto(address);
  await page.locator(".app[aria-busy=false]").waitFor();
}

export async function serve(path: string, hash = "", options: Partial<InspectorOptions> = {}) {
  const inspector = await serveInspector(path, { agentDir: scratch(), cwd: scratch(), ...options });
  later(inspector.close);
  await open(inspector.url + hash);
}

export async function press(...keys: string[]) {
  for (const key of keys) await page.keyboard.press(key);
}

export const position = async () => Number(await page.locator("output b").textContent());
export const region = (name: string) => page.getByRole("region", { name, exact: true }).innerText();
export const panel = () => page.getByRole("tabpanel").innerText();
export const button = (name: string | RegExp) => page.getByRole("button", { name, exact: true });
export const shows = (text: string | RegExp) =>
  expect.poll(() => page.locator(".app").innerText(), { timeout: 20_000 }).toMatch(text);

/** What axe finds against WCAG 2.2 AA. */
export async function violations() {
  await page.evaluate(axe.source);
  const rules = { runOnly: ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"], resultTypes: ["violations"] };
  const { violations }: axe.AxeResults = await page.evaluate(`axe.run(${JSON.stringify(rules)})`);
  return violations.flatMap(({ id, nodes }) => nodes.map(({ html, any }) => `${id}: ${html} ${any[0]?.message}`));
}
