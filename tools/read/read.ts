import { isAscii } from "node:buffer";
import { Stats } from "node:fs";
import { plural } from "../../events/common/wording.ts";
import { asContent, textResult } from "../../events/content.ts";
import type { ToolResult } from "../../events/messages.ts";
import { decodeText, encodingOf, looksBinary, notesOnEncoding, utf16Of } from "../files/encoding.ts";
import { attempt, realPath } from "../files/paths.ts";
import { type LineRange, MAX_HASHED_BYTES, Sight } from "../files/seen.ts";
import { locateOrSuggest } from "../files/suggest.ts";
import { imageTypeOf } from "../images/type.ts";
import { fitImages } from "../images.ts";
import { isNotebookPath, loadNotebook } from "../notebook/load.ts";
import { capsFor } from "../output/caps.ts";
import { shortStamp } from "../survey/stamp.ts";
import type { ToolContext } from "../tool.ts";
import { formatSize, withNotes } from "../truncate.ts";
import { LineWindow } from "./line-window.ts";
import { localRead } from "./local.ts";
import { notesOn, pageOf } from "./page.ts";
import type { ReadInput, ReadToolDetails, ReadToolOptions } from "./tool.ts";

const MAX_IMAGE_BYTES = 64 * 1024 * 1024;

interface Scan {
  imageType?: string;
  /** The whole file, unless it is too large to keep. */
  whole?: Buffer;
  bytes: number;
  reachedEnd: boolean;
}

/** Feeds a file's text to the window, as far as is worth reading. */
async function scan(
  chunks: AsyncIterable<Uint8Array> | Uint8Array[],
  window: LineWindow,
  signal: AbortSignal,
): Promise<Scan> {
  const kept: Uint8Array[] = [];
  let imageType: string | undefined;
  let utf16: TextDecoder | undefined;
  let bytes = 0;
  for await (const chunk of chunks) {
    signal.throwIfAborted();
    if (bytes === 0) {
      imageType = imageTypeOf(Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length));
      if (!imageType && looksBinary(chunk)) throw new Error("it is a binary file. Inspect it with bash");
      const wide = utf16Of(chunk);
      if (wide) utf16 = new TextDecoder(wide.name);
    }
    bytes += chunk.length;
    if (bytes > MAX_IMAGE_BYTES && imageType) throw new Error(`the image is over ${formatSize(MAX_IMAGE_BYTES)}`);
    if (!imageType) window.push(utf16 ? Buffer.from(utf16.decode(chunk, { stream: true })) : chunk);
    if (imageType || bytes <= MAX_HASHED_BYTES) kept.push(chunk);
    else if (window.isFull) return { bytes, reachedEnd: false };
  }
  const whole = imageType || bytes <= MAX_HASHED_BYTES ? Buffer.concat(kept) : undefined;
  return { imageType, whole, bytes, reachedEnd: true };
}

export function read(
  cwd: string,
  { path, offset, limit = Infinity }: ReadInput,
  context: ToolContext,
  options: ReadToolOptions,
): Promise<ToolResult> {
  const { operations = localRead, autoResizeImages, seen } = options;
  const { signal, model } = context;
  const caps = capsFor(model, options.caps);
  const lineLength = limit === 1 ? caps.fileBytes : caps.lineLength;
  return attempt("read", path, async () => {
    const startedAt = Date.now();
    let stamp: string | undefined;
    const probe = async (spelling: string): Promise<void> => {
      const stats = await operations.access(spelling);
      if (stats instanceof Stats) stamp = shortStamp(stats, startedAt);
    };
    const absolute = await locateOrSuggest(cwd, path, probe, options);
    const first = offset || 1;
    const window = new LineWindow(first, caps.fileBytes, lineLength);
    const json = isNotebookPath(absolute) ? await operations.readFile(absolute) : undefined;
    const notebook = json && (await loadNotebook(absolute, json));
    const chunks = notebook
      ? [Buffer.from(notebook.text)]
      : (operations.createReadStream?.(absolute, { signal }) ?? [await operations.readFile(absolute)]);
    const { imageType, whole, bytes, reachedEnd } = await scan(chunks, window, signal);
    if (first > 1 && first > window.lines && !imageType)
      throw new Error(`offset ${first} is past its end, as it has ${plural(window.lines, "line")}`);
    const sight = new Sight(seen, realPath(absolute), context);

    if (imageType && whole) {
      const image = { type: "image", data: whole.toString("base64"), mimeType: imageType } as const;
      const fitted = await fitImages([image], { resize: autoResizeImages });
      const details = { seen: sight.shown(whole, [], stamp) };
      const isError = fitted[0]?.type !== "image";
      return { content: [...asContent(`${path} (${imageType}, ${formatSize(bytes)})`), ...fitted], details, isError };
    }
    const shown = window.bytes();
    // The whole file decides, as it does for an edit. UTF-16 has become UTF-8 on its way into the window.
    const encoding = encodingOf(whole && !utf16Of(whole) && !isAscii(shown) ? whole : shown);
    const limits = { maxLines: Math.min(limit, caps.lines), maxBytes: caps.fileBytes };
    const page = pageOf(decodeText(shown, encoding), first, limits, lineLength);
    const { head, last, cutLines } = page;
    const total = reachedEnd ? window.lines : undefined;
    const leftOut: LineRange[] = cutLines.map((line) => [line, line]);
    if (first > 1) leftOut.unshift([1, first - 1]);
    if (last !== total) leftOut.push([last + 1, Infinity]);
    const details: ReadToolDetails = { seen: sight.shown(json ?? whole, leftOut, stamp) };
    if (head.truncated && (head.outputLines < limit || head.firstLineExceedsLimit))
      details.truncation = { ...head, content: "", totalLines: window.lines, totalBytes: bytes };
    const notes = [...notesOnEncoding(encoding), ...notesOn(page, first, total, limit === 1)];
    return textResult(withNotes(head.content, notes), details);
  });
}
