import { dirname } from "node:path";
import { promisify } from "node:util";
import { codeOf, messageOf, UserError } from "../../../events/common/errors.ts";
import { memo } from "../../../events/common/memo.ts";
import { oneAtATime } from "../../../events/common/one-at-a-time.ts";
import type { Header, LogRecord } from "../../../events/records.ts";
import { applyRecord, foldLog, type SessionState } from "../../../projections/state.ts";
import type { Tree } from "../../../projections/tree.ts";
import { type Disk, type OpenFile, PRIVATE_FILE, PRIVATE_FOLDER, piecesOf, realDisk, writeAll } from "./disk.ts";
import type { Journal, Loaded } from "./journal.ts";
import { lastWorkOfHolder, lockLog, REFRESH_AT_WORK_MS, refreshLock } from "./lock.ts";
import { firstProblems, type Position, RecordCursor, requireHeader } from "./reader.ts";
import { dropSnapshot, loadSnapshot, type Mark, saveSnapshot, sealSnapshot } from "./snapshot.ts";

/** A tail this short folds in a few milliseconds. A longer one gets a snapshot when the session next rests. */
const RESTING_TAIL_BYTES = 64 * 1024;
/** Bounds the tail that a crash in a long trace leaves. */
const WORKING_TAIL_BYTES = 4 * 1024 * 1024;
const BEFORE_FIRST_MESSAGE = /^(entry\.appended|guards\.|input\.)/;
const SEED_CHARS = 1 << 16;

const promised = memo((sync: Disk["fsync"]) => promisify(sync));

/** The lines are not joined first, since one wide letter would then slow the encoding of all. */
function bytesOf(lines: readonly string[]): Buffer {
  const bytes = Buffer.allocUnsafe(lines.reduce((sum, line) => sum + Buffer.byteLength(line) + 1, 0));
  let used = 0;
  for (const line of lines) used = bytes.writeUInt8(0x0a, used + bytes.write(line, used));
  return bytes;
}

/** Some file systems cannot sync a folder. */
function excuseFolder(error: unknown): void {
  if (!["EINVAL", "EPERM", "ENOTSUP"].includes(codeOf(error) ?? "")) throw error;
}

/** A session's log as one JSONL file. */
export class FileJournal implements Journal {
  readonly header: Header;
  readonly path: string;
  abandonedAt?: number;
  readonly #disk: Disk;
  #file?: OpenFile;
  #unlock?: () => void;
  #showingWork?: NodeJS.Timeout;
  /** Where the records begin and end. The file may go on past `end`, with a torn line. */
  #start: Position = { offset: 0, line: 0, seq: 0 };
  #end: Position = this.#start;
  #isTorn = false;
  #lacksNewline = false;
  #snapshot?: Mark;
  /** The file as this journal's last write left it. */
  #rested?: { ctimeMs: number; size: number };
  /** Somebody else has changed the file, so the live state is no longer its fold. */
  #wasEdited = false;
  #isSynced = true;
  #isNew = false;
  readonly #inTurn = oneAtATime();
  /** Records that only set the scene. They wait for one that matters, so that a mere look leaves no trace. */
  #waiting: { record: LogRecord; line: string }[] = [];
  /** The fold of what `seed` wrote, which `load` need not read back. */
  #seeded?: Omit<Loaded, "warnings">;

  private constructor(path: string, header: Header, disk: Disk) {
    this.path = path;
    this.header = header;
    this.#disk = disk;
  }

  /** A new log. Its file appears with its first message. */
  static create(path: string, header: Header, disk: Disk = realDisk): FileJournal {
    return new FileJournal(path, header, disk);
  }

  /** Takes over a log that exists. Only a file with a session's header is ever written to. */
  static open(given: string, disk: Disk = realDisk): FileJournal {
    let file: OpenFile | undefined;
    try {
      const path = disk.realpathSync(given);
      file = { disk, fd: disk.openSync(path, "a+") };
      const { header, start } = requireHeader(file, given);
      const journal = new FileJournal(path, header, disk);
      journal.abandonedAt = lastWorkOfHolder(disk, path, disk.fstatSync(file.fd).mtimeMs);
      journal.#unlock = lockLog(disk, path);
      journal.#file = file;
      journal.#start = journal.#end = start;
      return journal;
    } catch (error) {
      if (file) disk.closeSync(file.fd);
      throw error instanceof UserError ? error : new UserError(`${given} cannot be opened: ${messageOf(error)}`);
    }
  }

  showWorkWhile(isAtWork: () => boolean): void {
    this.#showingWork ??= setInterval(() => {
      if (this.#unlock && isAtWork()) return refreshLock(this.#disk, this.path);
      clearInterval(this.#showingWork);
      this.#showingWork = undefined;
    }, REFRESH_AT_WORK_MS).unref();
  }

  load(): Loaded {
    const file = this.#file;
    const seeded = this.#seeded;
    this.#seeded = undefined;
    if (seeded?.state.seq === this.#end.seq && !this.#waiting.length) return { ...seeded, warnings: [] };
    const snapshot = file && loadSnapshot(file, this.path);
    const cursor = file && new RecordCursor(file, snapshot?.position ?? this.#start);
    const tail = this.#andWaiting(cursor?.read() ?? []);
    const { state, tree } = snapshot ? this.#foldTail(snapshot.state, tail) : foldLog(this.header, tail);
    // Until someone asks for it, a new session's tree would only hold on to what compaction lets go.
    if (!cursor) return { state, warnings: [] };
    this.#end = cursor.position;
    this.#snapshot = snapshot && { position: snapshot.position, checksum: snapshot.checksum };
    this.#rest();
    this.#isTorn = cursor.unended === "torn";
    this.#lacksNewline = cursor.unended === "whole";
    const { damage } = cursor;
    const problems = firstProblems(damage);
    if (this.#isTorn) problems.push(`line ${this.#end.line + 1} was only partly written, and is dropped`);
    return { state, tree, warnings: problems.map((problem) => `${this.path}: ${problem}.`) };
  }

  records(): Iterable<LogRecord> {
    return this.#andWaiting(this.#file ? new RecordCursor(this.#file, this.#start).read() : []);
  }

  append(record: LogRecord): void {
    const line = JSON.stringify(record);
    const { type } = record.event;
    const setsScene =
      type === "session.opened" || type === "policy.changed" || (!this.#end.seq && BEFORE_FIRST_MESSAGE.test(type));
    if (setsScene && !record.facts) {
      this.#waiting.push({ record, line });
      return;
    }
    const lines = [...this.#waiting.map((waiting) => waiting.line), line];
    if (type === "message.queued") this.#restoreIfDeleted();
    this.#write(this.#lacksNewline ? ["", ...lines] : lines, record.seq);
    this.#waiting = [];
    this.#lacksNewline = false;
  }

  seed(records: Iterable<LogRecord>): void {
    // The file gets its name only when it is whole, so nobody goes on with half a session.
    const header = Buffer.from(`${JSON.stringify(this.header)}\n`);
    const unfinished = `${this.path}.new`;
    this.#claimPath();
    const file = this.#openPrivate(unfinished);
    try {
      this.#disk.ftruncateSync(file.fd, 0);
      writeAll(file, header);
      this.#file = file;
      this.#start = this.#end = { offset: header.length, line: 1, seq: 0 };
      const folded = this.#writeAndFold(records);
      this.#disk.fdatasyncSync(file.fd);
      this.#disk.renameSync(unfinished, this.path);
      this.#rest();
      this.#seeded = folded;
    } catch (error) {
      this.#file = undefined;
      this.#disk.closeSync(file.fd);
      this.#disk.rmSync(unfinished, { force: true });
      this.close();
      throw new UserError(`The session could not be copied to ${this.path}: ${messageOf(error)}.`);
    }
  }

  sync(): void {
    this.#restoreIfDeleted();
    if (this.#isSynced || !this.#file) return;
    this.#disk.fdatasyncSync(this.#file.fd);
    if (this.#isNew) this.#syncFolder();
    this.#isSynced = true;
  }

  flush(): Promise<void> {
    return this.#inTurn(async () => {
      if (!this.#file) return;
      this.#restoreIfDeleted();
      const [file, end, disk] = [this.#file, this.#end, this.#disk];
      if (this.#isSynced) return;
      await promised(disk.fdatasync)(file.fd);
      if (this.#isNew) await this.#flushFolder();
      if (this.#file === file && this.#end === end) this.#isSynced = true;
    });
  }

  checkpoint(state: SessionState): void {
    if (!this.#file || this.#waiting.length || this.#lacksNewline || this.#wasEdited) return;
    const tailBytes = this.#end.offset - (this.#snapshot?.position.offset ?? 0);
    // Snapshots grow with the live context, so they come further apart as it grows, or their cost would be quadratic.
    const dueBytes = state.activity.trace
      ? Math.max(WORKING_TAIL_BYTES, state.branch.length * 4096)
      : Math.max(RESTING_TAIL_BYTES, state.branch.length * 64);
    if (tailBytes < dueBytes) return;
    this.#snapshot = saveSnapshot(this.#file, this.path, { state, position: this.#end }, this.#snapshot);
  }

  close(): void {
    try {
      this.sync();
      this.#noticeEdits();
      if (this.#file && this.#snapshot) sealSnapshot(this.#file, this.path);
    } catch (error) {
      throw new UserError(`The session could not be saved to ${this.path}: ${messageOf(error)}.`);
    } finally {
      const file = this.#file;
      this.#unlock?.();
      [this.#file, this.#unlock] = [undefined, undefined];
      if (file) this.#disk.closeSync(file.fd);
    }
  }

  *#andWaiting(written: Iterable<LogRecord>): Generator<LogRecord> {
    yield* written;
    for (const { record } of this.#waiting) yield record;
  }

  #foldTail(from: SessionState, tail: Iterable<LogRecord>): Omit<Loaded, "warnings"> {
    let state = from;
    let tree: Tree | undefined;
    const wholeTree = (): Tree => {
      tree ??= foldLog(this.header, this.records()).tree;
      return tree;
    };
    for (const record of tail) state = applyRecord(state, record, wholeTree).state;
    return { state, tree };
  }

  /** It keeps no more than the live context, unless the records leave their branch. */
  #writeAndFold(records: Iterable<LogRecord>): Omit<Loaded, "warnings"> {
    let { state } = foldLog(this.header, []);
    let tree: Tree | undefined;
    let [lines, length]: [string[], number] = [[], 0];
    const write = (): void => {
      this.#write(lines, state.seq);
      [lines, length] = [[], 0];
    };
    const wholeTree = (): Tree => {
      if (!tree) write();
      tree ??= foldLog(this.header, this.records()).tree;
      return tree;
    };
    for (const record of records) {
      const applied = applyRecord(state, record, wholeTree);
      state = applied.state;
      if (tree) for (const { added } of applied.changes) for (const entry of added) tree.add(entry);
      const line = JSON.stringify(record);
      lines.push(line);
      length += line.length;
      if (length >= SEED_CHARS) write();
    }
    write();
    return { state, tree };
  }

  #rest(): void {
    this.#rested = this.#file && this.#disk.fstatSync(this.#file.fd);
  }

  /** Says whether somebody else changed the file's length since then. */
  #noticeEdits(): boolean {
    const [file, rested] = [this.#file, this.#rested];
    if (!file || !rested) return false;
    const { ctimeMs, size } = this.#disk.fstatSync(file.fd);
    if (ctimeMs === rested.ctimeMs && size === rested.size) return false;
    this.#wasEdited = true;
    this.#snapshot = dropSnapshot(file, this.path);
    return size !== rested.size;
  }

  #write(lines: string[], seq: number): void {
    const file = this.#file ?? this.#createFile();
    if (this.#noticeEdits()) throw new Error("something else has written to the file");
    this.#rested = undefined;
    const bytes = bytesOf(lines);
    if (this.#isTorn) this.#disk.ftruncateSync(file.fd, this.#end.offset);
    // If this write fails halfway, the next one cuts its fragment off first.
    this.#isTorn = true;
    this.#isSynced = false;
    try {
      writeAll(file, bytes);
    } catch (error) {
      this.#disk.ftruncateSync(file.fd, this.#end.offset);
      throw error;
    }
    this.#isTorn = false;
    this.#rest();
    this.#end = { offset: this.#end.offset + bytes.length, line: this.#end.line + lines.length, seq };
  }

  /** Locks the log's path, where there must be nothing yet. */
  #claimPath(): void {
    const disk = this.#disk;
    const { path } = this;
    disk.mkdirSync(dirname(path), { recursive: true, mode: PRIVATE_FOLDER });
    this.#unlock?.();
    this.#unlock = undefined;
    this.#unlock = lockLog(disk, path);
    if (disk.statSync(path, { throwIfNoEntry: false })?.size) throw new Error("another file is there already");
    this.#isNew = true;
  }

  #openPrivate(path: string): OpenFile {
    const disk = this.#disk;
    const fd = disk.openSync(path, "a+", PRIVATE_FILE);
    disk.fchmodSync(fd, PRIVATE_FILE);
    return { disk, fd };
  }

  #fill(write: (file: OpenFile) => void): OpenFile {
    this.#claimPath();
    const file = this.#openPrivate(this.path);
    try {
      write(file);
      return file;
    } catch (error) {
      this.#disk.closeSync(file.fd);
      this.#disk.rmSync(this.path, { force: true });
      throw error;
    }
  }

  #createFile(): OpenFile {
    const header = Buffer.from(`${JSON.stringify(this.header)}\n`);
    this.#file = this.#fill((file) => writeAll(file, header));
    this.#start = this.#end = { offset: header.length, line: 1, seq: 0 };
    return this.#file;
  }

  /** A log that was deleted can still be read through its descriptor, so it is written anew, whole. */
  #restoreIfDeleted(): void {
    const old = this.#file;
    const stats = old && this.#disk.fstatSync(old.fd);
    if (stats && stats.size < this.#end.offset) throw new Error("something else has cut the file short");
    if (!old || stats?.nlink) return;
    this.#file = this.#fill((file) => {
      for (const [piece] of piecesOf(old, 0, this.#end.offset)) writeAll(file, piece);
    });
    this.#disk.closeSync(old.fd);
    this.#rested = undefined;
    this.#isSynced = false;
  }

  /** A new file's name is only safe once its folder is. */
  #syncFolder(): void {
    const fd = this.#disk.openSync(dirname(this.path), "r");
    try {
      this.#disk.fsyncSync(fd);
    } catch (error) {
      excuseFolder(error);
    } finally {
      this.#disk.closeSync(fd);
    }
    this.#isNew = false;
  }

  async #flushFolder(): Promise<void> {
    const fd = this.#disk.openSync(dirname(this.path), "r");
    await promised(this.#disk.fsync)(fd)
      .catch(excuseFolder)
      .finally(() => this.#disk.closeSync(fd));
    this.#isNew = false;
  }
}
