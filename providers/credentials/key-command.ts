import { UserError } from "../../events/common/errors.ts";
import type { Env } from "./config-value.ts";

const TIMEOUT_MS = 60_000;
/** A token from a command may not last long, so what was fetched ahead is used only while it is this new. */
const FRESH_MS = 60_000;

const fetchedAhead = new Map<string, { output: Promise<string>; at: number }>();

function slotOf(command: string, env: Env): string {
  return JSON.stringify([command, env]);
}

/** Runs a command before its output is needed. The first to need it gets that output, so the user is asked only once. */
export function runAhead(command: string, env: Env, signal: AbortSignal): Promise<string> {
  const slot = slotOf(command, env);
  const earlier = fetchedAhead.get(slot);
  if (earlier && Date.now() - earlier.at < FRESH_MS) return earlier.output;
  const output = run(command, env, "a credential", signal);
  fetchedAhead.set(slot, { output, at: Date.now() });
  output.catch(() => fetchedAhead.delete(slot));
  return output;
}

/** What a command prints. `place` says where it is written. */
export async function outputOf(command: string, env: Env, place: string): Promise<string> {
  const slot = slotOf(command, env);
  const ahead = fetchedAhead.get(slot);
  fetchedAhead.delete(slot);
  const output = ahead && Date.now() - ahead.at < FRESH_MS && (await ahead.output.catch(() => {}));
  return output || run(command, env, place);
}

async function run(command: string, env: Env, place: string, signal?: AbortSignal): Promise<string> {
  const { exec } = await import("node:child_process");
  return new Promise((resolve, reject) => {
    const child = exec(
      command,
      { env, signal, timeout: TIMEOUT_MS, killSignal: "SIGKILL" },
      (error, stdout, stderr) => {
        if (!error && stdout.trim()) return resolve(stdout.trim());
        // Neither the command nor its output is quoted: either may hold the secret.
        const fate = error?.killed ? "timed out" : error ? `exited with status ${error.code}` : "printed nothing";
        const said = stderr.trim().split("\n").at(-1)?.slice(0, 200);
        reject(new UserError(`The command in ${place} ${fate}${said ? `: ${said}` : "."}`));
      },
    );
    child.stdin?.end();
  });
}
