import { resolve } from "node:path";
import { UserError } from "../../../events/common/errors.ts";
import { messageText } from "../../../events/content.ts";
import type { Entry } from "../../../events/entries.ts";
import type { EventOf, FilesRestored } from "../../../events/events.ts";
import type { Usage } from "../../../events/messages.ts";
import { commandsIn, lastPromptIn } from "../../../projections/file-changes.ts";
import type { SessionActor } from "../../kernel/index.ts";

export interface MoveOptions {
  /** Has the model summarise the branch that is left, and attaches that at the target. */
  summarize?: boolean;
  instructions?: string;
  /** A summary written elsewhere, in place of the model's. */
  summary?: { summary: string; details?: unknown; usage?: Usage };
  /** Brings the files that `write` and `edit` changed along. */
  withFiles?: boolean;
  /** Put on the summary, or else on the entry that was chosen. */
  label?: string;
}

export interface Moved extends FilesRestored {
  /** The summary was aborted, and the session is where it was. */
  cancelled: boolean;
  /** The message that was chosen or undone, to be edited and sent again. */
  editorText?: string;
  /** The shell commands on the branch that was left. Their effects stay. */
  commands: string[];
}

export const NOT_MOVED: Moved = { cancelled: true, restored: [], skipped: [], commands: [] };

export interface MoveTarget extends Pick<EventOf<"move.requested">, "toId" | "cause"> {
  editorText?: string;
}

/** Choosing something that the user wrote means writing it anew, so the session moves to just before it. */
export function targetAt(entry: Entry): MoveTarget {
  const isWritten = entry.type === "message" && (entry.message.role === "user" || entry.message.role === "custom");
  return isWritten ? { toId: entry.parentId, editorText: messageText(entry.message) } : { toId: entry.id };
}

export function undoTarget(actor: SessionActor): MoveTarget {
  const prompt = lastPromptIn(actor.tree().pathTo(actor.state.branch.leafId));
  if (!prompt) throw new UserError("There is nothing to undo.");
  return { ...targetAt(prompt), cause: "undo" };
}

export function redoTarget({ state }: SessionActor): MoveTarget {
  const toId = state.undone.at(-1);
  if (toId === undefined) throw new UserError("There is nothing to redo.");
  return { toId, cause: "redo" };
}

export async function move(
  actor: SessionActor,
  { toId, cause, editorText }: MoveTarget,
  options: MoveOptions,
): Promise<Moved> {
  const { instructions, summary, withFiles = false } = options;
  const fromId = actor.state.branch.leafId;
  const moved: Moved = {
    cancelled: false,
    editorText,
    restored: [],
    skipped: [],
    commands: commandsIn(actor.tree().between(fromId, toId).left),
  };
  const summarize = Boolean(options.summarize) && !summary;
  const { happening } = await actor.command(
    { type: "move.requested", toId, summarize, instructions, withFiles, cause },
    ({ happening }) => {
      if (happening.type === "files.restored") {
        moved.restored = happening.restored.map((name) => resolve(actor.state.cwd, name));
        moved.skipped = happening.skipped.map(({ path, reason }) => ({ path: resolve(actor.state.cwd, path), reason }));
      }
      if (happening.type === "summary.ended") return happening.outcome !== "written";
      return happening.type === "tree.moved" || (happening.type === "notice.raised" && happening.actor === "session");
    },
  );
  if (happening.type === "notice.raised") throw new UserError(happening.message);
  if (happening.type === "summary.ended") {
    if (happening.outcome === "failed")
      throw new UserError(`The branch could not be summarised, so nothing has moved. ${happening.errorMessage}`);
    return NOT_MOVED;
  }
  if (summary)
    actor.dispatch({
      type: "entry.appended",
      entry: { type: "branchSummary", ...summary, fromId, files: { readFiles: [], modifiedFiles: [] } },
    });
  return moved;
}
