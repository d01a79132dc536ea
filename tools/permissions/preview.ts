import { existsSync } from "node:fs";
import { hunksOf, unifiedDiff } from "../edit/diff.ts";
import { editedFile } from "../edit/edit.ts";
import type { EditInput } from "../edit/tool.ts";
import { decodeText } from "../files/encoding.ts";
import { absolutePath, locate } from "../files/paths.ts";
import { readWhole, regularFile } from "../files/regular.ts";
import type { Subjects } from "../tool.ts";
import type { WriteInput } from "../write/tool.ts";

async function editPreview(args: EditInput, cwd: string): Promise<string> {
  const { details } = await editedFile(await readWhole(await locate(cwd, args.path, regularFile)), args);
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

/** What to show the person who is asked: the command, the addresses, a unified diff, or else the arguments. */
export async function previewOf(subjects: Subjects, args: Record<string, unknown>, cwd: string): Promise<string> {
  const { command, folder, urls, writes: [path] = [] } = subjects;
  if (command) return folder ? `# in ${folder}\n${command}` : command;
  if (urls?.length && subjects.effect === "looks") return urls.join("\n");
  const [only, ...others] = Object.values(args);
  const edit = { ...args, path } as EditInput;
  try {
    if (path && typeof args.content === "string") return await writePreview({ path, content: args.content }, cwd);
    if (path && args.edits) return await editPreview(edit, cwd).catch(() => piecesPreview(edit));
  } catch {
    // An extension's tool may mean something else by these arguments.
  }
  // Such as a patch or a script.
  return typeof only === "string" && only.includes("\n") && others.length === 0
    ? only
    : JSON.stringify(args, undefined, 2);
}
