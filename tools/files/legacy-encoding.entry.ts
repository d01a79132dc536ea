import { normalizeEncoding, TextDecoder } from "@exodus/bytes/encoding.js";
import { createMultibyteEncoder } from "@exodus/bytes/multi-byte.js";
import { createSinglebyteEncoder } from "@exodus/bytes/single-byte.js";
import { detect } from "jschardet";
import type { Encoding } from "./encoding.ts";

/** The code pages that editors still save in, by the detector's names, with the web's where those differ. */
const CODE_PAGES: Record<string, string> = { CP932: "Shift_JIS", CP949: "EUC-KR", CP874: "Windows-874" };
const CANDIDATES = [
  ...["GB18030", "Big5", "EUC-JP", "KOI8-R", ...Object.keys(CODE_PAGES)],
  ...[1250, 1251, 1252, 1253, 1254, 1255, 1256].map((page) => `Windows-${page}`),
];
/** It gives each byte a character of its own, so a file in any other encoding passes through it unharmed. */
const WESTERN = "Windows-1252";
const MIN_EVIDENCE_BYTES = 8;
const MAX_SAMPLE_LINES = 200;

/** Its units are its characters, since the second byte of one may look like ASCII. */
function codePage(name: string): Encoding {
  const label = normalizeEncoding(name) as string;
  const decoder = new TextDecoder(label);
  const encoder = (/^(windows|koi8)/.test(label) ? createSinglebyteEncoder : createMultibyteEncoder)(label);
  return {
    name,
    isGuessed: true,
    mark: "",
    toUnits: (bytes) => decoder.decode(bytes),
    toBytes: (units) => Buffer.from(encoder(units)),
    decode: (units) => units,
    encode(text: string): string | undefined {
      try {
        return decoder.decode(encoder(text)) === text ? text : undefined;
      } catch {
        return undefined;
      }
    },
  };
}

/** The likeliest encoding of bytes that are not Unicode. Its text always turns back into exactly these bytes. */
export function legacyEncodingOf(bytes: Buffer): Encoding {
  // Lines of plain code say nothing of the encoding, and would outvote the few that do.
  const lines = bytes.toString("latin1").split("\n");
  const sample = lines.filter((line) => /[^\0-\x7f]/.test(line)).slice(0, MAX_SAMPLE_LINES);
  const evidence = Buffer.from(sample.join("\n"), "latin1");
  const isEnough = evidence.filter((byte) => byte > 0x7f).length >= MIN_EVIDENCE_BYTES;
  const name = (isEnough && detect(evidence, { detectEncodings: CANDIDATES }).encoding) || WESTERN;
  const guess = codePage(CODE_PAGES[name] ?? name);
  const text = guess.encode(guess.toUnits(bytes));
  return text !== undefined && guess.toBytes(text).equals(bytes) ? guess : codePage(WESTERN);
}
