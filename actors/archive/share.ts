// All that is made for sharing leaves through here: masked, and never over a file unasked.
import { closeSync, mkdirSync, openSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf, UserError } from "../../events/common/errors.ts";
import { statOf } from "../../tools/files/local.ts";
import { realPath } from "../../tools/files/paths.ts";
import { mapTexts, maskerOf, maskSecrets, SECRET_MASK } from "../../tools/secrets.ts";
import { headerAt, PRIVATE_FILE } from "../kernel/index.ts";

const WRITE_CHARS = 1 << 16;
/** No secret that the patterns know is shorter, with what must stand around it. */
const MIN_SHAPE_LENGTH = 18;

/** Writing was refused because it would replace `path`. */
export class FileExistsError extends UserError {
  readonly path: string;

  constructor(path: string) {
    super(`${path} exists already.`);
    this.path = path;
  }
}

/** Masks the credentials that reprise holds, and secrets of well-known shapes. `found` lists them, each once. */
export async function maskForSharing<Value>(
  value: Value,
  held: readonly string[],
): Promise<{ masked: Value; found: string[] }> {
  const texts = new Set<string>();
  const found = new Set<string>();
  const maskHeld = maskerOf(held);
  const rest = mapTexts(value, (text) => {
    const masked = maskHeld(text);
    if (masked !== text) for (const secret of held) if (maskSecrets(text, [secret]) !== text) found.add(secret);
    if (masked.length >= MIN_SHAPE_LENGTH) texts.add(masked);
    return masked;
  });
  const { secretsOfKnownShapes } = await import("./secret-shapes.ts");
  const shapes = [...new Set(await secretsOfKnownShapes(texts))].filter((shape) => !shape.includes(SECRET_MASK));
  if (shapes.length === 0) return { masked: rest as Value, found: [...found] };

  const escaped = shapes.sort((a, b) => b.length - a.length).map((shape) => shape.replace(/[^\w\s]/g, "\\$&"));
  const anyShape = new RegExp(escaped.join("|"), "g");
  const maskOf = (shape: string): string => (/^:.*@$/.test(shape) ? `:${SECRET_MASK}@` : SECRET_MASK);
  const masked = mapTexts(rest, (text) => text.replace(anyShape, maskOf)) as Value;
  return { masked, found: [...found, ...shapes] };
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

function writeWhole(path: string, pieces: Iterable<string>): void {
  const temporary = `${path}.${process.pid}.new`;
  mkdirSync(dirname(path), { recursive: true });
  const fd = openSync(temporary, "wx", PRIVATE_FILE);
  try {
    let pending = "";
    for (const piece of pieces) {
      pending += piece;
      if (pending.length < WRITE_CHARS) continue;
      writeFileSync(fd, pending);
      pending = "";
    }
    writeFileSync(fd, pending);
    renameSync(temporary, path);
  } finally {
    closeSync(fd);
    rmSync(temporary, { force: true });
  }
}
