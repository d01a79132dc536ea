import { Check } from "@sinclair/typebox/value";
import { recordFault } from "../../../events/check.ts";
import { codeOf, messageOf, UserError } from "../../../events/common/errors.ts";
import { jsonFaultOf, MAX_RECORD_DEPTH, parseJson } from "../../../events/common/json-limits.ts";
import { Header, type LogRecord } from "../../../events/records.ts";
import { type Disk, type OpenFile, readRange, realDisk } from "./disk.ts";
import { LOG_VERSION } from "./journal.ts";
import { linesOf } from "./lines.ts";

const LONGEST_HEADER_BYTES = 1 << 14;
const NEWLINE = 10;

/** A place between two lines: how many bytes and lines, and which record, lie before it. */
export interface Position {
  offset: number;
  line: number;
  seq: number;
}

/** The header of a log, or undefined for any other file. */
export function headerIn(file: OpenFile): { header: Header; start: Position } | undefined {
  const bytes = readRange(file, 0, LONGEST_HEADER_BYTES);
  const end = bytes.indexOf(NEWLINE);
  try {
    const header: unknown = JSON.parse(new TextDecoder().decode(bytes.subarray(0, Math.max(end, 0))));
    return Check(Header, header) ? { header, start: { offset: end + 1, line: 1, seq: 0 } } : undefined;
  } catch {
    return undefined;
  }
}

export function requireHeader(file: OpenFile, path: string): { header: Header; start: Position } {
  const found = file.disk.fstatSync(file.fd).isFile() ? headerIn(file) : undefined;
  if (!found) throw new UserError(`${path} is not a reprise session: line 1 is not a session header.`);
  if (found.header.version <= LOG_VERSION) return found;
  throw new UserError(`${path} has log format ${found.header.version}, which needs a newer reprise.`);
}

/** Reads records from a position on, and remembers where it got to, so that it can also follow a log that grows. */
export class RecordCursor {
  position: Position;
  /** One message for each line that was left out. */
  readonly damage: string[] = [];
  /** The bytes after the last newline: a whole record that lacks only that, or a torn one. */
  unended?: "whole" | "torn";
  readonly #file: OpenFile;
  /** A record at or below this is a repeat. A number that leaps may itself be damaged, so it does not raise the floor. */
  #floor: number;

  constructor(file: OpenFile, from: Position) {
    this.#file = file;
    this.#floor = from.seq;
    this.position = from;
  }

  *read(): Generator<LogRecord> {
    this.unended = undefined;
    for (const { text, end, fault } of linesOf(this.#file, this.position.offset)) {
      const { offset, line, seq } = this.position;
      const parsed = fault ?? this.#parse(text);
      const record = typeof parsed === "object" ? parsed : undefined;
      if (end === undefined) this.unended = record ? "whole" : "torn";
      // A line is counted when its newline comes.
      if (end !== undefined) this.position = { offset: end, line: line + 1, seq: record?.seq ?? seq };
      else if (record) this.position = { offset: offset + Buffer.byteLength(text), line, seq: record.seq };
      if (record && record.seq !== seq + 1 && !this.damage.length) {
        this.damage.push(`line ${line + 1} holds record ${record.seq}, where record ${seq + 1} should be`);
      }
      if (record) this.#floor = record.seq === seq + 1 ? record.seq : Math.min(seq, record.seq);
      if (record) yield record;
      else if (parsed && end !== undefined) this.damage.push(`line ${line + 1} is damaged and was left out: ${parsed}`);
    }
  }

  /** A record, or what is wrong with the line, or nothing for a blank one. */
  #parse(text: string): LogRecord | string | undefined {
    try {
      if (text.length < 3 && !text.trim()) return undefined;
      const record = parseJson(text, MAX_RECORD_DEPTH) as LogRecord;
      return recordFault(record) ?? (record.seq > this.#floor ? record : `record ${record.seq} is out of order`);
    } catch (error) {
      return jsonFaultOf(error);
    }
  }
}

export function openForReading(path: string, disk: Disk = realDisk): OpenFile {
  try {
    return { disk, fd: disk.openSync(path, "r") };
  } catch (error) {
    throw new UserError(
      codeOf(error) === "ENOENT" ? `${path} does not exist.` : `${path} cannot be read: ${messageOf(error)}`,
    );
  }
}

/** A log that is open for reading. Readers take no lock. Each `records()` gives those that are new since the last. */
export class LogReader {
  readonly header: Header;
  readonly #file: OpenFile;
  readonly #cursor: RecordCursor;

  constructor(path: string, disk: Disk = realDisk) {
    this.#file = openForReading(path, disk);
    try {
      const { header, start } = requireHeader(this.#file, path);
      this.header = header;
      this.#cursor = new RecordCursor(this.#file, start);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  /** The number of the last line, if that is only partly written: by a crash, or by a writer that is at it now. */
  get tornLine(): number | undefined {
    return this.#cursor.unended === "torn" ? this.#cursor.position.line + 1 : undefined;
  }

  get damage(): readonly string[] {
    return this.#cursor.damage;
  }

  records(): Generator<LogRecord> {
    return this.#cursor.read();
  }

  close(): void {
    this.#file.disk.closeSync(this.#file.fd);
  }
}

/** Lends a reader to `use`, and closes it when that returns. */
export function readLog<Result>(path: string, use: (log: LogReader) => Result, disk: Disk = realDisk): Result {
  const log = new LogReader(path, disk);
  try {
    return use(log);
  } finally {
    log.close();
  }
}

/** The header of the file at `path`, if that is a log that can be read. */
export function headerAt(path: string): Header | undefined {
  try {
    return readLog(path, ({ header }) => header);
  } catch {
    return undefined;
  }
}

const MOST_PROBLEMS = 10;

/** The first of a file's bad lines, and a count of the rest. */
export function firstProblems(problems: readonly string[]): string[] {
  const more = problems.length - MOST_PROBLEMS;
  return more > 0 ? [...problems.slice(0, MOST_PROBLEMS), `${more} more lines are damaged`] : [...problems];
}
