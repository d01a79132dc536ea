import { existsSync } from "node:fs";
import { hunksOf, unifiedDiff } from "../edit/diff.ts";
import { editedBytes } from "../edit/edit.ts";
import type { EditInput } from "../edit/tool.ts";
import { decodeText } from "../files/encoding.ts";
import { absolutePath, locate } from "../files/paths.ts";
import { readWhole, regularFile } from "../files/regular.ts";
import type { WriteInput } from "../write/tool.ts";

async function editPreview(args: EditInput, cwd: string): Promise<string> {
  const { details } = editedBytes(await readWhole(await locate(cwd, args.path, regularFile)), args);
  return details.patch || details.diff;
}

/** Falls back on the pieces alone when the file cannot be edited yet, as when an earlier call will create it. */
function piecesPreview({ path, edits }: EditInput): string {
  return unifiedDiff(
    path,
    edits.flatMap(({ oldText, newText }) => hunksOf(`${oldText}\n`, `${newText}\n`)),
  );
}

async function writePreview({ path, content }: WriteInput, cwd: string): Promise<string> {
  const absolute = absolutePath(cwd, path);
  const before = existsSync(absolute) ? decodeText(await readWhole(absolute)) : "";
  return unifiedDiff(path, hunksOf(before.replaceAll("\r\n", "\n"), content.replaceAll("\r\n", "\n")));
}

/** What to show the person who is asked: the command, a unified diff, or else the arguments. */
export async function previewOf(tool: string, args: Record<string, unknown>, cwd: string): Promise<string> {
  try {
    if (tool === "bash" && typeof args.command === "string") return args.command;
    if (tool === "write") return await writePreview(args as WriteInput, cwd);
    if (tool === "edit") return await editPreview(args as EditInput, cwd).catch(() => piecesPreview(args as EditInput));
  } catch {
    // An extension's tool of the same name may take other arguments.
  }
  return JSON.stringify(args, undefined, 2);
}
