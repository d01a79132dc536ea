import { plural } from "../../events/common/wording.ts";
import { textResult } from "../../events/content.ts";
import type { ToolResult } from "../../events/messages.ts";
import { changeLocally } from "../files/change.ts";
import { encodingOf, UTF8 } from "../files/encoding.ts";
import { attempt } from "../files/paths.ts";
import { withFileQueue } from "../files/queue.ts";
import { readWhole, regularFile } from "../files/regular.ts";
import { Sight } from "../files/seen.ts";
import { locateOrSuggest } from "../files/suggest.ts";
import { loadNotebook } from "../notebook/load.ts";
import type { ToolContext } from "../tool.ts";
import { describeEdit } from "./diff.ts";
import { applyReplacements, planEdits, type Replacement } from "./plan.ts";
import type { EditInput, EditToolDetails, EditToolOptions } from "./tool.ts";

interface Edited {
  after: Buffer;
  details: EditToolDetails;
  replacements: Replacement[];
}

/** In UTF-8 a unit is a byte, so what stays need not pass through a string. */
function spliced(before: Buffer, replacements: readonly Replacement[]): Buffer {
  const pieces = replacements.flatMap(({ start, units }, nth) => [
    before.subarray(replacements[nth - 1]?.end ?? 0, start),
    UTF8.toBytes(units),
  ]);
  return Buffer.concat([...pieces, before.subarray(replacements.at(-1)?.end ?? 0)]);
}

/** What some edits would make of a text file. It changes nothing. */
export function editedBytes(before: Buffer, { path, edits }: EditInput, secrets: readonly string[] = []): Edited {
  const encoding = encodingOf(before);
  const file = encoding.toUnits(before);
  const replacements = planEdits(file, encoding, edits, secrets);
  const after =
    encoding === UTF8
      ? spliced(before, replacements)
      : encoding.toBytes(applyReplacements(file, replacements, 0, file.length));
  if (after.equals(before)) throw new Error("the edits leave the file as it is");
  return { after, replacements, details: describeEdit(path, file, encoding, replacements) };
}

/** The same for any file. A notebook is edited as `read` shows it, or else as the JSON that it is. */
export async function editedFile(before: Buffer, args: EditInput, secrets?: readonly string[]): Promise<Edited> {
  const notebook = await loadNotebook(args.path, before);
  if (!notebook || args.edits.every(({ oldText }) => !notebook.text.includes(oldText) && before.includes(oldText)))
    return editedBytes(before, args, secrets);
  const edited = editedBytes(Buffer.from(notebook.text), args, secrets);
  return { ...edited, after: notebook.bytesOf(edited.after.toString()) };
}

export function edit(
  cwd: string,
  args: EditInput,
  context: ToolContext,
  options: EditToolOptions,
): Promise<ToolResult> {
  const { operations, seen } = options;
  return attempt("edit", args.path, async () => {
    const absolute = await locateOrSuggest(
      cwd,
      args.path,
      (spelling) => (operations ? operations.access(spelling) : regularFile(spelling)),
      options,
    );
    return withFileQueue(absolute, async (real) => {
      const before = await (operations ? operations.readFile(absolute) : readWhole(absolute));
      const { after, details, replacements } = await editedFile(before, args, context.secrets?.());
      const sight = new Sight(seen, real, context);
      const unseen = sight.unseen(before);
      context.signal.throwIfAborted();
      await context.beforeChange({ path: real, before, after });
      await (operations ? operations.writeFile(absolute, after) : changeLocally(absolute, before, after));
      // An edit shows the model nothing of what someone else changed.
      if (unseen) details.seen = sight.written(after, unseen);
      const remark = replacements.some(({ isShifted }) => isShifted) ? " The file's own indentation was used." : "";
      return textResult(`Made ${plural(replacements.length, "edit")} to ${args.path}.${remark}`, details);
    });
  });
}
