// Throwaway copies of the project as it was, in which commands can run.
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { glob } from "tinyglobby";
import { UserError } from "../../../events/common/errors.ts";
import { startingPoint } from "../../../projections/history/chronicle.ts";
import { git } from "../../../tools/survey/git.ts";
import { Pace } from "../../../tools/survey/pace.ts";
import { checkOut } from "./checkout.ts";
import type { History } from "./read.ts";

const DEPENDENCIES = ["node_modules", ".venv", "venv", "vendor"];

/** One copy at a time, always at the same path. Ignored dependencies are copied once, and move from each to the next. */
export class Scratch {
  readonly folder: string;
  readonly #history: History;
  readonly #root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "reprise-scratch-")));
  readonly #others: string[];
  readonly #onCopy: (path: string) => void;
  readonly #remove = (): void => fs.rmSync(this.#root, { recursive: true, force: true, maxRetries: 3 });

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
      return inner;
    });
  }

  /** Makes `folder` a fresh copy at this record. It resolves with what is missing from it. */
  async moveTo(seq: number): Promise<string[]> {
    const last = join(this.#root, "last");
    if (fs.existsSync(this.folder)) fs.renameSync(this.folder, last);
    const { missing } = await checkOut(this.#history, seq, this.folder);
    const patterns = ["", "*/", "*/*/"].flatMap((depth) => DEPENDENCIES.map((name) => depth + name));
    const options = {
      cwd: this.#history.cwd,
      onlyDirectories: true,
      expandDirectories: false,
      followSymbolicLinks: false,
    };
    const found = await glob(patterns, options);
    for (const path of [...found.sort().map((name) => name.replace(/\/$/, "")), ...this.#others])
      this.#bring(path, last);
    fs.rmSync(last, { recursive: true, force: true, maxRetries: 3 });
    await new Pace().awaited(() => this.#addRepository(seq));
    return missing;
  }

  close(): void {
    process.off("exit", this.#remove);
    this.#remove();
  }

  #bring(path: string, last: string): void {
    const [target, earlier] = [join(this.folder, path), join(last, path)];
    const hasPlace = (at: string): boolean =>
      fs.existsSync(dirname(at)) && fs.realpathSync(dirname(at)) === dirname(at);
    if (fs.lstatSync(target, { throwIfNoEntry: false }) || !hasPlace(target)) return;
    if (hasPlace(earlier) && fs.existsSync(earlier)) fs.renameSync(earlier, target);
    else {
      this.#onCopy(path);
      // Links stay relative, so that a workspace's packages are those of the copy.
      const how = { recursive: true, verbatimSymlinks: true, mode: fs.constants.COPYFILE_FICLONE };
      fs.cpSync(fs.realpathSync(join(this.#history.cwd, path)), target, how);
    }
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
