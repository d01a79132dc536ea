// What the subcommands that read a project's history share.
import { type History, readHistory } from "../actors/archive/index.ts";
import { UsageError, UserError } from "../events/common/errors.ts";
import { contextFor, findLogOrDemo } from "./demo-log.ts";
import { warn } from "./output.ts";
import type { CommandContext } from "./subcommand.ts";

const MAX_WARNINGS = 10;

export async function historyOf(given: string | undefined, context: CommandContext): Promise<History> {
  const path = await findLogOrDemo(given, context);
  const history = await readHistory(path, contextFor(path, context));
  warnOfEach(history.warnings);
  return history;
}

/** The record that a flag names. 0 is the start of the session. */
export function recordIn({ path, length }: History, flag: string, given: string | undefined): number | undefined {
  if (given === undefined) return undefined;
  if (!/^\d+$/.test(given)) throw new UsageError(`--${flag} takes a record's number, not "${given}".`);
  if (Number(given) > length) throw new UserError(`${path} has no record ${given}: its last is ${length}.`);
  return Number(given);
}

export function warnOfEach(problems: readonly string[], heading: string = ""): void {
  for (const problem of problems.slice(0, MAX_WARNINGS)) warn(heading + problem);
  if (problems.length > MAX_WARNINGS) warn(`${heading}${problems.length - MAX_WARNINGS} more`);
}
