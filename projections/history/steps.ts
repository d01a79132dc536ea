// The project's history as a list of steps, and what can be read from such a list.
import { mainArgument, oneLine } from "../../events/common/wording.ts";
import type { FileChange } from "../../events/entries.ts";
import type { ToolCall } from "../../events/messages.ts";
import { fileHistories, isSameVersion } from "../file-changes.ts";

/** What the model was doing when it made a call. */
export interface Intent {
  call: ToolCall;
  /** As `provider/id`. */
  model: string;
  prompt: string;
  /** What the model last said before the call. */
  words: string;
}

/** A job's changes have the intent of the call that started it. `others` are the user, and other programs. */
export type Cause = ({ by: "call" | "job" } & Intent) | { by: "shell"; command: string } | { by: "restore" | "others" };

/** A record that changed files. */
export type Step = { seq: number; at: number; changes: FileChange[] } & Cause;

export const isAgents = (step: Step): step is Step & Intent => step.by === "call" || step.by === "job";

export interface NetChange extends FileChange {
  /** Something that is not among the changes came between two of them. */
  hasGap: boolean;
}

/** What the changes add up to for each file, in the order of the paths. A file that ends as it began is left out. */
export function netChanges(changes: readonly FileChange[]): NetChange[] {
  const everIgnored = new Set(changes.flatMap(({ path, ignored }) => (ignored ? path : [])));
  return [...fileHistories(changes)]
    .filter(([, { first, last }]) => !isSameVersion(first, last))
    .map(([path, { first, last, hasGap }]) => {
      const modes = { modeBefore: first.mode, modeAfter: last.mode };
      return {
        path,
        before: first.key,
        after: last.key,
        ...modes,
        hasGap,
        ignored: everIgnored.has(path) || undefined,
      };
    })
    .sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** Who did what, in a line or, for a command, in as many as it has. */
export function titleOf(step: Step): string {
  if (step.by === "shell") return `!${step.command}`;
  if (!isAgents(step)) return step.by === "restore" ? "an undo or a redo" : "a change by you or another program";
  const { name, arguments: args } = step.call;
  return `${name}${step.by === "job" ? " (in the background)" : ""} ${mainArgument(args) ?? oneLine(JSON.stringify(args))}`;
}
