import { existsSync, readFileSync } from "node:fs";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { promisify } from "node:util";
import { createGzip, gzip } from "node:zlib";
import { secretsIn, writeShared } from "../../actors/archive/index.ts";
import { headerAt } from "../../actors/kernel/index.ts";
import type { LogRecord } from "../../events/records.ts";
import { mapTexts, maskSecrets, SECRET_MASK } from "../../tools/secrets.ts";
import { pageFor } from "./html.ts";
import { type Place, recordOrText, versionsToShare } from "./versions.ts";

const NEWLINE = 10;
const MIN_PIECE_LENGTH = 12;
const BATCH_BYTES = 1 << 20;

/** Streamed text is recorded a second at a time, which may cut a secret into pieces that no pattern knows. */
function withoutPieces(record: unknown, secrets: readonly string[]): unknown {
  if (!String((record as Partial<LogRecord> | null)?.event?.type).endsWith(".progressed")) return record;
  const isPiece = (text: string): boolean =>
    text.length >= MIN_PIECE_LENGTH && secrets.some((secret) => secret.includes(text));
  return mapTexts(maskSecrets(record, secrets), (text) => (isPiece(text) ? SECRET_MASK : text));
}

/** Each line without its newline, and where it starts. */
function* linesIn(log: Buffer): Generator<{ value: unknown; start: number; end: number }> {
  for (let start = 0, end = 0; start < log.length; start = end + 1) {
    end = (log.indexOf(NEWLINE, start) + 1 || log.length + 1) - 1;
    yield { value: recordOrText(log.toString("utf8", start, end)), start, end };
  }
}

function* valuesIn(logs: readonly Buffer[], versions: unknown): Generator<unknown> {
  for (const log of logs) for (const { value } of linesIn(log)) yield value;
  yield versions;
}

/** The log in pieces. Only the lines that `mask` changes are written anew. */
function* masked(log: Buffer, mask: (value: unknown) => unknown): Generator<Buffer> {
  let [batch, done, batchStart]: [Buffer[], number, number] = [[], 0, 0];
  for (const { value, start, end } of linesIn(log)) {
    const line = mask(value);
    if (!Object.is(line, value)) {
      batch.push(log.subarray(done, start), Buffer.from(typeof line === "string" ? line : JSON.stringify(line)));
      done = end;
    }
    if (end - batchStart < BATCH_BYTES) continue;
    yield Buffer.concat([...batch, log.subarray(done, end)]);
    [batch, done, batchStart] = [[], end, end];
  }
  yield Buffer.concat([...batch, log.subarray(done)]);
}

/** Another thread compresses one piece while this one makes the next. */
function packPieces(pieces: Iterable<Buffer>): Promise<Buffer> {
  return buffer(Readable.from(pieces, { highWaterMark: 2 }).pipe(createGzip({ chunkSize: BATCH_BYTES })));
}

/** With room for all its output, the other thread does not wait for this one. */
function pack(bytes: Buffer): Promise<Buffer> {
  return promisify(gzip)(bytes, { chunkSize: Math.max(BATCH_BYTES, bytes.length) });
}

export interface SaveOptions extends Place {
  /** A second log, to compare the first with. */
  other?: string;
  secrets?: readonly string[];
  overwrite?: boolean;
}

/** Writes the page with the masked logs and changed files inside it, and returns the number of secrets that were masked. */
export async function saveInspector(path: string, file: string, options: SaveOptions): Promise<number> {
  const { other, secrets = [], overwrite, agentDir } = options;
  const paths = other ? [path, other] : [path];
  const versions = {};
  for (const log of paths) {
    const { cwd = "" } = headerAt(log) ?? {};
    Object.assign(versions, await versionsToShare(log, { agentDir, cwd: existsSync(cwd) ? cwd : options.cwd }));
  }
  const logs = paths.map((log) => readFileSync(log));
  // Most logs hold no secret, so they are compressed as they are while the search goes on.
  const unmasked = logs.map(pack);
  const { found, mask } = await secretsIn(valuesIn(logs, versions), secrets);
  const [log, second] = await Promise.all(
    mask ? logs.map((bytes) => packPieces(masked(bytes, (line) => withoutPieces(mask(line), found)))) : unmasked,
  );
  const packed = {
    log: log?.toString("base64"),
    versions: (await pack(Buffer.from(JSON.stringify(mask?.(versions) ?? versions)))).toString("base64"),
    ...(second && { other: second.toString("base64") }),
  };
  writeShared(file, [await pageFor({ path, other, maskedSecrets: found.length }, packed)], overwrite);
  return found.length;
}
