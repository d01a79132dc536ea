import { relative } from "node:path";
import type { Moved } from "../actors/sdk/index.ts";
import { oneLine } from "../events/common/wording.ts";
import { isInside } from "../tools/files/paths.ts";

const PROMPT_CHARS = 100;
const COMMANDS = "What these commands did outside the files is not taken back:";

export interface MovedList {
  heading: string;
  items: string[];
  isWarning: boolean;
}

/** Whether something that the user would expect back stays. A large ignored file, such as a log, is no such thing. */
export const isPartial = ({ skipped, unrecorded }: Moved): boolean =>
  unrecorded.length > 0 || skipped.some(({ ignored, reason }) => !ignored || !reason.startsWith("no copy"));

/** What a move did to files and what it could not do, or with `isPreview`, what it would. What stays comes first. */
export function movedLists(moved: Partial<Moved>, cwd: string, isPreview: boolean = false): MovedList[] {
  const { restored = [], changes = [], skipped = [], unrecorded = [], commands = [] } = moved;
  const shown = (path: string): string => (isInside(cwd, path) ? relative(cwd, path) : path);
  const files = restored.map((path, at) => ({ path: shown(path), isRemoved: changes[at]?.after === null }));
  const paths = (areRemoved: boolean): string[] =>
    files.flatMap(({ path, isRemoved }) => (isRemoved === areRemoved ? path : []));
  const lists: [done: string, planned: string, items: string[], isWarning: boolean][] = [
    ["Left alone:", "Cannot be restored:", skipped.map(({ path, reason }) => `${shown(path)}: ${reason}`), true],
    ["Not recorded, so not restored:", "Not recorded, so cannot be restored:", unrecorded, true],
    ["Restored:", "To restore:", paths(false), false],
    ["Removed:", "To remove:", paths(true), false],
    [COMMANDS, COMMANDS, commands.map((command) => `$ ${oneLine(command, 2 * PROMPT_CHARS)}`), false],
  ];
  return lists.flatMap(([done, planned, items, isWarning]) =>
    items.length ? { heading: isPreview ? planned : done, items, isWarning } : [],
  );
}

export function listText({ heading, items }: Omit<MovedList, "isWarning">, most: number = Infinity): string {
  const more = items.length > most + 1 ? [`and ${items.length - most} more`] : [];
  return [heading, ...(more.length ? items.slice(0, most) : items), ...more].join("\n  ");
}

export function movedText(action: "undo" | "redo", moved: Moved, cwd: string, isPreview: boolean = false): string {
  const prompt = oneLine(moved.editorText ?? "", PROMPT_CHARS);
  const [undo, redo] = isPreview ? ["To undo", "To redo"] : ["Undid", "Redid"];
  const isQuiet = !moved.restored.length && !moved.skipped.length && !moved.unrecorded.length;
  return [
    action === "undo" ? `${undo}: ${prompt}` : `${redo} the prompt that was undone.`,
    ...(isQuiet ? [`No file ${isPreview ? "has" : "had"} to change.`] : []),
    ...movedLists(moved, cwd, isPreview).map((list) => listText(list)),
  ].join("\n\n");
}
