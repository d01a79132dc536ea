import { Check } from "@sinclair/typebox/value";
import { recordFault } from "../../events/check.ts";
import { codeOf, messageOf, UserError } from "../../events/errors.ts";
import { Header, type LogRecord } from "../../events/records.ts";
import { type Disk, type OpenFile, readRange, realDisk } from "./disk.ts";
import { LOG_VERSION } from "./journal.ts";

const CHUNK_BYTES = 1 << 20;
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
  unended?: { bytes: number; isWhole: boolean };
  private readonly file: OpenFile;

  constructor(file: OpenFile, from: Position) {
    this.file = file;
    this.position = from;
  }

  *read(): Generator<LogRecord> {
    let held: Buffer[] = [];
    const { size } = this.file.disk.fstatSync(this.file.fd);
    for (let offset = this.position.offset; offset < size; ) {
      const chunk = readRange(this.file, offset, Math.min(CHUNK_BYTES, size - offset));
      if (!chunk.length) break;
      let start = 0;
      for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
        const bytes = held.length ? Buffer.concat([...held, chunk.subarray(0, end)]) : chunk.subarray(start, end);
        held = [];
        start = end + 1;
        const parsed = this.parse(bytes);
        const line = this.position.line + 1;
        this.position = {
          offset: offset + start,
          line,
          seq: typeof parsed === "object" ? parsed.seq : this.position.seq,
        };
        if (typeof parsed === "object") yield parsed;
        else if (parsed) this.damage.push(`line ${line} is damaged and was left out: ${parsed}`);
      }
      if (start < chunk.length) held.push(chunk.subarray(start));
      offset += chunk.length;
    }
    const rest = Buffer.concat(held);
    const last = rest.length ? this.parse(rest) : undefined;
    this.unended = rest.length ? { bytes: rest.length, isWhole: typeof last === "object" } : undefined;
    if (typeof last !== "object") return;
    // The line is counted when its newline comes.
    this.position = { ...this.position, offset: this.position.offset + rest.length, seq: last.seq };
    yield last;
  }

  /** A record, or what is wrong with the line, or nothing for a blank one. */
  private parse(bytes: Buffer): LogRecord | string | undefined {
    try {
      const text = bytes.toString();
      if (text.length < 3 && !text.trim()) return undefined;
      const record = JSON.parse(text) as LogRecord;
      return recordFault(record) ?? (record.seq > this.position.seq ? record : `record ${record.seq} is out of order`);
    } catch {
      return "it is not JSON";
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
  private readonly file: OpenFile;
  private readonly cursor: RecordCursor;

  constructor(path: string, disk: Disk = realDisk) {
    this.file = openForReading(path, disk);
    try {
      const { header, start } = requireHeader(this.file, path);
      this.header = header;
      this.cursor = new RecordCursor(this.file, start);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  get damage(): readonly string[] {
    return this.cursor.damage;
  }

  records(): Generator<LogRecord> {
    return this.cursor.read();
  }

  close(): void {
    this.file.disk.closeSync(this.file.fd);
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
