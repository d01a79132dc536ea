// Runs the full-screen UI on a 120x40 terminal that answers the usual queries.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";
import { during, usageOf } from "./meters.mjs";
import { stopWith } from "./sandbox.mjs";

const PATIENCE_MS = 300_000;
/** Lets what the UI does in the background after a start, or after a key, come to rest. */
const REST_MS = 300;
const quote = (word) => `'${word.replaceAll("'", "'\\''")}'`;

/**
 * Lends the UI to `use` once a typed key shows. A UI paints only the cells that change, so what is waited for should be
 * a rare letter.
 */
export async function inTerminal(box, args, use) {
  const pidFile = join(box.root, "pid");
  const argv = box.conversation(...args).map(quote);
  const shell = `stty cols 120 rows 40 -echo; echo $$ >${quote(pidFile)}; exec ${argv.join(" ")}`;
  const startedAt = performance.now();
  const { child, ended } = box.launch(["script", "-qfec", shell, "/dev/null"]);
  const type = (keys) => child.stdin.write(keys);
  let output = "";
  child.stdout.setEncoding("utf8").on("data", (text) => {
    output += text;
    for (const [, slot] of text.matchAll(/\x1b\](1[01]|4;\d+);\?/g)) type(`\x1b]${slot};rgb:8080/8080/8080\x1b\\`);
    for (const _ of text.matchAll(/\x1b\[0?c/g)) type("\x1b[?62;22c");
  });

  /** Types the keys, and waits until the text is painted after that. */
  async function answers(keys, text) {
    output = "";
    type(keys);
    for (const deadline = Date.now() + PATIENCE_MS; !output.includes(text); await sleep(2))
      if (Date.now() > deadline || child.exitCode !== null)
        throw new Error(`"${text}" did not show. The last output: ${stripVTControlCharacters(output).slice(-2000)}`);
  }

  await answers("", "mock-1");
  const pid = Number(readFileSync(pidFile, "utf8"));
  // It has a session of its own, and after a mere hang-up would write its caches anew.
  stopWith(child, pid);
  await answers("Ω", "Ω");
  const start = { wall: performance.now() - startedAt, ...usageOf(pid) };

  /** Puts the text in the editor in place of the first key, and then times the work. */
  async function timeAfter(text, work) {
    type(`\x7f${text}`);
    await sleep(REST_MS);
    return during(pid, work);
  }

  const figures = await use({ start, answers, timeAfter });
  process.kill(pid, "SIGTERM");
  await ended;
  return figures;
}
