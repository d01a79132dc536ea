import { writeFileSync } from "node:fs";
import { messageOf } from "../../events/common/errors.ts";
import { asContent, textOf } from "../../events/content.ts";
import type { Content } from "../../events/messages.ts";
import { temporaryPath } from "../files/temporary.ts";
import { characterBoundary, formatSize } from "../truncate.ts";

/** Providers refuse a request with many more. */
const MAX_IMAGES = 20;

/** Writes a private temporary file, and says where it is or why there is none. */
export function saved(bytes: Uint8Array, mimeType: string = ""): string {
  const extension = /^[\w-]+\/([a-z\d]{1,5})(;|$)/.exec(mimeType.replace("text/plain", "text/txt"))?.[1] ?? "bin";
  const path = temporaryPath("output", `.${extension}`);
  try {
    writeFileSync(path, bytes, { flag: "wx", mode: 0o600 });
    return `saved as ${path}`;
  } catch (error) {
    return `not saved (${messageOf(error)})`;
  }
}

function withFewImages(content: Content): Content {
  let images = 0;
  const kept = content.filter(({ type }) => type !== "image" || ++images <= MAX_IMAGES);
  return images > MAX_IMAGES ? [...kept, ...asContent(`[${images - MAX_IMAGES} more images were left out.]`)] : kept;
}

/** Content whose text is too long keeps the start and the end of it, and names a file that has all. */
export function withinLimit(content: Content, maxBytes: number): Content {
  const bytes = Buffer.from(textOf(content));
  if (bytes.length <= maxBytes) return withFewImages(content);
  const headEnd = characterBoundary(bytes, Math.floor(maxBytes / 2), -1);
  const tailStart = characterBoundary(bytes, bytes.length - headEnd, 1);
  const gap = `[${formatSize(tailStart - headEnd)} truncated here. The full text was ${saved(bytes, "text/plain")} ]`;
  const text = [bytes.toString("utf8", 0, headEnd), gap, bytes.toString("utf8", tailStart)].join("\n\n");
  return withFewImages([...asContent(text), ...content.filter(({ type }) => type === "image")]);
}
