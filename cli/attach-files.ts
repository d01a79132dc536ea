import { createReadStream, statSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { messageOf, UserError } from "../events/common/errors.ts";
import { MAX_INPUT_BYTES } from "../events/common/json-limits.ts";
import { escapeMarkup } from "../events/common/plain-text.ts";
import { notedText } from "../tools/files/encoding.ts";
import { absolutePath } from "../tools/files/paths.ts";
import { imageTypeOf } from "../tools/images/type.ts";
import type { Prompt } from "./prompts.ts";

async function read(given: string, path: string, room: number): Promise<Buffer> {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) throw new Error("there is no such file");
    if (!stats.isFile() && !stats.isFIFO()) throw new Error("it is not a file");
    // A pipe has no size, and may have no end.
    const bytes = await buffer(createReadStream(path, { end: room }));
    if (bytes.length > room) throw new Error(`what is attached is over the limit of ${MAX_INPUT_BYTES >> 20} MB`);
    return bytes;
  } catch (error) {
    throw new UserError(`@${given} cannot be attached: ${messageOf(error)}.`);
  }
}

/** The `@file` arguments as a part of a prompt. */
export async function attachFiles(files: readonly string[]): Promise<Prompt> {
  const images: Prompt["images"] = [];
  const blocks: string[] = [];
  let room = MAX_INPUT_BYTES;
  for (const given of files) {
    const path = absolutePath(process.cwd(), given);
    const bytes = await read(given, path, room);
    room -= bytes.length;
    const mimeType = imageTypeOf(bytes);
    const text = mimeType ? "(This image is attached.)" : notedText(bytes);
    if (mimeType) images.push({ type: "image", data: bytes.toString("base64"), mimeType });
    if (text.includes("\0")) throw new UserError(`@${given} cannot be attached: it is neither text nor an image.`);
    blocks.push(`<file name="${escapeMarkup(path)}">\n${text}\n</file>`);
  }
  return { text: blocks.join("\n"), images };
}
