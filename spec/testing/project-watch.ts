import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { withProjectAt } from "../../actors/archive/history/checkout.ts";
import type { History } from "../../actors/archive/history/read.ts";
import type { Replayed } from "../../actors/archive/replay.ts";
import type { Files } from "../../actors/kernel/history/files.ts";
import { keyOf } from "../../actors/kernel/history/versions.ts";
import type { Session } from "../../actors/sdk/session/session.ts";
import { chartOf } from "../../events/actor-names.ts";
import type { Entry, FileChange } from "../../events/entries.ts";
import type { LogRecord } from "../../events/records.ts";
import { changesIn, changesOf, fileHistories, lastPromptIn } from "../../projections/file-changes.ts";
import { Chronicle } from "../../projections/history/chronicle.ts";
import { allCalls } from "../../projections/open-calls.ts";
import type { SessionState } from "../../projections/state.ts";
import type { SimulatedProcess } from "./process.ts";
import type { Simulation } from "./simulate.ts";
import type { Snapshot } from "./stage.ts";

const keyOfText = (text: string | undefined): string | null => (text === undefined ? null : keyOf(Buffer.from(text)));

function workersIn({ activity: { calls, shells } }: SessionState): string[] {
  return [
    ...allCalls(calls).flatMap(({ actor, stage }) => (stage === "launched" ? actor : [])),
    ...Object.keys(shells).map((seq) => `shell:${seq}`),
  ];
}

function undoneChangesOf(session: Session): FileChange[] {
  const path = session.tree().pathTo(session.state.branch.leafId);
  return path.slice(path.indexOf(lastPromptIn(path) as Entry)).flatMap(changesOf);
}

function differingPaths(a: Snapshot, b: Snapshot): string[] {
  return [...new Set([...a.keys(), ...b.keys()])].filter((path) => !isDeepStrictEqual(a.get(path), b.get(path)));
}

/** Knows who really changed the project's files, and holds the log, undo and the modes against that. */
export class ProjectWatch {
  readonly #simulation: Simulation;
  /** Who made each change: a call's actor, `shell`, `restore`, `job` or `user`. */
  readonly #writers: string[] = [];
  /** For each piece of work that has begun, how many changes had been made before it. */
  readonly #begun = new Map<string, number>();
  readonly #changedAt = new Map<string, number>();
  /** When a job ended or work was left behind. The look for its changes follows that record. */
  #lastLookAt?: number;
  #openedAt?: number;
  #now = (): number => 0;
  readonly #launchedAt = new Map<string, number>();
  /** The calls that were launched in a mode that lets them change nothing, and that mode. */
  readonly #forbidden = new Map<string, string>();
  readonly #approved = new Set<string>();
  /** The versions that the log counts as the session's doing, or as replaced by it. */
  readonly #ownKeys = new Set<string | null>();
  /** The versions that the user wrote while nothing of the session's was at work, and the record that showed that. */
  readonly #usersKeys = new Map<string | null, number>();
  /** The files as they were after those records at which the log must know all. */
  readonly #truths = new Map<number, Snapshot>();

  constructor(simulation: Simulation) {
    this.#simulation = simulation;
  }

  change<Result>(writer: string, work: () => Result): Result {
    const before = this.#simulation.stage.files();
    const result = work();
    this.noteChanges(writer, before);
    return result;
  }

  noteChanges(writer: string, before: Snapshot): void {
    const { stage, demand } = this.#simulation;
    const paths = differingPaths(before, stage.files());
    const [path] = paths;
    if (path === undefined) return;
    this.#writers.push(writer);
    // The user's change comes before whatever starts in the same millisecond, but after an opening that is recorded.
    const usersOffset = this.#openedAt === this.#now() ? 0.5 : -0.5;
    for (const changed of paths) this.#changedAt.set(changed, this.#now() + (writer === "user" ? usersOffset : 0));
    demand(18, !this.#forbidden.has(writer), `${writer} changed ${path} in the mode ${this.#forbidden.get(writer)}`);
  }

  edit({ state }: Session, text: string): void {
    const { stage } = this.#simulation;
    const isAtWork =
      workersIn(state).length || Object.keys(state.activity.jobs).length || this.#lastLookAt === this.#now();
    if (!isAtWork) this.#usersKeys.set(keyOfText(text), state.seq);
    for (const path of ["a", "b"]) this.change("user", () => stage.write(path, text));
  }

  /** A call that may change files has started, and so the project has just been looked at. */
  callBegan(actor: string): void {
    this.#begun.set(actor, this.#launchedAt.get(actor) ?? 0);
  }

  /** Hears a record as it is written. `state` is from before it. */
  hear(record: LogRecord, state: SessionState): void {
    const { event, facts = [], seq } = record;
    const { demand } = this.#simulation;
    const isOwn = event.type !== "files.changed" || event.by !== undefined;
    const changes = isOwn ? changesIn(record) : [];
    for (const { before } of changes) this.#ownKeys.add(before);
    for (const { path, after } of changes) {
      const isMistaken = event.type === "files.changed" && this.#usersKeys.has(after) && !this.#ownKeys.has(after);
      demand(12, !isMistaken, `the user's change to ${path} is recorded as the session's, so undo would take it back`);
      this.#ownKeys.add(after);
    }
    if (/^(job\.ended|deadline\.passed|effect\.failed)$/.test(event.type)) this.#lastLookAt = record.at;
    if (event.type === "session.opened") {
      this.#begun.clear();
      this.#openedAt = record.at;
    }
    if (event.type === "approval.decided" && event.allow) this.#approved.add(event.call);
    if (event.type === "tool.judged" && event.unapproved === "looks" && !this.#simulation.scenario.wholeAgent)
      this.#approved.add(event.actor);
    if (event.type === "shell.started") this.#begun.set(`shell:${seq}`, this.#writers.length);
    if (event.type === "tool.finished" || event.type === "shell.finished" || event.type === "files.restored")
      this.#noteTruth(event.actor, seq, state);
    const { mode } = event.type === "guards.changed" ? event.guards : state.activity.guards;
    for (const { type, actor } of facts) {
      if (type === "restore.started") this.#begun.set(actor, this.#writers.length);
      if (type === "tool.admitted") this.#approved.delete(actor);
      if (type !== "tool.launched") continue;
      this.#launchedAt.set(actor, this.#writers.length);
      const isUnasked = mode === "ask" && !this.#approved.has(actor);
      if (mode === "plan" || isUnasked) this.#forbidden.set(actor, mode);
      else this.#forbidden.delete(actor);
    }
  }

  /** Files on virtual time. Each write of a restoring takes a moment, in which the process may die. */
  watched(files: Omit<Files, "changedAt">, { clock }: SimulatedProcess): Files {
    const { stage, demand } = this.#simulation;
    this.#now = (): number => clock.now();
    const write: Files["write"] = async (path, wanted, present) => {
      await clock.sleep(2);
      const before = stage.files();
      await files.write(path, wanted, present);
      this.noteChanges("restore", before);
      const key = keyOfText(before.get(path)?.text);
      demand(12, !key || this.#ownKeys.has(key), `undo replaced a version of ${path} that is somebody else's`);
      demand(12, !key || stage.version(key), `undo kept no copy of ${path}`);
    };
    const onVirtualTime = { ...files, write, changedAt: (path: string): number => this.#changedAt.get(path) ?? 0 };
    return onVirtualTime;
  }

  /** Undoes, and compares each file that was not named as skipped with what the first undone change replaced. */
  async undo(session: Session): Promise<void> {
    const { stage, demand } = this.#simulation;
    const changes = undoneChangesOf(session);
    const from = this.#writers.length;
    const { skipped } = await session.undo();
    if (!session.isIdle || !this.#isAlone("restore", from)) return;
    for (const file of new Set(changes.map((change) => change.path))) {
      const own = changes.filter((change) => change.path === file);
      const isBack = [keyOfText(stage.files().get(file)?.text), own.at(-1)?.after].includes(own[0]?.before);
      const isNamed = skipped.some((left) => left.path === join(stage.cwd, file));
      demand(12, isBack || isNamed, `${file} was neither put back nor named`);
    }
  }

  async undoAndRedo(session: Session): Promise<void> {
    const { stage, demand } = this.#simulation;
    const [files, from, { seq }] = [stage.files(), this.#writers.length, session.state];
    const firsts = fileHistories(undoneChangesOf(session));
    await this.undo(session);
    await session.redo();
    const since = [...session.records()].slice(seq);
    const moves = since.filter(({ event }) => event.type === "move.requested" || event.type === "restore.requested");
    if (moves.length > 2 || !this.#isAlone("restore", from)) return;
    // Redo also makes a change again that somebody had taken back before the undo.
    const wasTakenBack = (path: string): boolean => firsts.get(path)?.first.key === keyOfText(files.get(path)?.text);
    const path = differingPaths(files, stage.files()).find((other) => !wasTakenBack(other));
    demand(21, path === undefined, `undo and redo changed ${path}`);
  }

  /** A power cut takes records with it. */
  forgetAfter(seq: number): void {
    for (const [key, shownAt] of this.#usersKeys) if (shownAt > seq) this.#usersKeys.delete(key);
    for (const other of this.#truths.keys()) if (other > seq) this.#truths.delete(other);
  }

  async checkHistory(replayed: readonly Replayed[]): Promise<void> {
    const { stage, demand } = this.#simulation;
    const chronicle = new Chronicle();
    for (const { record, changes } of this.#truths.size ? replayed : []) chronicle.add(record, changes);
    const { steps, origins } = chronicle;
    const versions = { get: (key: string) => stage.version(key) };
    const history = {
      path: stage.logPath,
      cwd: stage.cwd,
      steps,
      origins,
      versions,
      unrecorded: [],
    } as unknown as History;
    for (const [seq, truth] of this.#truths) {
      const rebuilt = await withProjectAt(history, seq, async ({ files, read }) => {
        const found = new Map<string, { text: string; mode: number }>();
        for (const [path, version] of files)
          found.set(path, { text: Buffer.from((await read(version)) ?? "(lost)").toString(), mode: version.mode });
        return found;
      });
      const [path] = differingPaths(truth, rebuilt);
      demand(21, path === undefined, `a checkout at record ${seq} has another ${path}`);
    }
  }

  #isAlone(writer: string, from: number): boolean {
    return this.#writers.slice(from).every((other) => other === writer);
  }

  /** When work ends that had the files to itself, nothing is left that the log could not know. */
  #noteTruth(actor: string, seq: number, state: SessionState): void {
    const from = this.#begun.get(actor);
    const writer = { shell: "shell", session: "restore" }[chartOf(actor) as string] ?? actor;
    if (from === undefined || !this.#isAlone(writer, from) || workersIn(state).some((other) => other !== actor)) return;
    this.#truths.set(seq, this.#simulation.stage.files());
  }
}
