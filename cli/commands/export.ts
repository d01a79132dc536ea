import { parseArgs } from "node:util";
import { EXPORT_FORMATS, exportText, maskedNotice, readSession, writeExport } from "../../actors/archive/index.ts";
import { UsageError, UserError } from "../../events/common/errors.ts";
import { statOf } from "../../tools/files/local.ts";
import { absolutePath, realPath } from "../../tools/files/paths.ts";
import { findLogOrDemo } from "../demo-log.ts";
import { Output, warn } from "../output.ts";
import { say } from "../say.ts";
import { heldCredentials, offerForce } from "../sharing.ts";
import type { CommandContext } from "../subcommand.ts";

export const summary = "Write a session as HTML, Markdown or a Pi session";

export const help = `Usage: reprise export [log|id] [file] [options]

With no log, it takes this folder's latest session. With no file, it writes a new one here.
HTML and Markdown hold the current branch, and a Pi session holds every branch.
The credentials that reprise holds are masked, and so are secrets of well-known shapes.

  -o, --output <file>   The file or folder to write to, or - for standard output
  --format <format>     html, markdown or pi. By default, what .html, .md or .jsonl stands for
  --force               Replace a file that exists
`;

const OPTIONS = {
  output: { type: "string", short: "o" },
  format: { type: "string" },
  force: { type: "boolean" },
} as const;

export async function run(args: string[], context: CommandContext): Promise<number> {
  const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
  // A lone name that can only be an export's is where this folder's latest session goes.
  const isLoneTarget = positionals.length === 1 && /^-$|\.(html?|md|markdown)$/i.test(positionals[0] ?? "");
  const [given, ...targets] = isLoneTarget ? [undefined, ...positionals] : positionals;
  if (targets.length > (values.output ? 0 : 1)) throw new UsageError("reprise export takes one log and one file.");
  const format = EXPORT_FORMATS.find((name) => name === (values.format === "md" ? "markdown" : values.format));
  if (values.format !== undefined && !format)
    throw new UsageError(`--format takes ${EXPORT_FORMATS.join(", ")}, not "${values.format}".`);

  const { cwd } = context;
  const [source, path] = [await findLogOrDemo(given, context), values.output ?? targets[0]];
  const target = path && absolutePath(cwd, path);
  if (target && statOf(target)?.isFile() && realPath(target) === realPath(source))
    throw new UserError(`${source} is the session itself, which an export never replaces.`);
  const session = readSession(source);
  for (const warning of session.warnings) warn(warning);
  const secrets = await heldCredentials(context);
  if (path === "-") {
    const output = new Output();
    const { pieces, count } = await exportText(session, format ?? "markdown", secrets);
    for (const piece of pieces) await output.write(piece);
    await output.flush();
    if (count) warn(maskedNotice(count));
    return output.isClosed ? 1 : 0;
  }
  const written = await writeExport(session, { cwd, secrets, path, format, overwrite: values.force }).catch(offerForce);
  if (written.count) warn(maskedNotice(written.count));
  say(written.path);
  return 0;
}
