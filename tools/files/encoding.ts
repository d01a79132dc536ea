import { isUtf8 } from "node:buffer";

/**
 * A file's encoding, seen through *units*: a string with one character for each byte, or each pair in UTF-16. Units
 * turn back into exactly the bytes they came from, valid or not, and ASCII looks like itself in them.
 */
export interface Encoding {
  name: string;
  /** The byte order mark, in units. */
  mark: string;
  toUnits(bytes: Buffer): string;
  toBytes(units: string): Buffer;
  decode(units: string): string;
  /** Nothing, if the encoding lacks one of the characters. */
  encode(text: string): string | undefined;
}

const BYTEWISE: Pick<Encoding, "toUnits" | "toBytes"> = {
  toUnits: (bytes) => bytes.toString("latin1"),
  toBytes: (units) => Buffer.from(units, "latin1"),
};

export const UTF8: Encoding = {
  ...BYTEWISE,
  name: "UTF-8",
  mark: "\xef\xbb\xbf",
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

/** It gives each byte a character of its own, so files in other legacy encodings pass through it unharmed. */
function windows1252(): Encoding {
  const everyByte = Uint8Array.from({ length: 256 }, (_, byte) => byte);
  // Without `stream`, some versions of Node decode this as Latin-1.
  const characters = new TextDecoder("windows-1252").decode(everyByte, { stream: true });
  return {
    ...BYTEWISE,
    name: "Windows-1252",
    mark: "",
    decode: (units) => units.replace(/[\x80-\x9f]/g, (unit) => characters.charAt(unit.charCodeAt(0))),
    encode(text: string): string | undefined {
      const units = text.replace(/[^\0-\x7f]/g, (character) => String.fromCharCode(characters.indexOf(character)));
      return units.includes("\uffff") ? undefined : units;
    },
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
  return wide ?? (isUtf8(bytes) || isMostlyUtf8(bytes) ? UTF8 : windows1252());
}

/** A file's text, without its byte order mark. */
export function decodeText(bytes: Buffer): string {
  const encoding = encodingOf(bytes);
  return (encoding === UTF8 ? bytes.toString() : encoding.decode(encoding.toUnits(bytes))).replace(/^\ufeff/, "");
}
