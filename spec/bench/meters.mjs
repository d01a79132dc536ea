// Each meter gives wall time and CPU time in milliseconds, and peak resident memory in MB.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";

const MS_IN_A_TICK = 10;

/** Runs a command to its end. CPU time includes the children that it waited for. */
export async function timed(box, argv) {
  const report = join(box.root, "time");
  const startedAt = performance.now();
  const { child, ended } = box.launch(["/usr/bin/time", "-o", report, "-f", "%U %S %M", ...argv]);
  child.stdin.end();
  const output = child.stdout.toArray();
  const { code, stderr } = await ended;
  const wall = performance.now() - startedAt;
  assert.equal(code, 0, `It ended with ${code}: ${stderr}`);
  const [user, system, kilobytes] = readFileSync(report, "utf8").split(" ").map(Number);
  const stdout = Buffer.concat(await output).toString();
  return { wall, cpu: (user + system) * 1000, memory: kilobytes / 1024, stdout };
}

/** Runs a conversation to the model's last word. */
export async function conversed(box, ...args) {
  const figures = await timed(box, box.conversation(...args));
  assert.ok(figures.stdout.includes("FINISHED"), "The last reply was not printed.");
  box.model.last();
  return figures;
}

/** What a running process has used so far. */
export function usageOf(pid) {
  const ticks = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ").slice(11, 15);
  const [, kilobytes] = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"));
  return { cpu: ticks.reduce((sum, count) => sum + count * MS_IN_A_TICK, 0), memory: kilobytes / 1024 };
}

/** Times one stretch in the life of a running process. */
export async function during(pid, work) {
  const [before, startedAt] = [usageOf(pid), performance.now()];
  await work();
  const [wall, { cpu, memory }] = [performance.now() - startedAt, usageOf(pid)];
  return { wall, cpu: cpu - before.cpu, memory };
}
