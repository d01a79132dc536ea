// All that is made for sharing leaves through here: masked, and never over a file unasked.
import { closeSync, mkdirSync, openSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf, UserError } from "../../events/common/errors.ts";
import { statOf } from "../../tools/files/local.ts";
import { realPath } from "../../tools/files/paths.ts";
import { mapTexts, maskerOf, maskSecrets, SECRET_MASK } from "../../tools/secrets.ts";
import { headerAt, PRIVATE_FILE } from "../kernel/index.ts";
import { privateKeysIn } from "./private-keys.ts";

const WRITE_BYTES = 1 << 18;
const MOST_BYTES_IN_A_CHAR = 3;
/** No secret that the patterns know is shorter, with what must stand around it. */
const MIN_SHAPE_LENGTH = 18;
/** Short texts are mostly names, which recur. To look up a long one would cost a third of searching it. */
const MAX_NAME_LENGTH = 64;

/** Writing was refused because it would replace `path`. */
export class FileExistsError extends UserError {
  readonly path: string;

  constructor(path: string) {
    super(`${path} exists already.`);
    this.path = path;
  }
}

export interface Secrets {
  /** Each once. */
  found: string[];
  /** Masks them in every text of a value. There is none if nothing needs masking. */
  mask?<Value>(value: Value): Value;
}

/** Looks for the credentials that reprise holds, and for secrets of well-known shapes. It keeps none of the values. */
export async function secretsIn(values: Iterable<unknown>, held: readonly string[]): Promise<Secrets> {
  const found = new Set<string>();
  const maskHeld = maskerOf(held);
  const keyLines = new Set<string>();
  const keys: string[] = [];
  let hasHeld = false;
  function* texts(): Generator<string> {
    const pending: string[] = [];
    const names = new Set<string>();
    const note = (text: string): string => {
      const isName = text.length >= MIN_SHAPE_LENGTH && text.length <= MAX_NAME_LENGTH;
      if (isName && names.size === names.add(text).size) return text;
      const masked = maskHeld(text);
      hasHeld ||= masked !== text;
      if (masked !== text) for (const secret of held) if (maskSecrets(text, [secret]) !== text) found.add(secret);
      if (masked.length >= MIN_SHAPE_LENGTH) pending.push(masked);
      for (const lines of privateKeysIn(masked)) {
        // The first line is the same in all keys of some kinds.
        const telling = lines[1] ?? lines[0] ?? "";
        if (!keyLines.has(telling)) keys.push(telling);
        for (const line of lines) keyLines.add(line);
      }
      return text;
    };
    for (const value of values) {
      mapTexts(value, note);
      yield* pending.splice(0);
    }
  }
  const { secretsOfKnownShapes } = await import("./secret-shapes.ts");
  const shapes = [...new Set(await secretsOfKnownShapes(texts()))].filter((shape) => !shape.includes(SECRET_MASK));
  const all = [...shapes, ...keyLines];
  if (!hasHeld && all.length === 0) return { found: [] };

  const escaped = all.sort((a, b) => b.length - a.length).map((shape) => shape.replace(/[^\w\s]/g, "\\$&"));
  const anyShape = new RegExp(escaped.join("|"), "g");
  const maskOf = (shape: string): string => (/^:.*@$/.test(shape) ? `:${SECRET_MASK}@` : SECRET_MASK);
  const maskText = all.length ? (text: string): string => maskHeld(text).replace(anyShape, maskOf) : maskHeld;
  const others = shapes.filter((shape) => !keys.some((line) => shape.includes(line)));
  return {
    found: [...found, ...keys, ...others],
    mask: <Value>(value: Value): Value => mapTexts(value, maskText) as Value,
  };
}

/** What the user is told of the secrets that were found. */
export function maskedNotice(count: number): string {
  return `Masked ${count} secret${count === 1 ? "" : "s"}. One of an unknown shape may remain, so read it before you share it.`;
}

/** Writes the whole file or none, for its owner's eyes. A session's log is never replaced. */
export function writeShared(path: string, pieces: Iterable<string>, overwrite: boolean = false): void {
  const existing = statOf(path);
  if (existing && !existing.isFile()) throw new UserError(`${path} is not a regular file.`);
  if (existing && headerAt(path)) throw new UserError(`${path} is a session's log, which reprise never replaces.`);
  if (existing && !overwrite) throw new FileExistsError(path);
  try {
    writeWhole(realPath(path), pieces);
  } catch (error) {
    throw new UserError(`${path} cannot be written: ${messageOf(error)}`);
  }
}

/** Each batch overwrites the last. The pieces are not joined first, since one wide letter would slow the encoding of all. */
function* encoded(pieces: Iterable<string>): Generator<Buffer> {
  const batch = Buffer.allocUnsafe(WRITE_BYTES);
  let used = 0;
  for (const piece of pieces) {
    if (piece.length * MOST_BYTES_IN_A_CHAR <= WRITE_BYTES - used) used += batch.write(piece, used);
    else {
      yield* [batch.subarray(0, used), Buffer.from(piece)];
      used = 0;
    }
  }
  yield batch.subarray(0, used);
}

function writeWhole(path: string, pieces: Iterable<string>): void {
  const temporary = `${path}.${process.pid}.new`;
  mkdirSync(dirname(path), { recursive: true });
  const fd = openSync(temporary, "wx", PRIVATE_FILE);
  try {
    for (const bytes of encoded(pieces)) writeFileSync(fd, bytes);
    renameSync(temporary, path);
  } finally {
    closeSync(fd);
    rmSync(temporary, { force: true });
  }
}
