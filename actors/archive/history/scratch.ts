// Throwaway copies of the project as it was, in which commands can run.
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, isAbsolute, join, posix, relative, resolve, sep } from "node:path";
import { glob } from "tinyglobby";
import { UserError } from "../../../events/common/errors.ts";
import { startingPoint } from "../../../projections/history/chronicle.ts";
import { git } from "../../../tools/survey/git.ts";
import type { Files, Version } from "../../../tools/survey/origin.ts";
import { Pace } from "../../../tools/survey/pace.ts";
import { type Stamp, stampOf, statsAt, vouchesFor } from "../../../tools/survey/stamp.ts";
import { isInProject, withProjectAt, writeAll } from "./checkout.ts";
import type { History } from "./read.ts";

const DEPENDENCIES = ["node_modules", ".venv", "venv", "vendor"];

const remove = (path: string): void => fs.rmSync(path, { recursive: true, force: true, maxRetries: 3 });
const nameOf = ({ blob, key, mode }: Version): string => `${blob?.id ?? key} ${mode}`;

function foldersOf(files: Files): Set<string> {
  const folders = new Set(["."]);
  for (const path of files.keys())
    for (let folder = posix.dirname(path); !folders.has(folder); folder = posix.dirname(folder)) folders.add(folder);
  return folders;
}

/** One copy, which moves from record to record. Only what differs is written, and ignored dependencies are copied once. */
export class Scratch {
  readonly folder: string;
  readonly #history: History;
  readonly #root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "reprise-scratch-")));
  readonly #others: string[];
  readonly #onCopy: (path: string) => void;
  readonly #remove = (): void => remove(this.#root);
  /** Each file as it was before a command could touch it. */
  #written = new Map<string, { version: string; stamp: Stamp }>();
  readonly #brought = new Set<string>();

  /** `others` are further ignored paths to bring from the project as it is now. */
  constructor(history: History, others: readonly string[], onCopy: (path: string) => void) {
    process.once("exit", this.#remove);
    this.#history = history;
    this.#onCopy = onCopy;
    this.folder = join(this.#root, "now", basename(history.cwd));
    this.#others = others.map((path) => {
      const inner = relative(history.cwd, resolve(history.cwd, path));
      if (!inner || inner.startsWith("..") || isAbsolute(inner) || !fs.existsSync(join(history.cwd, inner)))
        throw new UserError(`${path} is not in ${history.cwd}.`);
      return inner.replaceAll(sep, "/");
    });
  }

  /** Makes `folder` a fresh copy at this record. It resolves with what is missing from it. */
  async moveTo(seq: number): Promise<string[]> {
    const { files, missing } = await withProjectAt(this.#history, seq, async (project) => {
      const files: Files = new Map([...project.files].filter(([path]) => isInProject(path)));
      const lacking = new Map(files);
      this.#clear(".", lacking, foldersOf(files));
      fs.mkdirSync(this.folder, { recursive: true });
      return { ...(await writeAll({ ...project, files: lacking }, this.folder)), files };
    });
    const patterns = ["", "*/", "*/*/"].flatMap((depth) => DEPENDENCIES.map((name) => depth + name));
    const options = {
      cwd: this.#history.cwd,
      onlyDirectories: true,
      expandDirectories: false,
      followSymbolicLinks: false,
    };
    const found = await glob(patterns, options);
    for (const path of [...found.sort().map((name) => name.replace(/\/$/, "")), ...this.#others]) this.#bring(path);
    await new Pace().awaited(() => this.#addRepository(seq));
    this.#stamp(files);
    return missing;
  }

  close(): void {
    process.off("exit", this.#remove);
    this.#remove();
  }

  /** Removes all at this path that a fresh copy would not hold, and takes the files that stay out of `lacking`. */
  #clear(path: string, lacking: Files, folders: Set<string>): void {
    const [target, version, written] = [join(this.folder, path), lacking.get(path), this.#written.get(path)];
    const stats = statsAt(target);
    if (!stats) return;
    if (this.#brought.has(path) && !version && !folders.has(path)) return;
    const wasBrought = this.#brought.delete(path);
    if (stats.isDirectory() && folders.has(path) && !wasBrought)
      for (const name of fs.readdirSync(target)) this.#clear(posix.join(path, name), lacking, folders);
    else if (version && written?.version === nameOf(version) && vouchesFor(written.stamp, stats)) lacking.delete(path);
    else remove(target);
  }

  #stamp(files: Files): void {
    const now = Date.now();
    this.#written = new Map();
    for (const [path, version] of files) {
      const stats = statsAt(join(this.folder, path));
      if (stats && !this.#brought.has(path))
        this.#written.set(path, { version: nameOf(version), stamp: stampOf(stats, now) });
    }
  }

  #bring(path: string): void {
    const target = join(this.folder, path);
    const hasPlace = fs.existsSync(dirname(target)) && fs.realpathSync(dirname(target)) === dirname(target);
    if (statsAt(target) || !hasPlace) return;
    this.#onCopy(path);
    // Links stay relative, so that a workspace's packages are those of the copy.
    const how = { recursive: true, verbatimSymlinks: true, mode: fs.constants.COPYFILE_FICLONE };
    fs.cpSync(fs.realpathSync(join(this.#history.cwd, path)), target, how);
    this.#brought.add(path);
  }

  /** A repository of its own, at the first commit. It borrows the project's objects, and has no remote to push to. */
  async #addRepository(seq: number): Promise<void> {
    const { commit, prefix } = startingPoint(this.#history, seq)?.origin ?? {};
    if (!commit || prefix || !/^[\da-f]+$/.test(commit)) return;
    const { text, isOk } = await git(this.#history.cwd, "rev-parse", "--git-path", "objects");
    if (!isOk || !(await git(this.folder, "init", "--quiet")).isOk) return;
    fs.writeFileSync(join(this.folder, ".git/objects/info/alternates"), resolve(this.#history.cwd, text.trim()));
    await git(this.folder, "reset", "--quiet", commit);
  }
}

export const openScratch = (...args: ConstructorParameters<typeof Scratch>): Scratch => new Scratch(...args);
