import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { maskForSharing, writeShared } from "../../actors/archive/index.ts";
import { MAX_RECORD_DEPTH, parseJson } from "../../events/common/json-limits.ts";
import type { LogRecord } from "../../events/records.ts";
import { mapTexts, maskSecrets, SECRET_MASK } from "../../tools/secrets.ts";
import { pageFor } from "./html.ts";

const MIN_PIECE_LENGTH = 12;

/** A damaged line stays text, so that the page reports it as the log does. */
function recordOrText(line: string): unknown {
  try {
    return parseJson(line, MAX_RECORD_DEPTH);
  } catch {
    return line;
  }
}

/** Streamed text is recorded a second at a time, which may cut a secret into pieces that no pattern knows. */
function withoutPieces(record: unknown, secrets: readonly string[]): unknown {
  if (!String((record as Partial<LogRecord> | null)?.event?.type).endsWith(".progressed")) return record;
  const isPiece = (text: string): boolean =>
    text.length >= MIN_PIECE_LENGTH && secrets.some((secret) => secret.includes(text));
  return mapTexts(maskSecrets(record, secrets), (text) => (isPiece(text) ? SECRET_MASK : text));
}

/** Writes the page with the masked log inside it, and returns the number of secrets that were masked. */
export async function saveInspector(
  logPath: string,
  file: string,
  { secrets = [], overwrite }: { secrets?: readonly string[]; overwrite?: boolean } = {},
): Promise<number> {
  const log = readFileSync(logPath);
  const records: unknown[] = [];
  for (let start = 0, end = 0; end >= 0; start = end + 1) {
    end = log.indexOf("\n", start);
    records.push(recordOrText(log.toString("utf8", start, end < 0 ? undefined : end)));
  }
  const { masked, found } = await maskForSharing(records, secrets);
  const count = found.length;
  const lines = masked
    .map((record) => withoutPieces(record, found))
    .map((record, index) =>
      Buffer.from(`${index ? "\n" : ""}${typeof record === "string" ? record : JSON.stringify(record)}`),
    );
  const packedLog = gzipSync(Buffer.concat(lines)).toString("base64");
  writeShared(file, [await pageFor({ path: logPath, maskedSecrets: count }, { log: packedLog })], overwrite);
  return count;
}
