// Which files a folder holds, and which of them may have changed. It reads none of them.
import { existsSync, type FSWatcher, readdirSync, type Stats } from "node:fs";
import { areSameRules, ignoresFile, ignoresFolder, inherited, type Rules, withRulesOf } from "./ignore-rules.ts";
import { LIMITS, PastLimit } from "./limits.ts";
import { Misnamed } from "./misnamed.ts";
import type { Pace } from "./pace.ts";
import { isAbsence, type Stamp, stampOf, statsAt, vouchesFor } from "./stamp.ts";
import { Watches } from "./watch.ts";

/** Up to here, stamping every file costs less than setting up watches and taking them down. */
const UNWATCHED_ENTRIES = 100;
/** A write through a memory map brings no notice. So where a sweep is this quick, it gets a share of the time. */
const SWEEP = { mostFiles: 5000, msPerFile: 0.01, share: 0.02 };

interface Folder {
  /** From the root: empty, or ending in a slash. */
  path: string;
  identity?: string;
  files: Map<string, Stamp>;
  folders: Map<string, Folder>;
  rules: Rules;
  /** What a repository that starts here ignores besides. The rules from above do not reach into it. */
  repositoryRules?: Rules;
  isInGit: boolean;
  watcher?: FSWatcher;
  /** The names that notices have come for. Undefined if notices cannot be relied on, and it must be listed. */
  noticed?: Set<string>;
}

export interface TreeOptions {
  /** Absolute, without links, and ending in a slash. So are those to leave out. */
  root: string;
  leaveOut: string[];
  pace: Pace;
  /** Whether the folder has files that count even if it is ignored. */
  isNeeded(folder: string): boolean;
  /** Asked in the first walk, of the root and of each folder with a `.git`. Undefined if it is in no repository. */
  enterRepository(folder: string): Promise<Rules | undefined>;
}

const newFolder = (path: string, isInGit: boolean): Folder => ({
  path,
  files: new Map(),
  folders: new Map(),
  rules: [],
  isInGit,
});

/** It outlasts a move. A number is used again as soon as it is free, so it needs the time of birth beside it. */
const identityOf = (path: string, stats: Stats): string => `${stats.dev} ${stats.ino} ${stats.birthtimeMs || path}`;

export class Tree {
  /** The files that may have changed, come or gone. Whoever deals with them empties it. */
  readonly suspects = new Set<string>();
  /** What has ceased to be readable. A folder that never was, such as a container's data, is no news. */
  readonly unreadable: Set<string> = new Set();
  /** Those with a name that is not UTF-8 that have changed in the last refresh. */
  misnamed: string[] = [];
  readonly #misnamed = new Misnamed();
  readonly #toldUnreadable = new Set<string>();
  readonly #options: TreeOptions;
  readonly #root = newFolder("", false);
  readonly #watches = new Watches();
  /** A folder stays left out when it is moved or its rule goes, since its files would seem to be new. */
  readonly #leftOut = new Set<string>();
  #count = { files: 0, folders: 0, outsideGit: 0 };
  #isFirstWalk = true;
  #hasNewHardLink = false;
  #now = 0;
  #sweptUntil = performance.now();

  constructor(options: TreeOptions) {
    this.#options = options;
  }

  stamp(path: string): Stamp | undefined {
    const cut = path.lastIndexOf("/") + 1;
    const folder = this.#nearestFolder(path);
    return folder.path.length === cut ? folder.files.get(path.slice(cut)) : undefined;
  }

  /** False for a path that lies in a folder that is left out, or behind a link. */
  covers(path: string): boolean {
    const folder = this.#nearestFolder(path);
    const end = path.indexOf("/", folder.path.length);
    return end < 0 || !existsSync(this.#options.root + path.slice(0, end));
  }

  isIgnored(path: string): boolean {
    return ignoresFile(this.#nearestFolder(path).rules, this.#options.root + path);
  }

  async refresh(): Promise<void> {
    const { root } = this.#options;
    const areNoticesWhole = await this.#watches.drain();
    const stats = statsAt(root);
    const identity = stats && identityOf(root, stats);
    const isSweep = !areNoticesWhole || identity !== this.#root.identity || this.#takesSweep();
    this.#root.identity = identity;
    this.unreadable.clear();
    this.#hasNewHardLink = false;
    await this.#visit(this.#root, [], isSweep);
    // A change through one name of a file brings no notice for its other names.
    if (this.#hasNewHardLink && !isSweep) await this.#visit(this.#root, [], true);
    const misnamed = this.#misnamed.changed();
    this.misnamed = this.#isFirstWalk ? [] : misnamed.map((path) => path.slice(root.length));
    this.#isFirstWalk = false;
  }

  close(): void {
    this.#watches.close();
  }

  #nearestFolder(path: string): Folder {
    let folder = this.#root;
    for (let end = path.indexOf("/"); end >= 0; end = path.indexOf("/", end + 1)) {
      const inner = folder.folders.get(path.slice(folder.path.length, end));
      if (!inner) break;
      folder = inner;
    }
    return folder;
  }

  #noteUnreadable(path: string): void {
    if (!this.#toldUnreadable.has(path)) this.unreadable.add(path);
    this.#toldUnreadable.add(path);
  }

  #takesSweep(): boolean {
    const due = this.#sweptUntil + (this.#count.files * SWEEP.msPerFile) / SWEEP.share;
    if (this.#count.files > SWEEP.mostFiles || due > performance.now()) return false;
    this.#sweptUntil = due;
    return true;
  }

  /** A sweep lists every folder from here down, whatever the notices say. */
  async #visit(folder: Folder, outer: Rules, isSweep: boolean): Promise<void> {
    const { root, pace } = this.#options;
    const { noticed } = folder;
    const isListed = isSweep || !noticed || noticed.has(".gitignore");
    if (!isListed && noticed.size) folder.noticed = new Set();
    const names = isListed ? this.#list(folder) : noticed;
    const { rules } = folder;
    if (isListed) await this.#readRules(folder, outer, names);
    const renewed = new Set<Folder>();
    this.#now = Date.now();
    // Notices that come during a pause are for the next look.
    for (const name of names.size ? [...names] : []) {
      const identity = folder.folders.get(name)?.identity;
      const inner = this.#examine(folder, name);
      if (inner && (inner.identity !== identity || noticed?.has(name))) renewed.add(inner);
      if (pace.isDue) await pace.pause();
    }
    const hasNewRules = rules !== folder.rules;
    for (const inner of folder.folders.values()) {
      const isSwept = isSweep || hasNewRules || renewed.has(inner);
      if (!isSwept && inner.noticed?.size === 0 && !inner.folders.size) continue;
      await this.#visit(inner, inherited(folder.rules, root + inner.path), isSwept);
    }
  }

  /** The names that are in the folder, or were. The watch starts first, so that no change falls between the two. */
  #list(folder: Folder): Set<string> {
    const path = this.#options.root + folder.path;
    const earlier = folder.watcher;
    folder.watcher = folder.noticed = undefined;
    const names = [...folder.files.keys(), ...folder.folders.keys()];
    try {
      const stats = this.#count.files + this.#count.folders > UNWATCHED_ENTRIES ? statsAt(path) : undefined;
      const onNotice = (name: string | null): void => {
        if (!name) folder.noticed = undefined;
        else folder.noticed?.add(name);
      };
      folder.watcher = stats && this.#watches.add(path, stats.dev, onNotice);
      const listed = readdirSync(path);
      if (folder.watcher) folder.noticed = new Set();
      return new Set(names.concat(listed));
    } catch (error) {
      if (isAbsence(error)) return new Set(names);
      this.#noteUnreadable(folder.path || ".");
      return new Set();
    } finally {
      this.#watches.remove(earlier);
    }
  }

  async #readRules(folder: Folder, outer: Rules, names: Set<string>): Promise<void> {
    const path = this.#options.root + folder.path;
    if (this.#isFirstWalk && (names.has(".git") || !folder.path)) {
      folder.repositoryRules = await this.#options.enterRepository(folder.path);
      folder.isInGit ||= folder.repositoryRules !== undefined;
    }
    const above = folder.repositoryRules ?? outer;
    const rules = names.has(".gitignore") ? withRulesOf(`${path}.gitignore`, path, above) : above;
    if (!areSameRules(rules, folder.rules)) folder.rules = rules;
  }

  /** Brings one name up to date. If it is a folder that counts, that is returned. */
  #examine(folder: Folder, name: string): Folder | undefined {
    if (name === ".git") return undefined;
    const path = folder.path + name;
    let stats: Stats | undefined;
    try {
      stats = statsAt(this.#options.root + path);
      if (!stats && name.includes("\ufffd")) this.#misnamed.suspect(this.#options.root + folder.path);
    } catch {
      this.#noteUnreadable(path);
      return undefined;
    }
    if (stats?.isFile() || stats?.isSymbolicLink()) this.#setFile(folder, name, stats);
    else this.#dropFile(folder, name);
    if (stats?.isDirectory()) return this.#setFolder(folder, name, stats);
    this.#dropFolder(folder, name);
    return undefined;
  }

  #setFile(folder: Folder, name: string, stats: Stats): void {
    if (stats.nlink > 1) folder.noticed?.add(name);
    const old = folder.files.get(name);
    if (vouchesFor(old, stats)) return;
    this.#hasNewHardLink ||= stats.nlink > 1;
    folder.files.set(name, stampOf(stats, this.#now));
    this.suspects.add(folder.path + name);
    if (old) return;
    if (++this.#count.files > LIMITS.files) throw new PastLimit(LIMITS.files, "files");
    this.#countOutsideGit(folder);
  }

  #setFolder(parent: Folder, name: string, stats: Stats): Folder | undefined {
    const { root, leaveOut, isNeeded } = this.#options;
    const path = `${parent.path}${name}/`;
    const identity = identityOf(path, stats);
    const known = parent.folders.get(name);
    if (known) return Object.assign(known, { identity });
    const isIgnored = this.#leftOut.has(identity) || ignoresFolder(parent.rules, root + parent.path, name);
    if (leaveOut.includes(root + path) || (isIgnored && !isNeeded(path))) {
      this.#leftOut.add(identity);
      return undefined;
    }
    const folder = { ...newFolder(path, parent.isInGit), identity };
    parent.folders.set(name, folder);
    if (++this.#count.folders > LIMITS.files) throw new PastLimit(LIMITS.files, "folders");
    this.#countOutsideGit(parent);
    return folder;
  }

  #countOutsideGit(folder: Folder): void {
    if (this.#isFirstWalk && !folder.isInGit && ++this.#count.outsideGit > LIMITS.filesOutsideGit)
      throw new PastLimit(LIMITS.filesOutsideGit, "files and folders outside any git repository");
  }

  #dropFile(folder: Folder, name: string): void {
    if (!folder.files.delete(name)) return;
    this.#count.files--;
    this.suspects.add(folder.path + name);
  }

  #dropFolder(parent: Folder, name: string): void {
    const folder = parent.folders.get(name);
    if (!folder) return;
    parent.folders.delete(name);
    this.#count.folders--;
    this.#watches.remove(folder.watcher);
    for (const file of folder.files.keys()) this.#dropFile(folder, file);
    for (const inner of folder.folders.keys()) this.#dropFolder(folder, inner);
  }
}
