import { isUtf8 } from "node:buffer";
import { loadBuilt } from "../shipped-path.ts";
import { withNotes } from "../truncate.ts";
import type * as Legacy from "./legacy-encoding.entry.ts";

/**
 * A file's encoding, seen through *units*: a string with one character for each byte in UTF-8, and the text itself in
 * any other. Units turn back into exactly the bytes they came from, valid or not. ASCII looks like itself in them.
 */
export interface Encoding {
  name: string;
  /** Nothing in the bytes says so for certain. */
  isGuessed?: true;
  /** The byte order mark, in units. */
  mark: string;
  toUnits(bytes: Buffer): string;
  toBytes(units: string): Buffer;
  decode(units: string): string;
  /** Nothing, if the encoding lacks one of the characters. */
  encode(text: string): string | undefined;
}

export const UTF8: Encoding = {
  name: "UTF-8",
  mark: "\xef\xbb\xbf",
  toUnits: (bytes) => bytes.toString("latin1"),
  toBytes: (units) => Buffer.from(units, "latin1"),
  decode: (units) => Buffer.from(units, "latin1").toString(),
  encode: (text) => Buffer.from(text).toString("latin1"),
};

function utf16(name: string, order: (bytes: Buffer) => Buffer): Encoding {
  return {
    name,
    mark: "\ufeff",
    toUnits: (bytes) => order(bytes).toString("utf16le"),
    toBytes: (units) => order(Buffer.from(units, "utf16le")),
    decode: (units) => units.toWellFormed(),
    encode: (text) => text.toWellFormed(),
  };
}

/** UTF-16 is known only by its byte order mark. */
export function utf16Of(bytes: Uint8Array): Encoding | undefined {
  const isUtf32 = bytes[2] === 0 && bytes[3] === 0;
  if (bytes[0] === 0xff && bytes[1] === 0xfe && !isUtf32) return utf16("UTF-16LE", (same) => same);
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return utf16("UTF-16BE", (swapped) => Buffer.from(swapped).swap16());
  return undefined;
}

export function looksBinary(bytes: Uint8Array): boolean {
  return !utf16Of(bytes) && bytes.subarray(0, 8192).includes(0);
}

/** UTF-8 with a few stray bytes is still UTF-8. */
function isMostlyUtf8(bytes: Buffer): boolean {
  let balance = 0;
  for (const [character] of bytes.toString().matchAll(/[^\0-\x7f]/g)) balance += character === "\ufffd" ? -1 : 1;
  return balance >= 0;
}

export function encodingOf(bytes: Buffer): Encoding {
  const wide = bytes.length % 2 === 0 ? utf16Of(bytes) : undefined;
  if (wide || isUtf8(bytes) || isMostlyUtf8(bytes)) return wide ?? UTF8;
  return loadBuilt<typeof Legacy>("legacy-encoding.entry").legacyEncodingOf(bytes);
}

/** The text of what a person saved or piped in, without its byte order mark. */
export function decodeText(given: Uint8Array, known?: Encoding): string {
  const bytes = Buffer.from(given.buffer, given.byteOffset, given.length);
  const encoding = known ?? encodingOf(bytes);
  return (encoding === UTF8 ? bytes.toString() : encoding.decode(encoding.toUnits(bytes))).replace(/^\ufeff/, "");
}

/** What the model is told beside a text, so that it does not take a wrong guess for the truth. */
export function notesOnEncoding({ name, isGuessed }: Encoding): string[] {
  return isGuessed ? [`This is not UTF-8. It was read as ${name}, which is a guess.`] : [];
}

/** A whole text for the model, with that note below it. */
export function notedText(bytes: Buffer): string {
  const encoding = encodingOf(bytes);
  return withNotes(decodeText(bytes, encoding), notesOnEncoding(encoding));
}
