// Finds what changed in a folder from one look to the next, and keeps both versions. It knows nothing of sessions.
import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { join, relative, resolve, sep } from "node:path";
import { messageOf } from "../../events/common/errors.ts";
import type { FileChange, Origin } from "../../events/entries.ts";
import type { Rules } from "./ignore-rules.ts";
import { isSameContent, Keeper } from "./keeper.ts";
import { LIMITS, PastLimit } from "./limits.ts";
import { type Base, expand, type Files, storeManifest, type Version, type Versions } from "./origin.ts";
import { Pace } from "./pace.ts";
import { type Blob, isOnDisk, Repository } from "./repository.ts";
import type { Stamp } from "./stamp.ts";
import { Tree } from "./tree.ts";

export type { Versions };

export interface SurveyOptions {
  cwd: string;
  versions: Versions;
  /** reprise's own folders. */
  leaveOut: string[];
  /** A recorded state to go on from. If it cannot be rebuilt, the first look gives a new origin. */
  from?: { origin: Origin; changes: FileChange[] };
}

export interface Look {
  /** The state to which later changes apply. The first look gives it, unless it goes on `from` one. */
  origin?: Origin;
  /** Since the last look. Paths are relative to the folder, with forward slashes. */
  changes: FileChange[];
  /** Why some or all cannot be recorded. */
  unrecorded?: string;
}

export interface Survey {
  /** It never rejects. Two looks must not overlap. */
  look(): Promise<Look>;
  /** Takes in changes that were recorded without it. The next look reports where the disk differs from them. */
  note(changes: FileChange[]): void;
  /** Whether a change to this file would be marked as ignored. It knows the rules of the last look. */
  isIgnored(path: string): boolean;
  /** Gets ahead of the first look. It stores nothing, and holds up no exit. */
  prepare(): void;
  close(): void;
}

export const openSurvey = (options: SurveyOptions): Survey => new FolderSurvey(options);

const realFolder = (path: string): string => join(existsSync(path) ? realpathSync(path) : resolve(path), "/");

function inWords(gaps: Iterable<[reason: string, paths: Iterable<string>]>): string | undefined {
  const phrases = [...gaps].flatMap(([reason, paths]) => {
    const [first, ...others] = paths;
    return first === undefined ? [] : `${first}${others.length ? ` and ${others.length} more` : ""}: ${reason}`;
  });
  return phrases.join("; ") || undefined;
}

class FolderSurvey implements Survey {
  readonly #options: SurveyOptions;
  readonly #root: string;
  readonly #pace = new Pace();
  readonly #tree: Tree;
  readonly #repositories: Repository[] = [];
  /** Until there is an origin, the files of the commits. From then on, every file as last recorded. */
  #known: Files = new Map();
  readonly #commits = new Map<string, { commit: string; prefix: string; blobs: Map<string, Blob> }>();
  readonly #tracked = new Set<string>();
  readonly #neededFolders = new Set<string>();
  #notes: FileChange[] = [];
  #hasOrigin = false;
  #walked?: Promise<void>;
  /** Why the survey has ended. */
  #failure?: string;

  constructor(options: SurveyOptions) {
    this.#options = options;
    this.#root = realFolder(options.cwd);
    this.#tree = new Tree({
      root: this.#root,
      leaveOut: options.leaveOut.map(realFolder),
      pace: this.#pace,
      isNeeded: (folder): boolean => this.#neededFolders.has(folder),
      enterRepository: (folder): Promise<Rules | undefined> => this.#enterRepository(folder),
    });
  }

  prepare(): void {
    this.#walked ??= this.#walk().catch((error) => this.#fail(error));
  }

  look(): Promise<Look> {
    return this.#pace.awaited(async () => {
      const wasPrepared = this.#walked !== undefined;
      this.prepare();
      await this.#walked;
      try {
        if (this.#failure === undefined && wasPrepared) await this.#tree.refresh();
        if (this.#failure === undefined) return await (this.#hasOrigin ? this.#findChanges() : this.#findOrigin());
      } catch (error) {
        this.#fail(error);
      }
      return { changes: [], unrecorded: this.#failure };
    });
  }

  note(changes: FileChange[]): void {
    if (this.#failure === undefined) this.#notes = this.#notes.concat(changes);
  }

  isIgnored(path: string): boolean {
    const inner = this.#innerPath(path);
    return inner !== undefined && this.#isIgnored(inner);
  }

  close(): void {
    this.#failure ??= "the survey was closed";
    this.#pace.stop();
    this.#tree.close();
    for (const { objects } of this.#repositories) objects.close();
  }

  #fail(error: unknown): void {
    this.#failure ??= messageOf(error);
    this.close();
  }

  async #walk(): Promise<void> {
    if (realFolder(homedir()).startsWith(this.#root)) throw new Error("a home folder is too large to record");
    const { from, versions } = this.#options;
    if (from) {
      const { files, repositories, lost } = await expand(this.#root, from.origin, versions, this.#pace);
      this.#repositories.push(...repositories);
      this.#hasOrigin = !lost.length;
      if (this.#hasOrigin) this.#goOnFrom(files, from.changes);
    }
    await this.#tree.refresh();
    for (const [path, { blob }] of this.#known) {
      const stamp = blob && this.#tree.stamp(path);
      if (stamp) isOnDisk(blob, this.#root + path, stamp);
      else this.#tree.suspects.add(path);
      if (this.#pace.isDue) await this.#pace.pause();
    }
  }

  #goOnFrom(files: Files, changes: FileChange[]): void {
    this.#known = files;
    this.#notes = changes.concat(this.#notes);
    for (const [path, { blob }] of files) this.#need(path, blob !== undefined);
  }

  #need(path: string, isTracked: boolean): void {
    if (isTracked) this.#tracked.add(path);
    for (let end = path.lastIndexOf("/"); end > 0; end = path.lastIndexOf("/", end - 1)) {
      const { size } = this.#neededFolders;
      if (this.#neededFolders.add(path.slice(0, end + 1)).size === size) break;
    }
  }

  async #enterRepository(folder: string): Promise<Rules | undefined> {
    const repository = await Repository.around(this.#root + folder);
    if (!repository || (folder && repository.prefix)) return undefined;
    const { head: commit, prefix } = repository;
    this.#repositories.push(repository);
    if (this.#commits.size >= LIMITS.repositories) throw new PastLimit(LIMITS.repositories, "repositories");
    const listing = commit && !this.#hasOrigin ? repository.indexedFiles(commit, prefix, this.#pace) : undefined;
    const [rules, blobs] = await Promise.all([repository.outerRules(), listing]);
    if (commit && blobs?.size) this.#commits.set(folder, { commit, prefix, blobs });
    for (const [name, blob] of blobs ?? []) {
      this.#known.set(folder + name, { blob, mode: blob.mode });
      this.#need(folder + name, true);
    }
    return rules;
  }

  async #findOrigin(): Promise<Look> {
    const bases = new Map(
      [...this.#commits].map(([folder, { commit, blobs }]) => [folder, this.#base(folder, commit, blobs)]),
    );
    const keeper = new Keeper(this.#options.versions, LIMITS.firstLook);
    const others = new Map<string, Version | null>();
    for (const [path, stamp] of await this.#takeSuspects()) {
      const version = stamp && this.#versionOnDisk(path, stamp, keeper);
      if (version || this.#known.has(path)) others.set(path, version ?? null);
      this.#record(path, version);
      if (this.#pace.isDue) await this.#pace.pause();
    }
    const { commit, prefix } = this.#commits.get("") ?? {};
    const manifest = storeManifest(this.#options.versions, bases, others);
    this.#commits.clear();
    this.#notes = [];
    this.#hasOrigin = true;
    return { origin: { ...(commit && { commit }), ...(prefix && { prefix }), manifest }, changes: [] };
  }

  /** Takes the modes that most of a commit's files have on disk as theirs, so that no umask makes them all differ. */
  #base(folder: string, commit: string, blobs: Map<string, Blob>): Base {
    const leads: Record<number, number> = {};
    const modes: Base["modes"] = {};
    for (const { mode, stamp } of blobs.values()) {
      if (!stamp) continue;
      if (!leads[mode]) modes[mode] = stamp.mode;
      leads[mode] = (leads[mode] ?? 0) + (modes[mode] === stamp.mode ? 1 : -1);
    }
    for (const [name, blob] of blobs) this.#known.set(folder + name, { blob, mode: modes[blob.mode] ?? blob.mode });
    return { commit, modes };
  }

  async #findChanges(): Promise<Look> {
    this.#takeNotes();
    const keeper = new Keeper(this.#options.versions, LIMITS.laterLook);
    const changes: FileChange[] = [];
    for (const [path, stamp] of await this.#takeSuspects()) {
      if (this.#pace.isDue) await this.#pace.pause();
      const old = this.#known.get(path);
      const before = old?.blob ? await keeper.blob(path, old.blob) : (old?.key ?? null);
      const now = stamp && this.#versionOnDisk(path, stamp, keeper);
      const after = now?.key ?? null;
      this.#record(path, now);
      const isSame = before && after ? isSameContent(before, after) && old?.mode === now?.mode : before === after;
      if (isSame) continue;
      const modes = { ...(old && { modeBefore: old.mode }), ...(now && { modeAfter: now.mode }) };
      changes.push({ path, before, after, ...modes, ...((now ?? old)?.ignored && { ignored: true }) });
    }
    changes.sort((a, b) => (a.path < b.path ? -1 : 1));
    const { unreadable, misnamed } = this.#tree;
    const unrecorded = inWords([...keeper.gaps, ["not readable", unreadable], ["the name is not UTF-8", misnamed]]);
    return { changes, ...(unrecorded && { unrecorded }) };
  }

  #takeNotes(): void {
    for (const change of this.#notes.splice(0)) {
      const path = this.#innerPath(change.path);
      if (path === undefined) continue;
      const stamp = this.#tree.stamp(path);
      const old = this.#known.get(path);
      // It lies in a folder that is left out, or behind a link.
      if (!stamp && !old && !this.#tree.covers(path)) continue;
      const mode = change.modeAfter ?? old?.mode ?? stamp?.mode ?? 0o100644;
      const ignored = change.ignored || this.#isIgnored(path) || undefined;
      this.#record(path, change.after === null ? undefined : { key: change.after, mode, ignored });
      this.#tree.suspects.add(path);
    }
  }

  /** Those that git does not vouch for. The small come first, so that a limit on bytes costs the fewest files. */
  async #takeSuspects(): Promise<[string, Stamp | undefined][]> {
    const suspects: [string, Stamp | undefined][] = [];
    for (const path of this.#tree.suspects) {
      const [stamp, old] = [this.#tree.stamp(path), this.#known.get(path)];
      const isAsCommitted =
        stamp && old?.blob && old.mode === stamp.mode && isOnDisk(old.blob, this.#root + path, stamp);
      if (!isAsCommitted) suspects.push([path, stamp]);
      if (this.#pace.isDue) await this.#pace.pause();
    }
    this.#tree.suspects.clear();
    return suspects.sort(([, a], [, b]) => (a?.size ?? 0) - (b?.size ?? 0));
  }

  #versionOnDisk(path: string, stamp: Stamp, keeper: Keeper): Version {
    const isIgnored = this.#isIgnored(path);
    const key = keeper.file(this.#root, path, stamp, isIgnored, this.#known.get(path)?.key);
    return { key, mode: stamp.mode, ignored: isIgnored || undefined };
  }

  /** A file stays ignored when its rule goes, so that deleting `.gitignore` puts no secret in a patch. */
  #isIgnored(path: string): boolean {
    return this.#known.get(path)?.ignored ?? (!this.#tracked.has(path) && this.#tree.isIgnored(path));
  }

  #record(path: string, version: Version | undefined): void {
    if (version) this.#known.set(path, version);
    else this.#known.delete(path);
  }

  /** Undefined outside the folder. */
  #innerPath(path: string): string | undefined {
    const { cwd } = this.#options;
    const paths = [cwd, this.#root].map((folder) => relative(folder, resolve(cwd, path)).replaceAll(sep, "/"));
    return paths.find((inner) => !/^\.\.(\/|$)/.test(inner));
  }
}
