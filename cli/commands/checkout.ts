import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { checkOut } from "../../actors/archive/index.ts";
import { UsageError } from "../../events/common/errors.ts";
import { plural } from "../../events/common/wording.ts";
import { historyOf, recordIn, warnOfEach } from "../project-history.ts";
import { say } from "../say.ts";
import type { CommandContext } from "../subcommand.ts";

export const summary = "Rebuild the project as it was at a record, in another folder";

export const help = `Usage: reprise checkout [log|id] [--at <record>] <folder>

Writes the project's files as they were after that record into a new or empty folder. With no log,
it takes this folder's latest session. The project itself is not touched.

  --at <record>  By default the last. 0 is the start of the session

Ignored folders such as node_modules are not rebuilt. If a file cannot be, it is named, and the
exit code is 1.
`;

export async function run(args: string[], context: CommandContext): Promise<number> {
  const { values, positionals } = parseArgs({ args, options: { at: { type: "string" } }, allowPositionals: true });
  const given = positionals.pop();
  if (!given || positionals.length > 1) throw new UsageError("reprise checkout takes a session and a folder.");
  const history = await historyOf(positionals[0], context);
  const [seq, folder] = [recordIn(history, "at", values.at) ?? history.length, resolve(context.cwd, given)];
  const { files, missing } = await checkOut(history, seq, folder);
  say(`Wrote ${plural(files, "file")} to ${folder}, as at record ${seq}.`);
  warnOfEach(missing, "Missing: ");
  return missing.length ? 1 : 0;
}
