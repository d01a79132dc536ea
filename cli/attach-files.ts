import { readFileSync, statSync } from "node:fs";
import { resolvePath } from "../actors/config/paths.ts";
import { decodeText } from "../events/config-text.ts";
import { messageOf, UserError } from "../events/errors.ts";
import { escapeMarkup } from "../events/markup.ts";
import { imageTypeOf } from "../tools/images/type.ts";
import { MAX_INPUT_BYTES, type Prompt } from "./prompts.ts";

function read(given: string, path: string): Buffer {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) throw new Error("there is no such file");
    if (!stats.isFile() && !stats.isFIFO()) throw new Error("it is not a file");
    if (stats.size > MAX_INPUT_BYTES) throw new Error(`it is over the limit of ${MAX_INPUT_BYTES >> 20} MB`);
    return readFileSync(path);
  } catch (error) {
    throw new UserError(`@${given} cannot be attached: ${messageOf(error)}.`);
  }
}

/** The `@file` arguments as a part of a prompt. */
export function attachFiles(files: readonly string[]): Prompt {
  const images: Prompt["images"] = [];
  const blocks = files.map((given) => {
    const path = resolvePath(process.cwd(), given);
    const bytes = read(given, path);
    const mimeType = imageTypeOf(bytes);
    const text = mimeType ? "(This image is attached.)" : decodeText(bytes);
    if (mimeType) images.push({ type: "image", data: bytes.toString("base64"), mimeType });
    if (text.includes("\0")) throw new UserError(`@${given} cannot be attached: it is neither text nor an image.`);
    return `<file name="${escapeMarkup(path)}">\n${text}\n</file>`;
  });
  return { text: blocks.join("\n"), images };
}
