import { statSync } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { UserError } from "../../events/common/errors.ts";
import type { ImageBlock } from "../../events/messages.ts";
import { absolutePath } from "../../tools/files/paths.ts";
import { imageTypeOf } from "../../tools/images/type.ts";

/**
 * A path as it is typed, or as terminals write a dropped file: in quotes, or with its plain spaces escaped. They leave
 * other spaces as they are, so such a space may lie within a name or end it.
 */
const WORDS = [
  /(?<!\S)@?(?:"([^"\n]+)"|'([^'\n]+)'|((?:\\.|\S)+))/g,
  /(?<![^ \t\n])@?(?:"([^"\n]+)"|'([^'\n]+)'|((?:\\.|[^ \t\n])+))/g,
];
const IMAGE_NAME = /^(.+\.(?:png|jpe?g|gif|webp|bmp))[.,;:!?)]*$/i;
const MAX_IMAGES = 20;
const MAX_BYTES = 50 * 1024 * 1024;

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** The files with an image's name that a text names. */
export function imagePathsIn(text: string, cwd: string): string[] {
  if (!/\.(png|jpe?g|gif|webp|bmp)\b/i.test(text)) return [];
  const paths = new Set<string>();
  for (const [, doubleQuoted, singleQuoted, bare] of WORDS.flatMap((word) => [...text.matchAll(word)])) {
    const unescaped = process.platform === "win32" ? bare : bare?.replace(/\\(.)/g, "$1");
    const name = IMAGE_NAME.exec(doubleQuoted ?? singleQuoted ?? unescaped ?? "")?.[1];
    if (name) paths.add(absolutePath(cwd, name));
  }
  return [...paths].filter(isFile);
}

/** The images that a prompt names by their paths. A name with no image behind it is only text. */
export async function imagesNamedIn(text: string, cwd: string): Promise<ImageBlock[]> {
  const images: ImageBlock[] = [];
  for (const path of imagePathsIn(text, cwd)) {
    if ((await stat(path)).size > MAX_BYTES) throw new UserError(`${path} is too large to attach: the limit is 50 MB.`);
    if (images.length === MAX_IMAGES) throw new UserError(`A prompt can name at most ${MAX_IMAGES} images.`);
    const bytes = await readFile(path);
    const mimeType = imageTypeOf(bytes);
    if (mimeType) images.push({ type: "image", mimeType, data: bytes.toString("base64") });
  }
  return images;
}
