import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { type BlamedLine, blameFile } from "../../actors/archive/index.ts";
import { UsageError } from "../../events/common/errors.ts";
import { plainText } from "../../events/common/plain-text.ts";
import { oneLine } from "../../events/common/wording.ts";
import { storeFor } from "../find-log.ts";
import { Output } from "../output.ts";
import type { CommandContext } from "../subcommand.ts";

export const summary = "Name the session and the prompt behind each line of a file";

export const help = `Usage: reprise blame <file> [--json]

Marks each line that the agent wrote, in any stored session of the project, and lists under the
file what each mark stands for: the session, the record, the model and the prompt. A line keeps
its mark through your own edits to other lines, through commits, and when the file is moved.

  --json  Print an object a line: line and text, and for the agent's lines session, record, at,
          model, tool and prompt
`;

function inColumns(lines: readonly BlamedLine[]): string {
  const marks = new Map<string, { mark: string; line: BlamedLine }>();
  const marked = lines.map((line) => {
    const step = `${line.session} ${line.record}`;
    if (line.session && !marks.has(step)) marks.set(step, { mark: `[${marks.size + 1}]`, line });
    return marks.get(step)?.mark ?? "";
  });
  const [markWidth, digits] = [`[${marks.size}]`.length, `${lines.length}`.length];
  const rows = lines.map(
    ({ line, text }, at) => `${marked[at]?.padEnd(markWidth)} ${`${line}`.padStart(digits)}  ${text}`,
  );
  const legend = [...marks.values()].map(({ mark, line: { session, record, model, tool, prompt = "" } }) =>
    [
      `${mark.padEnd(markWidth)} ${oneLine(prompt)}`,
      `${"".padEnd(markWidth)} session ${session}, record ${record}, ${model}, ${tool}`,
    ].join("\n"),
  );
  return plainText(
    [...rows, "", ...(legend.length ? legend : ["No stored session wrote any of these lines."]), ""].join("\n"),
  );
}

export async function run(args: string[], context: CommandContext): Promise<number> {
  const { values, positionals } = parseArgs({ args, options: { json: { type: "boolean" } }, allowPositionals: true });
  const [file, ...others] = positionals;
  if (!file || others.length) throw new UsageError("reprise blame takes one file.");
  const lines = await blameFile(resolve(context.cwd, file), await storeFor(context), context);
  const output = new Output();
  if (values.json) for (const line of lines) await output.json(line);
  else await output.write(inColumns(lines));
  await output.flush();
  return 0;
}
