import { existsSync } from "node:fs";
import { extname, join } from "node:path";
import type { Exported } from "../../projections/export/passages.ts";
import { Tree } from "../../projections/tree.ts";
import { statOf } from "../../tools/files/local.ts";
import { absolutePath } from "../../tools/files/paths.ts";
import { secretsIn, writeShared } from "./share.ts";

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

/** The export in pieces, and the number of secrets that were masked in it. */
export async function exportText(
  session: Exported,
  format: ExportFormat,
  secrets: readonly string[],
): Promise<{ pieces: Iterable<string>; count: number }> {
  const entries = session.tree.entries();
  const { found, mask } = await secretsIn([session.name, ...entries], secrets);
  const { render } = await FORMATS[format].load();
  // A live session's own tree may have grown by entries that were not searched.
  const tree = new Tree();
  for (const entry of entries) tree.add(mask?.(entry) ?? entry);
  return { pieces: render({ ...session, name: mask?.(session.name) ?? session.name, tree }), count: found.length };
}

function freePath(folder: string, id: string, format: ExportFormat): string {
  const stem = `reprise-${id.replace(/[^\w-]/g, "").slice(0, 8)}`;
  for (let nth = 1; ; nth++) {
    const path = join(folder, `${stem}${nth > 1 ? `-${nth}` : ""}${FORMATS[format].extensions[0]}`);
    if (!existsSync(path)) return path;
  }
}

export async function writeExport(
  session: Exported,
  { cwd, secrets, ...options }: ExportOptions & { cwd: string; secrets: readonly string[] },
): Promise<{ path: string; count: number }> {
  const given = absolutePath(cwd, options.path ?? "");
  const isFolder = statOf(given)?.isDirectory() || options.path?.endsWith("/");
  const extension = isFolder ? "" : extname(given).toLowerCase();
  const format =
    options.format ?? EXPORT_FORMATS.find((name) => FORMATS[name].extensions.includes(extension)) ?? "html";
  const path = isFolder ? freePath(given, session.header.id, format) : given;
  const { pieces, count } = await exportText(session, format, secrets);
  writeShared(path, pieces, options.overwrite);
  return { path, count };
}
