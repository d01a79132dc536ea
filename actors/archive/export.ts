import { closeSync, existsSync, mkdirSync, openSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, extname, join } from "node:path";
import { messageOf, UserError } from "../../events/common/errors.ts";
import type { Exported } from "../../projections/export/passages.ts";
import { Tree } from "../../projections/tree.ts";
import { statOf } from "../../tools/files/local.ts";
import { absolutePath, realPath } from "../../tools/files/paths.ts";
import { maskSecrets } from "../../tools/secrets.ts";
import { headerAt, PRIVATE_FILE } from "../kernel/index.ts";

const WRITE_CHARS = 1 << 16;

type Renderer = Promise<{ render(session: Exported): Iterable<string> }>;

const FORMATS = {
  html: { extensions: [".html", ".htm"], load: (): Renderer => import("../../projections/export/html.ts") },
  markdown: { extensions: [".md", ".markdown"], load: (): Renderer => import("../../projections/export/markdown.ts") },
  pi: { extensions: [".jsonl"], load: (): Renderer => import("../../projections/pi/write-session.ts") },
};

export type ExportFormat = keyof typeof FORMATS;
export const EXPORT_FORMATS = Object.keys(FORMATS) as ExportFormat[];

export interface ExportOptions {
  /** A file or a folder. By default, a new file in the working directory. */
  path?: string;
  /** By default, what the path's extension stands for, or else HTML. */
  format?: ExportFormat;
  /** Replaces a file that is at `path`, unless that is a session's log. */
  overwrite?: boolean;
}

/** The export was refused because it would replace `path`. */
export class FileExistsError extends UserError {
  readonly path: string;

  constructor(path: string) {
    super(`${path} exists already.`);
    this.path = path;
  }
}

/** The export in pieces, with the given credentials masked wherever they stand. */
export async function exportText(
  session: Exported,
  format: ExportFormat,
  secrets: readonly string[],
): Promise<Iterable<string>> {
  const tree = new Tree();
  for (const entry of session.tree.entries()) tree.add(maskSecrets(entry, secrets));
  return (await FORMATS[format].load()).render({ ...session, name: maskSecrets(session.name, secrets), tree });
}

function freePath(folder: string, id: string, format: ExportFormat): string {
  const stem = `reprise-${id.replace(/[^\w-]/g, "").slice(0, 8)}`;
  for (let nth = 1; ; nth++) {
    const path = join(folder, `${stem}${nth > 1 ? `-${nth}` : ""}${FORMATS[format].extensions[0]}`);
    if (!existsSync(path)) return path;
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

/** Returns the path that it wrote. */
export async function writeExport(
  session: Exported,
  { cwd, secrets, ...options }: ExportOptions & { cwd: string; secrets: readonly string[] },
): Promise<string> {
  const given = absolutePath(cwd, options.path ?? "");
  const isFolder = statOf(given)?.isDirectory() || options.path?.endsWith("/");
  const extension = isFolder ? "" : extname(given).toLowerCase();
  const format =
    options.format ?? EXPORT_FORMATS.find((name) => FORMATS[name].extensions.includes(extension)) ?? "html";
  const path = isFolder ? freePath(given, session.header.id, format) : given;
  const pieces = await exportText(session, format, secrets);
  if (existsSync(path)) {
    if (!statSync(path).isFile()) throw new UserError(`${path} is not a regular file.`);
    if (headerAt(path)) throw new UserError(`${path} is a session's log, which an export never replaces.`);
    if (!options.overwrite) throw new FileExistsError(path);
  }
  try {
    writeWhole(realPath(path), pieces);
  } catch (error) {
    throw new UserError(`${path} cannot be written: ${messageOf(error)}`);
  }
  return path;
}
