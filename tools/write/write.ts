import { isUtf8 } from "node:buffer";
import { dirname } from "node:path";
import { plural } from "../../events/common/wording.ts";
import { textResult } from "../../events/content.ts";
import type { ToolResult } from "../../events/messages.ts";
import { bytesIfPresent, changeLocally, refuseMovedProject } from "../files/change.ts";
import { encodingOf, looksBinary, UTF8, utf16Of } from "../files/encoding.ts";
import { absolutePath, attempt } from "../files/paths.ts";
import { withFileQueue } from "../files/queue.ts";
import { Sight } from "../files/seen.ts";
import { loadNotebook } from "../notebook/load.ts";
import type { ToolContext } from "../tool.ts";
import type { WriteInput, WriteOperations, WriteToolOptions } from "./tool.ts";

/** The new text in the old file's encoding and line endings, which a model cannot be relied on to repeat. */
function inFormOf(before: Buffer | undefined, content: string): { after: Buffer; remarks: string[] } {
  if (!before || looksBinary(before)) return { after: Buffer.from(content), remarks: [] };
  const encoding = encodingOf(before);
  const old = encoding.toUnits(before);
  if (content.includes("\ufffd") && !isUtf8(before) && !utf16Of(before))
    throw new Error("content has U+FFFD, which would replace bytes of the file that are not UTF-8. Use edit");
  const remarks: string[] = [];
  let text = content;
  // A script with a #! line does not run with CRLF.
  if (old.includes("\r\n") && !/(?<!\r)\n/.test(old) && !/^#!|\r/.test(text)) {
    text = text.replaceAll("\n", "\r\n");
    remarks.push("Its CRLF line endings were kept.");
  }
  if (encoding.mark && old.startsWith(encoding.mark)) text = text.replace(/^\ufeff?/, "\ufeff");
  const units = encoding.encode(text);
  if (units === undefined) remarks.push(`It is now UTF-8, as ${encoding.name} lacks some of the characters.`);
  else if (encoding !== UTF8) remarks.push(`Its ${encoding.name} encoding was kept.`);
  return { after: units === undefined ? Buffer.from(text) : encoding.toBytes(units), remarks };
}

async function changeElsewhere(
  operations: WriteOperations,
  path: string,
  before: Buffer | undefined,
  after: Buffer,
): Promise<void> {
  if (!before) await operations.mkdir(dirname(path));
  await operations.writeFile(path, after);
}

export function write(
  cwd: string,
  { path, content }: WriteInput,
  context: ToolContext,
  { operations, seen }: WriteToolOptions,
): Promise<ToolResult> {
  return attempt("write", path, () => {
    if (path.endsWith("/")) throw new Error("the path names a directory");
    const absolute = absolutePath(cwd, path);
    return withFileQueue(absolute, async (real) => {
      if (!operations) refuseMovedProject(cwd, absolute);
      const canRead = !operations || operations.readFile !== undefined;
      const before = canRead ? await bytesIfPresent(absolute, operations?.readFile?.bind(operations)) : undefined;
      const sight = new Sight(seen, real, context);
      if (before && !before.equals(Buffer.from(content))) sight.requireKnown(before);
      // A model may give a notebook back as it was shown.
      const notebook = before && content.startsWith("---") ? await loadNotebook(path, before) : undefined;
      const { after, remarks } = notebook
        ? { after: notebook.bytesOf(content), remarks: [] }
        : inFormOf(before, content);
      context.signal.throwIfAborted();
      if (!before?.equals(after)) {
        if (canRead) await context.beforeChange({ path: real, before, after });
        await (operations
          ? changeElsewhere(operations, absolute, before, after)
          : changeLocally(absolute, before, after));
      }
      const summary = `Wrote ${plural(after.length, "byte")} to ${path}.`;
      return textResult([summary, ...remarks].join(" "), { seen: sight.written(after) });
    });
  });
}
