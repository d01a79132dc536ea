import { existsSync } from "node:fs";
import { relative } from "node:path";
import type { Moved } from "../actors/sdk/index.ts";
import { oneLine } from "../events/common/wording.ts";
import { isInside } from "../tools/files/paths.ts";

const PROMPT_CHARS = 100;

/** What an undo or a redo did, and what it could not do. */
export function movedText(
  action: "undo" | "redo",
  { editorText, restored, skipped, commands }: Moved,
  cwd: string,
): string {
  const shown = (path: string): string => (isInside(cwd, path) ? relative(cwd, path) : path);
  const list = (heading: string, items: string[]): string[] =>
    items.length ? [[heading, ...items.map((item) => `- ${item}`)].join("\n")] : [];
  return [
    action === "undo" ? `Undid: ${oneLine(editorText ?? "", PROMPT_CHARS)}` : "Redid the prompt that was undone.",
    ...(restored.length || skipped.length ? [] : ["No file had to change."]),
    ...list(
      "Restored:",
      restored.map((path) => (existsSync(path) ? shown(path) : `${shown(path)} (removed)`)),
    ),
    ...list(
      "Left alone:",
      skipped.map(({ path, reason }) => `${shown(path)}: ${reason}`),
    ),
    ...list(
      "Commands that ran, and cannot be taken back:",
      commands.map((command) => oneLine(command, 2 * PROMPT_CHARS)),
    ),
  ].join("\n\n");
}
