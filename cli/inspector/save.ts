import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { maskForSharing, writeShared } from "../../actors/archive/index.ts";
import { MAX_RECORD_DEPTH, parseJson } from "../../events/common/json-limits.ts";
import { pageFor } from "./html.ts";

/** A damaged line stays text, so that the page reports it as the log does. */
function recordOrText(line: string): unknown {
  try {
    return parseJson(line, MAX_RECORD_DEPTH);
  } catch {
    return line;
  }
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
  const { masked, count } = await maskForSharing(records, secrets);
  const lines = masked.map((record, index) =>
    Buffer.from(`${index ? "\n" : ""}${typeof record === "string" ? record : JSON.stringify(record)}`),
  );
  const packedLog = gzipSync(Buffer.concat(lines)).toString("base64");
  writeShared(file, [await pageFor(logPath, packedLog, count)], overwrite);
  return count;
}
