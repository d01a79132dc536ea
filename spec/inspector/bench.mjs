// Times the debugger on a long session: node spec/inspector/bench.mjs [records] [turns in a trace]
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { chromium } from "playwright-core";

const require = createRequire(import.meta.url);
const { createAgent, scriptedModel, textResult } = require("../../dist/index.cjs");
const [records = 100_000, turnsInTrace = 20] = process.argv.slice(2).map(Number);
const SEEKS = 60;

async function record(root) {
  const look = {
    name: "look",
    description: "Shows a file.",
    access: "read",
    parameters: { type: "object", properties: { path: { type: "string" } } },
    execute: async ({ path }) => textResult(`${path}: const value = compute(input, options);\n`.repeat(25)),
  };
  let turn = 0;
  const reply = ({ tools }) => {
    if (!tools.length || ++turn % turnsInTrace === 0 || agent.session.state.seq > records) return { text: "Done." };
    return {
      text: `On to part ${turn}.`,
      calls: ["a", "b"].map((name) => ({ name: "look", args: { path: name + turn } })),
    };
  };
  const session = join(root, "long.jsonl");
  const agent = await createAgent({ ...scriptedModel(reply), cwd: root, agentDir: root, session, customTools: [look] });
  while (agent.session.state.seq < records) await agent.session.prompt("Go on.");
  await agent.close();
  return session;
}

/** Runs in the page. Each time is from the slider's event to the end of layout. */
async function seekAtRandom(count) {
  const slider = document.querySelector("[type=range]");
  const times = [];
  for (let seed = 7; times.length < count; seed = (seed * 48_271) % 2_147_483_647) {
    await new Promise(requestAnimationFrame);
    const start = performance.now();
    slider.value = seed % slider.max;
    slider.dispatchEvent(new Event("input"));
    for (let pass = 0; pass < 4; pass++) await Promise.resolve();
    document.body.getBoundingClientRect();
    times.push(Math.round(performance.now() - start));
  }
  return times.sort((a, b) => a - b);
}

async function measure(page, url) {
  const tools = await page.context().newCDPSession(page);
  await tools.send("Performance.enable", { timeDomain: "threadTicks" });
  const cpuSeconds = async () =>
    (await tools.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration").value;
  const start = performance.now();
  const report = async (what, selector) => {
    await page.waitForSelector(selector, { timeout: 0 });
    const [wall, cpu] = [(performance.now() - start) / 1000, await cpuSeconds()];
    console.log(`${what}: ${wall.toFixed(1)} s, ${cpu.toFixed(1)} s of the page's CPU`);
  };
  await page.goto(url);
  await report("open", ".record");
  await report("the last record's contexts", ".panel:not(:has(.pending))");
  await report("the whole replay", ".app[aria-busy=false]");
  for (const [nth, tab] of ["record", "conversation", "request", "tree"].entries()) {
    await page.keyboard.press(String(nth + 1));
    const before = await cpuSeconds();
    const times = await page.evaluate(seekAtRandom, SEEKS);
    const cpuMs = Math.round((1000 * ((await cpuSeconds()) - before)) / SEEKS);
    console.log(`seek, ${tab} tab: median ${times[SEEKS / 2]} ms, ${cpuMs} ms of CPU on average`);
  }
}

const root = mkdtempSync(join(tmpdir(), "reprise-bench-"));
const log = await record(root);
console.log(`${records} records, ${Math.round(statSync(log).size / 1e6)} MB`);
const server = spawn(process.execPath, [require.resolve("../../dist/reprise.cjs"), "inspect", log, "--no-open"]);
const [url] = /http:\S+/.exec(await once(server.stdout, "data"));
const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-background-networking"] });
try {
  await measure(await browser.newPage({ viewport: { width: 1500, height: 940 } }), url);
} finally {
  server.kill();
  await browser.close();
  rmSync(root, { recursive: true });
}
