import { createHash } from "node:crypto";
import { statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { checkoutAround } from "../files/repository.ts";
import { git, Objects } from "./git.ts";
import { ignoresFile, type Rules, withRulesOf } from "./ignore-rules.ts";
import type { Pace } from "./pace.ts";
import { bytesAt, isLink, type Stamp, vouchesFor } from "./stamp.ts";

/** A file of a commit. */
export interface Blob {
  repository: Repository;
  id: string;
  size: number;
  /** One of git's three. */
  mode: number;
  /** A stamp under which the file on disk held just these bytes. */
  stamp?: Stamp;
  /** What the index says of the file on disk, if it says that it holds these bytes. */
  indexed?: { ctimeMs: number; mtimeMs: number; ino: number };
}

const TREE_ENTRY = /(\d+) (\w+) (\w+) +(\S+)\t([^\0]*)\0/g;
const INDEX_ENTRY = /\d+ (\w+) 0\t([^\0]*)\0 +ctime: (\d+):(\d+)\s+mtime: (\d+):(\d+)\s+dev: \d+\s+ino: (\d+)/g;
/** These may change a file's bytes and not its size. A change of line endings shows in the size. */
const UNFILTERED = ":(attr:!filter !working-tree-encoding !ident)";

const milliseconds = (seconds?: string, nanoseconds?: string): number =>
  Number(seconds) * 1000 + Number(nanoseconds) / 1e6;

/** A git repository, as seen from one of its folders. */
export class Repository {
  readonly objects: Objects;
  /** The folder's place in the repository: empty, or ending in a slash. */
  readonly prefix: string;
  /** Undefined before the first commit. */
  readonly head: string | undefined;
  readonly #top: string;
  readonly #gitDir: string;
  readonly #commonDir: string;

  static async around(folder: string): Promise<Repository | undefined> {
    if (!checkoutAround(folder)) return undefined;
    const places = ["--absolute-git-dir", "--git-common-dir", "--show-prefix"];
    const { text } = await git(folder, "rev-parse", ...places, "--quiet", "--verify", "HEAD");
    const lines = text.split("\n");
    return lines.length > places.length ? new Repository(folder, lines) : undefined;
  }

  private constructor(folder: string, [gitDir = "", commonDir = "", prefix = "", head]: string[]) {
    this.#top = resolve(folder, prefix.replace(/[^/]+/g, ".."));
    this.#gitDir = gitDir;
    this.#commonDir = resolve(folder, commonDir);
    this.objects = new Objects(this.#commonDir);
    this.prefix = prefix;
    this.head = head || undefined;
  }

  /** A commit's files below a folder, by their paths from there. Undefined if the commit is gone. */
  async files(commit: string, prefix: string, pace: Pace): Promise<Map<string, Blob> | undefined> {
    const below = prefix ? [prefix] : [];
    const args = ["--literal-pathspecs", "ls-tree", "-rzl", "--end-of-options", commit, ...below];
    const { text, isOk } = await git(this.#top, ...args);
    if (!isOk) return undefined;
    const files = new Map<string, Blob>();
    for (const [, mode = "", type, id = "", size, path = ""] of text.matchAll(TREE_ENTRY)) {
      if (type !== "blob") continue;
      const blob = { repository: this, id, size: Number(size), mode: Number.parseInt(mode, 8) };
      files.set(path.slice(prefix.length), blob);
      if (pace.isDue) await pace.pause();
    }
    return files;
  }

  /** As `files`, with what the index knows of them. That spares reading them. */
  async indexedFiles(commit: string, prefix: string, pace: Pace): Promise<Map<string, Blob> | undefined> {
    const writtenAt = statSync(join(this.#gitDir, "index"), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    const listing = git(this.#top, "ls-files", "-z", "--stage", "--debug", "--", UNFILTERED);
    const [files, { text }] = await Promise.all([this.files(commit, prefix, pace), listing]);
    for (const [, id, path = "", ...numbers] of text.matchAll(INDEX_ENTRY)) {
      const blob = path.startsWith(this.prefix) ? files?.get(path.slice(this.prefix.length)) : undefined;
      const [ctimeMs, mtimeMs] = [milliseconds(numbers[0], numbers[1]), milliseconds(numbers[2], numbers[3])];
      // In the second in which the index was written, a file may have changed again unseen.
      const isSettled = Math.floor(ctimeMs / 1000) < Math.floor(writtenAt / 1000);
      if (blob && blob.id === id && isSettled) blob.indexed = { ctimeMs, mtimeMs, ino: Number(numbers[4]) };
      if (pace.isDue) await pace.pause();
    }
    return files;
  }

  /** The rules that reach the folder from outside it. None if they ignore it whole, as a repository of dotfiles does. */
  async outerRules(): Promise<Rules> {
    const { text } = await git(this.#top, "config", "--path", "core.excludesFile");
    const usual = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git", "ignore");
    let folder = join(this.#top, "/");
    let rules = withRulesOf(resolve(this.#top, text.trim() || usual), folder, []);
    rules = withRulesOf(join(this.#commonDir, "info", "exclude"), folder, rules);
    for (const step of this.prefix.match(/[^/]+\//g) ?? []) {
      rules = withRulesOf(`${folder}.gitignore`, folder, rules);
      folder += step;
    }
    return this.prefix && ignoresFile(rules, folder) ? [] : rules;
  }
}

const isSameTime = (a: number, b: number): boolean => Math.abs(a - b) < 0.001;

/** Whether the file on disk holds the blob's very bytes. It is read only if no stamp tells. */
export function isOnDisk(blob: Blob, path: string, stamp: Stamp): boolean {
  if (stamp.size !== blob.size || isLink(stamp.mode) !== isLink(blob.mode)) return false;
  if (vouchesFor(blob.stamp, stamp)) return true;
  const { indexed } = blob;
  const isAsIndexed =
    indexed?.ino === stamp.ino % 2 ** 32 &&
    isSameTime(indexed.ctimeMs, stamp.ctimeMs) &&
    isSameTime(indexed.mtimeMs, stamp.mtimeMs);
  if (!isAsIndexed) {
    const bytes = bytesAt(path, stamp.mode);
    const hash = createHash(blob.id.length === 40 ? "sha1" : "sha256");
    if (!bytes || hash.update(`blob ${bytes.length}\0`).update(bytes).digest("hex") !== blob.id) return false;
  }
  blob.stamp = stamp;
  return true;
}
