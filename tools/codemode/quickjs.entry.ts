// A worker thread that runs one script at a time, each in a new QuickJS machine.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { parentPort } from "node:worker_threads";
import { type JSValueHandle, QuickJS } from "quickjs-wasi";
import { parseJson } from "../../events/common/json-limits.ts";
import { guest } from "./guest.ts";
import type { Job, Order, Report } from "./protocol.ts";

const MAX_MEMORY_BYTES = 256 * 1024 * 1024;
const MAX_OUTPUT_LENGTH = 16 * 1024 * 1024;
const MAX_OUTPUTS = 100_000;
const SCRIPT_FILE = "script.js";
const NEVER_SETTLES = "The script waits for a promise that nothing can settle. There are no timers here.";

const wasm = WebAssembly.compile(readFileSync(createRequire(import.meta.url).resolve("quickjs-wasi/quickjs.wasm")));

/** An error's text with only the script's own lines of its stack. */
function withOwnFrames(error: string): string {
  const lines = error.trimEnd().split("\n");
  const isFrame = (line: string): boolean => line.startsWith("    at ");
  const frames = new Set(lines.filter((line) => isFrame(line) && line.includes(SCRIPT_FILE)));
  return [...lines.filter((line) => !isFrame(line)), ...[...frames].slice(0, 5)].join("\n");
}

class Script {
  #vm?: QuickJS;
  #answer?: JSValueHandle;
  #hasEnded = false;
  #openCalls = 0;
  #outputs = 0;
  #outputLength = 0;
  #computeLeftMs = 0;
  #resumedAt = 0;

  async start({ code, computeMs, ...setup }: Job): Promise<void> {
    const interruptHandler = (): boolean => {
      if (performance.now() - this.#resumedAt > this.#computeLeftMs)
        this.#fail(`The script computed for ${computeMs / 1000} seconds and was stopped. timeout_ms allows longer.`);
      return this.#hasEnded;
    };
    this.#computeLeftMs = Infinity;
    const vm = await QuickJS.create({ wasm: await wasm, memoryLimit: MAX_MEMORY_BYTES, interruptHandler });
    this.#computeLeftMs = computeMs;
    this.#vm = vm;
    const post = vm.newFunction("post", (json) => {
      this.#take(json.toString());
      return vm.undefined;
    });
    this.#resume(() => {
      // The code starts on the first line, so that the line numbers of errors are its own.
      const script = vm.evalCode(`(async () => {${code}\n})`, SCRIPT_FILE);
      const install = vm.evalCode(`(${guest})`, "guest");
      this.#answer = vm.callFunction(install, vm.undefined, post, vm.newString(JSON.stringify(setup)), script);
    });
  }

  answer(json: string): void {
    const [vm, answer] = [this.#vm, this.#answer];
    if (!vm || !answer || this.#hasEnded) return;
    this.#openCalls--;
    this.#resume(() => vm.newString(json).consume((text) => vm.callFunction(answer, vm.undefined, text).dispose()));
  }

  #resume(step: () => void): void {
    this.#resumedAt = performance.now();
    try {
      step();
      this.#vm?.executePendingJobs();
      if (this.#openCalls === 0) this.#fail(NEVER_SETTLES);
    } catch (error) {
      const { name, message, stack = "" } = error as Error;
      this.#fail(`${name}: ${message}\n${stack.replace(/^(?! {4}at ).*\n?/gm, "")}`);
    }
    this.#computeLeftMs -= performance.now() - this.#resumedAt;
  }

  #take(json: string): void {
    const report: Report = parseJson(json);
    if (report.type === "ask") this.#openCalls++;
    else if (report.type !== "end") {
      this.#outputLength += report.type === "image" ? report.data.length : report.text.length;
      if (++this.#outputs > MAX_OUTPUTS || this.#outputLength > MAX_OUTPUT_LENGTH)
        this.#fail("The script's output passed 16 MB or 100,000 items. Filter it, or write it to a file.");
    }
    this.#report(report);
  }

  #fail(error: string): void {
    this.#report({ type: "end", error });
  }

  #report(report: Report): void {
    if (this.#hasEnded) return;
    this.#hasEnded = report.type === "end";
    if (report.type === "end" && report.error) report.error = withOwnFrames(report.error);
    parentPort?.postMessage(report);
  }
}

let run: Script | undefined;
parentPort?.on("message", (order: Order) => {
  if ("answer" in order) return run?.answer(order.answer);
  run = new Script();
  void run.start(order.job);
});
