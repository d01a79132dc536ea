import { recordFault } from "../../../events/check.ts";
import { jsonFaultOf, MAX_RECORD_DEPTH, parseJson } from "../../../events/common/json-limits.ts";
import type { Header, LogRecord } from "../../../events/records.ts";
import { countUpTo } from "./sorted.ts";

const NEWLINE = 10;

export interface Damage {
  /** The index of the record that follows. */
  index: number;
  message: string;
}

function isMove(move: unknown): boolean {
  return Array.isArray(move) && move.length === 3 && move.every((name) => typeof name === "string");
}

/** A log, from bytes that come in pieces of any size. A damaged line costs only itself. */
export class Log {
  header?: Header;
  readonly records: LogRecord[] = [];
  readonly damage: Damage[] = [];
  /** How many bytes are dealt with. Reading goes on from here, since a writer cuts off a line that a crash tore. */
  offset: number = 0;
  /** The number of a last line that has no end and is no record. */
  tornLine?: number;
  #line = 1;
  #held: Uint8Array[] = [];
  readonly #names = new Map<string, string>();
  readonly #decoder = new TextDecoder();

  /** Each line is decoded by itself, since the text of a whole piece would stay in memory long after its use. */
  feed(bytes: Uint8Array): void {
    let start = 0;
    for (let end = bytes.indexOf(NEWLINE); end >= 0; start = end + 1, end = bytes.indexOf(NEWLINE, start)) {
      const line = this.#afterHeld(bytes.subarray(start, end));
      const fault = this.#accept(this.#decoder.decode(line));
      const message = fault && `Line ${this.#line} is damaged and was left out: ${fault}.`;
      if (message) this.damage.push({ index: this.records.length, message });
      this.offset += line.length + 1;
      this.#line++;
    }
    if (start < bytes.length) this.#held.push(bytes.slice(start));
  }

  /** There are no more bytes for now. A record that lacks only its newline counts. */
  pause(): void {
    const line = this.#afterHeld(new Uint8Array());
    this.tornLine = this.#accept(this.#decoder.decode(line)) ? this.#line : undefined;
    if (!this.tornLine) this.offset += line.length;
  }

  /** The index of this record, or of the last one before it. */
  indexOf(seq: number): number {
    return Math.max(0, countUpTo(this.records, seq, (record) => record.seq) - 1);
  }

  #afterHeld(end: Uint8Array): Uint8Array {
    if (!this.#held.length) return end;
    const pieces = [...this.#held.splice(0), end];
    const bytes = new Uint8Array(pieces.reduce((size, { length }) => size + length, 0));
    let size = 0;
    for (const piece of pieces) {
      bytes.set(piece, size);
      size += piece.length;
    }
    return bytes;
  }

  /** A few names of states make up much of a log. */
  #shared(name: string): string {
    const known = this.#names.get(name);
    if (known === undefined) this.#names.set(name, name);
    return known ?? name;
  }

  /** Returns what is wrong with the line, if anything. */
  #accept(line: string): string | undefined {
    if (line.length < 3 && !line.trim()) return undefined;
    let record: LogRecord;
    try {
      record = parseJson(line, MAX_RECORD_DEPTH);
    } catch (error) {
      return jsonFaultOf(error);
    }
    if (!this.header) {
      this.header = record as unknown as Header;
      return undefined;
    }
    const fault = recordFault(record) ?? (record.moves.every(isMove) ? undefined : "a move is malformed");
    if (fault) return fault;
    if (record.seq <= (this.records.at(-1)?.seq ?? 0)) return `record ${record.seq} is out of order`;
    for (const move of record.moves) for (const nth of [1, 2] as const) move[nth] = this.#shared(move[nth]);
    this.records.push(record);
    return undefined;
  }
}
