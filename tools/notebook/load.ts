import type { Notebook } from "./notebook.ts";

export const isNotebookPath = (path: string): boolean => /\.ipynb$/i.test(path);

/** A notebook with the way to change it, if the file is one. */
export async function loadNotebook(
  path: string,
  bytes: Buffer,
): Promise<(Notebook & { bytesOf(text: string): Buffer }) | undefined> {
  if (!isNotebookPath(path)) return undefined;
  const [{ notebookOf }, { rewritten }] = await Promise.all([import("./notebook.ts"), import("./rewrite.ts")]);
  const notebook = notebookOf(bytes);
  return notebook && { ...notebook, bytesOf: (text: string): Buffer => rewritten(bytes, notebook, text) };
}
