import { writeFile } from "node:fs/promises";
import { temporaryPath } from "../../../tools/files/temporary.ts";
import { PASTE_END, PASTE_START } from "../input/key.ts";
import type { Stage } from "../stage.ts";
import { readClipboard } from "./clipboard.ts";

/** A picture goes into the prompt as the path of a file, like any other. */
async function saved(png: Buffer): Promise<string> {
  const path = temporaryPath("clipboard", ".png");
  await writeFile(path, png, { flag: "wx", mode: 0o600 });
  return /\s/.test(path) ? ` "${path}" ` : ` ${path} `;
}

export async function pasteClipboard(stage: Stage): Promise<void> {
  const content = await readClipboard();
  if (content === undefined) stage.flash("The clipboard is out of reach: use your terminal's paste");
  else
    stage.editor.handleInput(PASTE_START + (typeof content === "string" ? content : await saved(content)) + PASTE_END);
}
