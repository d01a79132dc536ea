import { plural } from "../../events/common/wording.ts";
import { textResult } from "../../events/content.ts";
import type { ToolResult } from "../../events/messages.ts";
import { encodingOf } from "../files/encoding.ts";
import { attempt, locate } from "../files/paths.ts";
import { withFileQueue } from "../files/queue.ts";
import { readWhole, regularFile } from "../files/regular.ts";
import { replaceFile } from "../files/replace.ts";
import { isStale, remember } from "../files/seen.ts";
import type { ToolContext } from "../tool.ts";
import { describeEdit } from "./diff.ts";
import { applyReplacements, planEdits } from "./plan.ts";
import type { EditInput, EditOperations, EditToolDetails, EditToolOptions } from "./tool.ts";

const localEdit: EditOperations = {
  readFile: readWhole,
  writeFile: replaceFile,
  access: async (path) => void regularFile(path),
};

/** What some edits would make of a file. It changes nothing. */
export function editedBytes(before: Buffer, { path, edits }: EditInput): { after: Buffer; details: EditToolDetails } {
  const encoding = encodingOf(before);
  const file = encoding.toUnits(before);
  const replacements = planEdits(file, encoding, edits);
  const after = encoding.toBytes(applyReplacements(file, replacements, 0, file.length));
  if (after.equals(before)) throw new Error("the edits leave the file as it is");
  return { after, details: describeEdit(path, file, encoding, replacements) };
}

export function edit(
  cwd: string,
  args: EditInput,
  context: ToolContext,
  { operations = localEdit, seen = new Map() }: EditToolOptions,
): Promise<ToolResult> {
  return attempt("edit", args.path, async () => {
    const absolute = await locate(cwd, args.path, (spelling) => operations.access(spelling));
    return withFileQueue(absolute, async (real) => {
      const before = await operations.readFile(absolute);
      const { after, details } = editedBytes(before, args);
      const wasStale = isStale(seen, real, before, context);
      context.signal.throwIfAborted();
      await context.beforeChange({ path: real, before, after });
      await operations.writeFile(absolute, after);
      // An edit shows the model nothing of what someone else changed.
      if (!wasStale) details.seen = remember(seen, real, after);
      return textResult(`Made ${plural(args.edits.length, "edit")} to ${args.path}.`, details);
    });
  });
}
