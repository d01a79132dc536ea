import { parseArgs } from "node:util";
import type { ImportReport } from "../../actors/pi/index.ts";
import { importPi } from "../../actors/pi/index.ts";
import { UsageError } from "../../events/common/errors.ts";
import { plainText } from "../../events/common/plain-text.ts";
import { absolutePath } from "../../tools/files/paths.ts";
import { storeFor } from "../find-log.ts";
import { warn } from "../output.ts";
import { say } from "../say.ts";
import { credentialsIn } from "../sharing.ts";
import type { CommandContext } from "../subcommand.ts";

export const summary = "Bring over Pi's settings, models, keys, resources and sessions";

export const help = `Usage: reprise import [folder]

Copies a Pi agent directory (by default PI_CODING_AGENT_DIR, or ~/.pi/agent) into reprise's.
Pi's files are only read, and what reprise already has stays, so it can be run again.
It names all that it skips. The exit code is 1 if something could not be read or written.

To take over a single Pi session, use: reprise --session <file>
`;

/** A terminal gets a line that counts up, and a log gets a line now and then. */
const PROGRESS_MS = process.stderr.isTTY ? 100 : 2000;

export async function run(args: string[], context: CommandContext): Promise<number> {
  const { positionals } = parseArgs({ args, allowPositionals: true });
  if (positionals.length > 1) throw new UsageError("reprise import takes one folder.");
  const from = absolutePath(context.cwd, positionals[0] ?? (process.env.PI_CODING_AGENT_DIR || "~/.pi/agent"));
  const failures = new Set<string>();
  let shownAt = performance.now();
  const clear = (): void => void (process.stderr.isTTY && process.stderr.write("\r\x1b[K"));
  const tell = (line: string): void => {
    clear();
    say(line);
  };
  const complain = (message: string): void => {
    clear();
    warn(message);
  };
  const report: ImportReport = {
    done: tell,
    skipped: (what, why) => tell(`Skipped ${what}: ${why}.`),
    warn: complain,
    failed(message: string): void {
      if (!failures.has(message)) complain(message);
      failures.add(message);
    },
    progress(label: string, done: number, total: number): void {
      if (performance.now() - shownAt < PROGRESS_MS) return;
      shownAt = performance.now();
      clear();
      process.stderr.write(`${plainText(label)}: ${done} of ${total}${process.stderr.isTTY ? "" : "\n"}`);
    },
  };
  await importPi({ from, to: context.agentDir, report }, await storeFor(context), process.env, (agentDir) =>
    credentialsIn({ agentDir, cwd: context.cwd, trusted: false }),
  );
  const outcome = failures.size ? `, but for the ${failures.size} named above` : "";
  tell(`\nImported into ${context.agentDir}${outcome}. ${from} is unchanged.`);
  return failures.size ? 1 : 0;
}
