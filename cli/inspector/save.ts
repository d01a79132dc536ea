import { existsSync, readFileSync } from "node:fs";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { createGzip } from "node:zlib";
import { maskForSharing, writeShared } from "../../actors/archive/index.ts";
import { headerAt } from "../../actors/kernel/index.ts";
import type { LogRecord } from "../../events/records.ts";
import { mapTexts, maskSecrets, SECRET_MASK } from "../../tools/secrets.ts";
import { pageFor } from "./html.ts";
import { type Place, recordOrText, versionsToShare } from "./versions.ts";

const NEWLINE = 10;
const MIN_PIECE_LENGTH = 12;
const LINES_IN_A_BATCH = 1000;

/** Streamed text is recorded a second at a time, which may cut a secret into pieces that no pattern knows. */
function withoutPieces(record: unknown, secrets: readonly string[]): unknown {
  if (!String((record as Partial<LogRecord> | null)?.event?.type).endsWith(".progressed")) return record;
  const isPiece = (text: string): boolean =>
    text.length >= MIN_PIECE_LENGTH && secrets.some((secret) => secret.includes(text));
  return mapTexts(maskSecrets(record, secrets), (text) => (isPiece(text) ? SECRET_MASK : text));
}

function recordsIn(path: string): unknown[] {
  const log = readFileSync(path);
  const records: unknown[] = [];
  for (let start = 0, end = 0; end >= 0; start = end + 1) {
    end = log.indexOf(NEWLINE, start);
    records.push(recordOrText(log.toString("utf8", start, end < 0 ? undefined : end)));
  }
  return records;
}

function* batchesOf(lines: readonly unknown[]): Generator<Buffer> {
  for (let from = 0; from < lines.length; from += LINES_IN_A_BATCH) {
    const texts = lines
      .slice(from, from + LINES_IN_A_BATCH)
      .map((line, index) => `${from + index ? "\n" : ""}${typeof line === "string" ? line : JSON.stringify(line)}`);
    yield Buffer.concat(texts.map((text) => Buffer.from(text)));
  }
}

/** Another thread compresses one batch while this one makes the next. */
async function pack(lines: readonly unknown[]): Promise<string> {
  const gzip = createGzip({ chunkSize: 1 << 20 });
  return (await buffer(Readable.from(batchesOf(lines), { highWaterMark: 2 }).pipe(gzip))).toString("base64");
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
  const { masked, found } = await maskForSharing({ logs: paths.map(recordsIn), versions }, secrets);
  const [log, second] = await Promise.all(
    masked.logs.map((records) => pack(records.map((record) => withoutPieces(record, found)))),
  );
  const packed = { log, versions: await pack([masked.versions]), ...(second && { other: second }) };
  writeShared(file, [await pageFor({ path, other, maskedSecrets: found.length }, packed)], overwrite);
  return found.length;
}
