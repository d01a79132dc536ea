import { numberOf } from "../../events/actor-names.ts";
import { messageText, textOf } from "../../events/content.ts";
import type { Entry, FileChange, Origin } from "../../events/entries.ts";
import type { LogRecord } from "../../events/records.ts";
import { entriesOf } from "../branch.ts";
import { changesIn, lastPromptIn } from "../file-changes.ts";
import { allCalls, callAt, type OpenCall, rootOf } from "../open-calls.ts";
import type { Change, SessionState } from "../state.ts";
import type { Cause, Intent, Step } from "./steps.ts";

/** Each process that changes files first finds the project anew. `openedAt` is the record with which it began. */
export interface Found {
  seq: number;
  openedAt: number;
  origin: Origin;
}

/** Folds a log, a record at a time, into the history of its project. */
export class Chronicle {
  readonly steps: Step[] = [];
  readonly origins: Found[] = [];
  /** By the actor of a call or a job, whose changes may be recorded after it has been answered. */
  readonly #intents = new Map<string, Intent>();
  #said = { prompt: "", words: "", model: "" };
  #lastShell = "";
  #openedAt = 0;

  /** `changes` are what `FullFold.apply` gave for the record. */
  add(record: LogRecord, changes: readonly Change[]): void {
    const { seq, at, event } = record;
    const changed = [...changesIn(record)];
    const state = changes[0]?.before;
    if (changed.length && state) this.steps.push({ seq, at, changes: changed, ...this.#causeOf(record, state) });
    if (event.type === "session.opened") this.#openedAt = seq;
    if (event.type === "project.seen") this.origins.push({ seq, openedAt: this.#openedAt, origin: event.origin });
    for (const change of changes) this.#hear(change);
  }

  #hear({ happening, after, added }: Change): void {
    const { calls } = after.activity;
    for (const entry of added) this.#read(entry);
    if (happening.type === "tree.moved") this.#read(lastPromptIn(entriesOf(after.branch)));
    if (happening.type === "shell.started") this.#lastShell = happening.command;
    if (happening.type === "tool.launched") this.#intend(happening.actor, callAt(calls, happening.actor));
    if (happening.type === "job.started")
      this.#intend(
        `job:${happening.job}`,
        allCalls(calls).findLast(({ args }) => args.command === happening.command),
      );
  }

  #read(entry: Entry | undefined): void {
    if (entry?.type !== "message") return;
    const { message } = entry;
    if (message.role === "user" && !entry.steers)
      this.#said = { ...this.#said, prompt: messageText(message), words: "" };
    if (message.role !== "assistant") return;
    const words = textOf(message.content).trim() || this.#said.words;
    this.#said = { ...this.#said, words, model: `${message.provider}/${message.model}` };
  }

  #intend(actor: string, open: OpenCall | undefined): void {
    if (open && !open.readOnly)
      this.#intents.set(actor, { ...this.#said, call: { ...open.call, arguments: open.args } });
  }

  #causeOf({ event }: LogRecord, { activity }: SessionState): Cause {
    if (event.type === "files.restored") return { by: "restore" };
    const actor = event.type === "file.saved" ? event.actor : event.type === "files.changed" && event.by;
    if (!actor) return { by: "others" };
    if (actor.startsWith("shell:"))
      return { by: "shell", command: activity.shells[numberOf(actor)]?.command ?? this.#lastShell };
    const intent = this.#intents.get(actor) ?? this.#intents.get(rootOf(activity.calls, actor)?.actor ?? "");
    return intent ? { by: actor.startsWith("job:") ? "job" : "call", ...intent } : { by: "others" };
  }
}

/**
 * The project after a record, as an origin and the changes to it. Until a process has found the project it has changed
 * nothing, so its origin stands for the time before as well. Undefined if the log has no origin.
 */
export function startingPoint(
  { origins, steps }: Pick<Chronicle, "origins" | "steps">,
  seq: number,
): { origin: Origin; changes: FileChange[] } | undefined {
  const found = origins.findLast(({ openedAt }) => openedAt <= seq) ?? origins[0];
  if (!found) return undefined;
  const since = steps.filter((step) => step.seq > found.seq && step.seq <= seq);
  // Format 1 has changes and no origin. Where such a log went on, they are taken back from the first origin.
  const undone = steps.filter((step) => step.seq > seq && step.seq < found.seq).flatMap(({ changes }) => changes);
  const reversed = undone
    .toReversed()
    .map((change) => ({ ...change, after: change.before, modeAfter: change.modeBefore }));
  return { origin: found.origin, changes: [...reversed, ...since.flatMap(({ changes }) => changes)] };
}
