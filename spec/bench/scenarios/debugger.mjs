// The debugger's page in Chromium, on the long session. CPU time and memory are those of the page's process.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { during, usageOf } from "../meters.mjs";
import { longLog } from "./history.mjs";

const PATIENCE_MS = 600_000;
const REPLAYED = ".app[aria-busy=false]";
const TABS = ["1", "2", "3", "4"];
const SEEKS_IN_A_TAB = 25;

/** Opens the page, and lends it to `use` once the selector matches. */
async function inPage(box, sizes, selector, use, prepare) {
  const { child, ended } = box.launch(box.command("inspect", await longLog(sizes, box.agent), "--no-open"));
  const failed = ended.then(({ stderr }) => assert.fail(`It ended early: ${stderr}`));
  const [url] = /http:\S+/.exec(await Promise.race([once(child.stdout, "data"), failed]));
  const { chromium } = await import("playwright-core");
  const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-background-networking"] });
  try {
    const page = await browser.newPage({ viewport: { width: 1500, height: 940 } });
    const startedAt = performance.now();
    await page.goto(url);
    await prepare?.(page);
    await page.waitForSelector(selector, { timeout: PATIENCE_MS });
    const wall = performance.now() - startedAt;
    const { processInfo } = await (await browser.newBrowserCDPSession()).send("SystemInfo.getProcessInfo");
    const [{ id: pid }] = processInfo.filter(({ type }) => type === "renderer").sort((a, b) => b.cpuTime - a.cpuTime);
    return await use({ page, pid, opening: { wall, ...usageOf(pid) } });
  } finally {
    await browser.close();
    child.kill();
    await ended;
  }
}

const until = (selector, prepare) => ({
  notInPi: true,
  isSlow: true,
  measure: (box, sizes) => inPage(box, sizes, selector, ({ opening }) => opening, prepare),
});

/** Runs in the page, with a frame for each seek. It returns the last record that it asked for. */
async function seekAtRandom([seed, count]) {
  const slider = document.querySelector("[type=range]");
  for (let done = 0, next = seed; done < count; done++) {
    next = (next * 48_271) % 2_147_483_647;
    slider.value = next % slider.max;
    slider.dispatchEvent(new Event("input"));
    await new Promise(requestAnimationFrame);
  }
  return slider.value;
}

export const DEBUGGER = {
  "page-open": until(".finding"),
  "page-overview": until(".plots"),
  "page-replay": until(`${REPLAYED}:not(:has(button.status))`, (page) => page.getByText("Check all").click()),

  "page-seek": {
    notInPi: true,
    isSlow: true,
    measure: (box, sizes) =>
      inPage(box, sizes, REPLAYED, async ({ page, pid }) => {
        let last;
        const figures = await during(pid, async () => {
          for (const tab of TABS) {
            await page.keyboard.press(tab);
            last = await page.evaluate(seekAtRandom, [Number(tab), SEEKS_IN_A_TAB]);
          }
        });
        await page.waitForURL(({ hash }) => Math.abs(Number.parseInt(hash.slice(1), 10) - last) <= 1);
        return figures;
      }),
  },
};
