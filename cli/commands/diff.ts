import { parseArgs } from "node:util";
import { patchOf } from "../../actors/archive/index.ts";
import { UsageError } from "../../events/common/errors.ts";
import { plainText } from "../../events/common/plain-text.ts";
import { warn } from "../output.ts";
import { historyOf, recordIn, warnOfEach } from "../project-history.ts";
import type { CommandContext } from "../subcommand.ts";

export const summary = "Print what a session changed in files, as a patch";

export const help = `Usage: reprise diff [log|id] [--from <record>] [--to <record>]

Prints what the session changed on its current branch, as a patch that git apply takes. With no
log, it takes this folder's latest session. Files that git ignores are left out.

  --from <record>  Print all that changed after this record, whoever changed it
  --to <record>    Print all that changed up to this record, likewise

If a version of a file was not kept, the file is left out and named, and the exit code is 1.
`;

export async function run(args: string[], context: CommandContext): Promise<number> {
  const options = { from: { type: "string" }, to: { type: "string" } } as const;
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  if (positionals.length > 1) throw new UsageError("reprise diff takes one session.");
  const history = await historyOf(positionals[0], context);
  const [from = 0, to = history.length] = [recordIn(history, "from", values.from), recordIn(history, "to", values.to)];
  if (from > to) throw new UsageError(`--from ${from} comes after --to ${to}.`);
  const isRange = values.from !== undefined || values.to !== undefined;
  const steps = history.steps.filter(({ seq }) => seq > from && seq <= to);
  const changes = isRange ? steps.flatMap((step) => step.changes) : history.branch;
  const { pieces, mixed, unkept, outside } = await patchOf(history, changes);
  for (const piece of pieces) process.stdout.write(process.stdout.isTTY ? plainText(piece.toString()) : piece);
  if (!pieces.length && !unkept.length && !history.unrecorded.length) warn("No file has changed.");
  warnOfEach(mixed, "The patch includes somebody else's changes to ");
  warnOfEach(outside, "Left out, as it is outside the project: ");
  warnOfEach(unkept, "Left out, as no copy was kept: ");
  warnOfEach(history.unrecorded, "Not all was recorded: ");
  return unkept.length || history.unrecorded.length ? 1 : 0;
}
