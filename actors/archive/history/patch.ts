// Changes as git's patches, byte for byte: any encoding, line endings, modes, links and binary files.
import { createHash } from "node:crypto";
import { deflateSync } from "node:zlib";
import { formatPatch } from "diff";
import type { FileChange } from "../../../events/entries.ts";
import { hunksOf } from "../../../tools/edit/diff.ts";
import { isLink } from "../../../tools/survey/stamp.ts";

export type ReadVersion = (key: string) => Uint8Array | undefined;

/** As the `diff` package has it, whose types are not shipped. */
export interface Hunk {
  oldStart: number;
  oldLines: number;
  newStart: number;
  newLines: number;
  lines: string[];
}

export interface FilePatch {
  change: FileChange;
  /** Each character stands for a byte. A binary file has none. */
  hunks?: Hunk[];
  before?: Buffer;
  after?: Buffer;
}

const BASE85 = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
const BYTES_IN_A_LINE = 52;

function gitMode(mode: number = 0o100644): string {
  return isLink(mode) ? "120000" : mode & 0o100 ? "100755" : "100644";
}

/** Undefined if a version was not kept. */
export function filePatch(change: FileChange, read: ReadVersion): FilePatch | undefined {
  const [before, after] = [change.before, change.after].map((key) => {
    const bytes = key === null ? undefined : read(key);
    return bytes && Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  });
  if ((change.before && !before) || (change.after && !after)) return undefined;
  const isBinary = before?.includes(0) || after?.includes(0);
  const hunks = isBinary ? undefined : hunksOf(before?.toString("latin1") ?? "", after?.toString("latin1") ?? "");
  return { change, hunks, before, after };
}

function literal(bytes: Buffer): string {
  const packed = deflateSync(bytes);
  const lines = [`literal ${bytes.length}`];
  for (let start = 0; start < packed.length; start += BYTES_IN_A_LINE) {
    const piece = packed.subarray(start, start + BYTES_IN_A_LINE);
    const padded = Buffer.concat([piece], Math.ceil(piece.length / 4) * 4);
    // The letters give the line's length: A is 1, and z is 52.
    let line = BASE85.charAt(piece.length + 9);
    for (let at = 0; at < padded.length; at += 4)
      for (const place of [52_200_625, 614_125, 7225, 85, 1])
        line += BASE85[Math.floor(padded.readUInt32BE(at) / place) % 85];
    lines.push(line);
  }
  return `${lines.join("\n")}\n\n`;
}

function blobId(bytes: Buffer | undefined): string {
  return bytes ? createHash("sha1").update(`blob ${bytes.length}\0`).update(bytes).digest("hex") : "0".repeat(40);
}

/** `prefix` is the project's place in its repository. The result is empty for a change of mode that git cannot hold. */
export function gitPatch({ change, hunks, before, after }: FilePatch, prefix: string): Buffer {
  const [oldMode, newMode] = [gitMode(change.modeBefore), gitMode(change.modeAfter ?? change.modeBefore)];
  const isSameKind = (oldMode === "120000") === (newMode === "120000");
  if (before && after && !isSameKind) {
    const sides = [
      { ...change, after: null },
      { ...change, before: null },
    ];
    const read = (key: string): Buffer => (key === change.before ? before : after);
    return Buffer.concat(sides.map((side) => gitPatch(filePatch(side, read) as FilePatch, prefix)));
  }
  const isSameBytes = change.before === change.after;
  if (isSameBytes && oldMode === newMode) return Buffer.alloc(0);
  const text = formatPatch({
    isGit: true,
    oldFileName: before ? `a/${prefix}${change.path}` : "/dev/null",
    newFileName: after ? `b/${prefix}${change.path}` : "/dev/null",
    oldHeader: undefined,
    newHeader: undefined,
    isCreate: !before,
    isDelete: !after,
    ...((!before || !after || oldMode !== newMode) && { oldMode, newMode }),
    hunks: hunks ?? [],
  });
  if (hunks || isSameBytes) return Buffer.from(text, "latin1");
  const [old = Buffer.alloc(0), now = Buffer.alloc(0)] = [before, after];
  return Buffer.from(
    `${text}index ${blobId(before)}..${blobId(after)}\nGIT binary patch\n${literal(now)}${literal(old)}`,
  );
}
