import { resolve } from "node:path";
import { UserError } from "../../../events/common/errors.ts";
import { messageText } from "../../../events/content.ts";
import type { Entry, FileChange } from "../../../events/entries.ts";
import type { EventOf, FilesRestored } from "../../../events/events.ts";
import type { FactOf } from "../../../events/facts.ts";
import type { Usage } from "../../../events/messages.ts";
import { commandsIn, lastPromptIn, restorationsBetween, unrecordedIn } from "../../../projections/file-changes.ts";
import { restoreFiles, type SessionActor } from "../../kernel/index.ts";
import type { Environment } from "./environment.ts";
import { kernelOf } from "./kernel-of.ts";
import type { Loadout } from "./loadout.ts";
import type { Session } from "./session.ts";

export interface MoveOptions {
  /** Has the model summarise the branch that is left, and attaches that at the target. */
  summarize?: boolean;
  instructions?: string;
  /** A summary written elsewhere, in place of the model's. */
  summary?: { summary: string; details?: unknown; usage?: Usage };
  /** Brings the files along. */
  withFiles?: boolean;
  /** Put on the summary, or else on the entry that was chosen. */
  label?: string;
}

export interface Moved extends FilesRestored {
  /** The summary was aborted, and the session is where it was. */
  cancelled: boolean;
  /** The message that was chosen or undone, to be edited and sent again. */
  editorText?: string;
  /** The shell commands on the branch that was left. What they did outside the files stays. */
  commands: string[];
  /** Why some of the changes on that branch were not recorded, and so stay. */
  unrecorded: string[];
}

const NOT_MOVED: Moved = { cancelled: true, restored: [], skipped: [], commands: [], unrecorded: [] };

interface MoveTarget extends Pick<EventOf<"move.requested">, "toId" | "cause"> {
  editorText?: string;
}

/** Choosing something that the user wrote means writing it anew, so the session moves to just before it. */
export function targetAt(entry: Entry): MoveTarget {
  const isWritten = entry.type === "message" && (entry.message.role === "user" || entry.message.role === "custom");
  return isWritten ? { toId: entry.parentId, editorText: messageText(entry.message) } : { toId: entry.id };
}

export function entryOf(session: Session, id: string | null): Entry | undefined {
  const entry = session.tree().get(id);
  if (id !== null && !entry) throw new UserError(`This session has no entry ${id}.`);
  return entry;
}

function targetOf(actor: SessionActor, cause: "undo" | "redo"): MoveTarget {
  if (cause === "undo") {
    const prompt = lastPromptIn(actor.tree().pathTo(actor.state.branch.leafId));
    if (prompt) return { ...targetAt(prompt), cause };
  } else {
    const toId = actor.state.undone.at(-1);
    if (toId !== undefined) return { toId, cause };
  }
  throw new UserError(`There is nothing to ${cause}.`);
}

function leaving(actor: SessionActor, { toId, editorText }: MoveTarget): Moved {
  const { left } = actor.tree().between(actor.state.branch.leafId, toId);
  return { ...NOT_MOVED, cancelled: false, editorText, commands: commandsIn(left), unrecorded: unrecordedIn(left) };
}

function withWholePaths(
  { state: { cwd } }: SessionActor,
  { restored, skipped, changes }: FilesRestored,
): FilesRestored {
  return {
    restored: restored.map((name) => resolve(cwd, name)),
    skipped: skipped.map((file) => ({ ...file, path: resolve(cwd, file.path) })),
    changes,
  };
}

export async function applyChanges(actor: SessionActor, changes: FileChange[]): Promise<FilesRestored> {
  const { happening } = await actor.command(
    { type: "restore.requested", changes },
    ({ happening }) =>
      happening.type === "files.restored" || (happening.type === "notice.raised" && happening.actor === "session"),
  );
  if (happening.type !== "files.restored") throw new UserError((happening as FactOf<"notice.raised">).message);
  return withWholePaths(actor, happening);
}

export async function move(actor: SessionActor, target: MoveTarget, options: MoveOptions): Promise<Moved> {
  const { instructions, summary, withFiles = false } = options;
  const { toId, cause } = target;
  const fromId = actor.state.branch.leafId;
  const moved = leaving(actor, target);
  const summarize = Boolean(options.summarize) && !summary;
  const { happening } = await actor.command(
    { type: "move.requested", toId, summarize, instructions, withFiles, cause },
    ({ happening }) => {
      if (happening.type === "files.restored") Object.assign(moved, withWholePaths(actor, happening));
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

/** Takes a session to another point of its tree, with the tools and the model that belong there. */
export class Navigation {
  readonly #session: Session;
  readonly #actor: SessionActor;
  readonly #loadout: Loadout;
  readonly #environment: Environment;

  constructor(session: Session, loadout: Loadout, environment: Environment) {
    this.#session = session;
    this.#actor = kernelOf(session);
    this.#loadout = loadout;
    this.#environment = environment;
  }

  async toEntry(entryId: string | null, options: MoveOptions): Promise<Moved> {
    const session = this.#session;
    const entry = entryOf(session, entryId);
    const target = entry ? targetAt(entry) : { toId: null };
    const agreed = await session.inputs.reviewMove({ toId: target.toId, chosenId: entryId }, options);
    if (!agreed) return NOT_MOVED;
    const moved = await this.#moveTo(target, agreed);
    const { last, leafId } = session.state.branch;
    const labelled = last?.entry.type === "branchSummary" ? leafId : entryId;
    if (agreed.label && labelled && !moved.cancelled) session.setLabel(labelled, agreed.label);
    return moved;
  }

  async travel(cause: "undo" | "redo"): Promise<Moved> {
    return this.#moveTo(targetOf(this.#actor, cause), { withFiles: true });
  }

  async preview(cause: "undo" | "redo"): Promise<Moved> {
    const actor = this.#actor;
    const target = targetOf(actor, cause);
    await actor.recorder.rested;
    const restorations = restorationsBetween(actor.tree(), actor.state.branch.leafId, target.toId);
    return {
      ...leaving(actor, target),
      ...withWholePaths(actor, await restoreFiles(restorations, this.#environment, { isDry: true })),
    };
  }

  async #moveTo(target: MoveTarget, options: MoveOptions): Promise<Moved> {
    const session = this.#session;
    const { model, thinkingLevel } = session.state.branch;
    const moved = await move(this.#actor, target, options);
    this.#loadout.adopt(session.state.branch);
    // A point before the first choice has none of its own, and what was recorded of a model may be out of date.
    const wanted = session.model ?? model;
    const known = wanted && (await this.#environment.models.find(wanted.provider, wanted.id).catch(() => undefined));
    if (wanted && session.isIdle) session.setModel(known ?? wanted);
    if (thinkingLevel && !session.state.branch.thinkingLevel) session.setThinkingLevel(thinkingLevel);
    return moved;
  }
}
