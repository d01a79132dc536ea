import { constants } from "node:fs";
import { oneAtATime } from "../../../events/common/one-at-a-time.ts";
import { type FileChange, UNKEPT } from "../../../events/entries.ts";
import type { Event } from "../../../events/events.ts";
import type { LogRecord } from "../../../events/records.ts";
import { changesIn, isSameContent } from "../../../projections/file-changes.ts";
import type { SessionState } from "../../../projections/state.ts";
import type { Survey, SurveyOptions } from "../../../tools/survey/survey.ts";
import type { FileChange as FileWrite } from "../../../tools/tool.ts";
import type { Clock } from "../clock.ts";
import type { Journal } from "../journal/journal.ts";
import type { Files } from "./files.ts";
import type { Neighbours } from "./neighbours.ts";
import { keyOf, type Versions } from "./versions.ts";

/** A reply that takes longer than this leaves time to survey the project before its first call. */
const PREPARE_AFTER_MS = 400;

export interface Project {
  readonly cwd: string;
  readonly clock: Clock;
  readonly versions: Versions;
  readonly files: Files;
  readonly neighbours?: Neighbours;
  /** Without it, only what tools say that they write is recorded. */
  openSurvey?(from: SurveyOptions["from"]): Promise<Survey>;
}

interface Log {
  readonly state: SessionState;
  post(event: Event): boolean;
  readonly journal: Pick<Journal, "path" | "flush">;
}

function newFileMode(): number {
  return constants.S_IFREG | (0o666 & ~process.umask());
}

/** Whether a call with these subjects changes only the files that it says. */
export function namesItsFiles(subjects: { command?: string } | undefined): boolean {
  return subjects !== undefined && subjects.command === undefined;
}

/** Records what changes in the project, and who did it: a call, a `!command`, a job, or somebody else. */
export class Recorder {
  /** Does work that no look may see half done, even if it has been given up. The next look finds what it then left. */
  readonly betweenLooks: ReturnType<typeof oneAtATime> = oneAtATime();
  readonly #project: Project;
  readonly #log: Log;
  /** The calls and commands that may be changing any file now. */
  readonly #changers = new Set<string>();
  /** The files whose writes were recorded during a look. What that found of them is out of date. */
  readonly #savedMeanwhile = new Set<string>();
  /** The writes that are recorded and may not be made yet, by the call that makes them. */
  readonly #underWay = new Map<string, FileChange[]>();
  /** The jobs that have been watched all along. One that has outlived a failed write was not. */
  readonly #jobs = new Set<string>();
  #opening?: Promise<Survey>;
  #survey?: Survey;
  #cancelPreparing?: () => void;

  constructor(project: Project, log: Log) {
    this.#project = project;
    this.#log = log;
  }

  /** Looks before and after some work. With `isNaming`, what changes in others meanwhile is not its doing. */
  async around<Result>(actor: string, work: () => Promise<Result>, isNaming: boolean = false): Promise<Result> {
    if (!this.#project.openSurvey) return work();
    await this.look();
    const finishing = (): Promise<Result> => work().finally(() => this.#underWay.delete(actor));
    if (isNaming) return finishing();
    this.#changers.add(actor);
    try {
      return await finishing();
    } finally {
      if (this.#changers.has(actor)) await this.look(() => actor, true);
      this.#changers.delete(actor);
    }
  }

  /** Records what has changed since the last look. It is `by` whoever is at work, unless that says otherwise. */
  look(
    by: (change?: FileChange) => string | undefined = () => this.#atWork(),
    isAfterWork: boolean = false,
  ): Promise<void> {
    if (!this.#project.openSurvey) return this.rested;
    return this.betweenLooks(async () => {
      const opening = this.#open();
      this.#savedMeanwhile.clear();
      const underWay = new Map([...this.#underWay.values()].flat().map((write) => [write.path, write]));
      const { origin, changes, unrecorded } = await (await opening).look();
      // A copy must outlast a power cut before anything replaces its file. After work, the next look waits for that.
      const synced = this.#project.versions.sync().catch(() => {});
      if (!isAfterWork) await synced;
      if (opening !== this.#opening) return;
      if (origin) this.#log.post({ type: "project.seen", origin });
      const wroteElsewhere = this.#project.neighbours?.listen();
      const groups = new Map<string | undefined, FileChange[]>();
      for (const change of changes) {
        if (this.#isOwnFile(change.path) || this.#savedMeanwhile.has(change.path)) continue;
        const write = underWay.get(change.path);
        if (write && isSameContent(write.before, change.after)) {
          // The look came too early. The next one says if the write was never made.
          this.#survey?.note([write]);
          continue;
        }
        const actor = wroteElsewhere?.(change) ? undefined : by(change);
        groups
          .set(actor, groups.get(actor) ?? [])
          .get(actor)
          ?.push(change);
      }
      if (isAfterWork && unrecorded && !groups.size) groups.set(by(), []);
      for (const [actor, group] of groups)
        this.#log.post({ type: "files.changed", by: actor, changes: group, unrecorded });
    });
  }

  /** Keeps both versions of a file that a tool is about to write. A version that cannot be kept does not stop it. */
  async keep({ path, before, after }: FileWrite): Promise<FileChange> {
    const { versions, files } = this.#project;
    const keep = (bytes: Uint8Array | undefined): string | null => {
      try {
        return bytes ? versions.put(bytes) : null;
      } catch {
        return UNKEPT + keyOf(bytes as Uint8Array);
      }
    };
    const name = files.nameOf(path);
    const [keyBefore, keyAfter] = [keep(before), keep(after)];
    if (before) await versions.sync().catch(() => {});
    const { mode, isLinked } = files.statsOf(name) ?? {};
    this.#project.neighbours?.announce({ path: name, after: keyAfter });
    const ignored = this.#survey?.isIgnored(name) || undefined;
    return {
      path: name,
      before: keyBefore,
      after: keyAfter,
      modeBefore: mode,
      modeAfter: after && (mode ?? newFileMode()),
      isLinked,
      ignored,
    };
  }

  flush(): Promise<void> {
    return this.#log.journal.flush();
  }

  /** A write is recorded before it is made. This takes back those that a failed call did not make. */
  settle(actor: string, written: readonly FileChange[]): void {
    const unmade = written.toReversed().flatMap((change): FileChange[] => {
      const { path, before, after, modeBefore, modeAfter } = change;
      const bytes = this.#project.files.read(path)?.bytes;
      const isAsBefore = before !== after && (before?.replace(UNKEPT, "") ?? null) === (bytes ? keyOf(bytes) : null);
      return isAsBefore
        ? [{ ...change, before: after, after: before, modeBefore: modeAfter, modeAfter: modeBefore }]
        : [];
    });
    if (!unmade.length || !this.#log.post({ type: "files.changed", by: actor, changes: unmade })) return;
    for (const { path } of unmade) this.#savedMeanwhile.add(path);
    this.#survey?.note(unmade);
  }

  /** Follows the log, for the changes that are recorded without a look, and for the moments that call for one. */
  hear(record: LogRecord): void {
    const { event, facts = [] } = record;
    // After a failed write, the survey may know of changes that the log does not.
    if (event.type === "session.opened") {
      this.close();
      this.#changers.clear();
      this.#underWay.clear();
      this.#jobs.clear();
      [this.#opening, this.#survey] = [undefined, undefined];
    }
    if (event.type === "model.replied") {
      this.#cancelPreparing?.();
      this.#cancelPreparing = undefined;
    }
    if (event.type === "file.saved") {
      this.#savedMeanwhile.add(event.path);
      this.#underWay.set(event.actor, [...(this.#underWay.get(event.actor) ?? []), ...changesIn(record)]);
    }
    for (const { type, actor } of facts) if (type === "tool.ended") this.#underWay.delete(actor);
    if (event.type === "file.saved" || event.type === "files.restored") this.#survey?.note([...changesIn(record)]);
    if (
      event.type === "request.built" &&
      !this.#opening &&
      this.#project.openSurvey &&
      this.#log.state.branch.tools?.length
    ) {
      this.#cancelPreparing ??= this.#project.clock.after(
        PREPARE_AFTER_MS,
        () =>
          void this.#open().then(
            (survey) => survey.prepare(),
            () => {},
          ),
        { unref: true },
      );
    }
    // Work that is left behind may never return, and what changes from then on is not its doing.
    for (const { type, actor } of facts)
      if ((type === "tool.ended" || type === "shell.abandoned") && this.#changers.delete(actor))
        this.look(() => actor).catch(() => {});
    // A command that only looks has had no look before it, and what the user changed until now is not its job's.
    if (event.type === "job.started") {
      this.#jobs.add(event.job);
      this.#lookLater(undefined);
    }
    if (event.type === "job.ended") this.#lookLater(this.#jobs.delete(event.job) ? `job:${event.job}` : undefined);
    const [job] = Object.keys(this.#log.state.activity.jobs);
    if (!job) return;
    // A job cannot be told from the user. What changes during a run is taken as the job's, and between runs as theirs.
    if (facts.some(({ type }) => type === "trace.settled")) this.#lookLater(`job:${job}`);
    else if (facts.some(({ type }) => type === "trace.started")) this.#lookLater(undefined);
  }

  /** The first look of a process that takes up a survey which the log describes. */
  lookFrom(from: SurveyOptions["from"], by: (change?: FileChange) => string | undefined): Promise<void> {
    this.#open(from);
    return this.look(by);
  }

  /** Resolves when no look is under way. */
  get rested(): Promise<void> {
    return this.betweenLooks(async () => {});
  }

  close(): void {
    this.#cancelPreparing?.();
    this.#opening?.then(
      (survey) => survey.close(),
      () => {},
    );
  }

  #open(from?: SurveyOptions["from"]): Promise<Survey> {
    this.#opening ??= (this.#project as Required<Project>).openSurvey(from).then((survey) => {
      this.#survey = survey;
      return survey;
    });
    return this.#opening;
  }

  /** The log may lie in the project, and is no part of its own history. */
  #isOwnFile(name: string): boolean {
    const { path } = this.#log.journal;
    return path !== undefined && name.startsWith(this.#project.files.nameOf(path));
  }

  #lookLater(actor: string | undefined): void {
    if (this.#opening) this.look(() => [...this.#changers][0] ?? actor).catch(() => {});
  }

  #atWork(): string | undefined {
    const { trace, jobs } = this.#log.state.activity;
    const [job] = trace ? Object.keys(jobs) : [];
    return [...this.#changers][0] ?? (job && `job:${job}`);
  }
}
