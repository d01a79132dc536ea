import { Worker } from "node:worker_threads";
import { messageOf } from "../../events/common/errors.ts";
import { shippedPath } from "../shipped-path.ts";
import type { Answer, Ending, Job, Order, Printed, Report } from "./protocol.ts";
import { slots } from "./slots.ts";

export interface SandboxHost {
  /** Its reason is the script's error. */
  signal: AbortSignal;
  onOutput(output: Printed): void;
  answer(method: string, args: unknown[]): Promise<unknown>;
}

/** Each may take 256 MB. */
const inTurn = slots(4);
const IDLE_MS = 30_000;

/** The thread of the last script, which saves the next one its start. */
let spare: { worker: Worker; retirement: NodeJS.Timeout } | undefined;

function takeWorker(): Worker {
  const worker = spare?.worker ?? new Worker(shippedPath("dist/quickjs.entry.cjs"), { execArgv: [], env: {} });
  clearTimeout(spare?.retirement);
  spare = undefined;
  worker.ref();
  return worker;
}

/** A thread whose script failed may still be busy, or hold much memory. */
function release(worker: Worker, { error }: Ending): void {
  worker.removeAllListeners("message").removeAllListeners("error");
  worker.on("error", () => {}).unref();
  if (error !== undefined || spare) return void worker.terminate();
  const retirement = setTimeout(() => void takeWorker().terminate(), IDLE_MS).unref();
  spare = { worker, retirement };
}

function runOnWorker(job: Job, { signal, onOutput, answer }: SandboxHost): Promise<Ending> {
  const worker = takeWorker();
  let hasEnded = false;
  const order = (message: Order): void => void (hasEnded || worker.postMessage(message));
  const reply = (answered: Answer): void => order({ answer: JSON.stringify(answered) });
  return new Promise((resolve) => {
    const end = (ending: Ending): void => {
      hasEnded = true;
      signal.removeEventListener("abort", stop);
      release(worker, ending);
      resolve(ending);
    };
    const stop = (): void => end({ type: "end", error: messageOf(signal.reason) });
    signal.addEventListener("abort", stop);
    worker.on("error", (error) => end({ type: "end", error: `The sandbox failed: ${messageOf(error)}` }));
    worker.on("message", (report: Report) => {
      if (report.type === "end") return end(report);
      if (report.type !== "ask") return onOutput(report);
      const { id, method, args } = report;
      answer(method, args)
        .then((value) => reply({ id, value }))
        .catch((error) => reply({ id, error: messageOf(error) }));
    });
    order({ job });
  });
}

/** Runs a script on a thread of its own, so that no loop can hold up the screen or outlast the signal. */
export function runInSandbox(job: Job, host: SandboxHost): Promise<Ending> {
  const { signal } = host;
  return new Promise((resolve, reject) => {
    const giveUp = (): void => resolve({ type: "end", error: messageOf(signal.reason) });
    if (signal.aborted) return giveUp();
    signal.addEventListener("abort", giveUp);
    inTurn(async () => signal.aborted || resolve(await runOnWorker(job, host))).catch(reject);
  });
}
