import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { imageMeta } from "image-meta";
import { messageOf } from "../../events/common/errors.ts";
import { oneAtATime } from "../../events/common/one-at-a-time.ts";
import { asContent } from "../../events/content.ts";
import type { Content, ImageBlock } from "../../events/messages.ts";
import { shippedPath } from "../shipped-path.ts";
import type { ImageReply, ImageRequest, Strips } from "./image.entry.ts";
import { imageTypeOf } from "./type.ts";

const MAX_SIDE = 2000;
const MAX_SIDE_OF_PROVIDERS = 8000;
const MAX_BYTES = (4.5 * 1024 * 1024 * 3) / 4;
const MAX_PIXELS = 120e6;
const IDLE_MS = 2000;

const fitted = new WeakSet<ImageBlock>();
let worker: Worker | undefined;
let retirement: NodeJS.Timeout | undefined;
const inTurn = oneAtATime();

function retire(): void {
  void worker?.terminate();
  worker = undefined;
}

/** A thread keeps the screen alive meanwhile, and gives back the memory that wasm never frees. */
async function ask(request: ImageRequest): Promise<ImageReply> {
  clearTimeout(retirement);
  worker ??= new Worker(shippedPath("dist/image.entry.cjs"), { execArgv: [] });
  worker.ref();
  worker.postMessage(request);
  try {
    const [reply] = await once(worker, "message");
    worker.unref();
    retirement = setTimeout(retire, IDLE_MS).unref();
    return reply;
  } catch (error) {
    retire();
    throw error;
  }
}

function opened(block: ImageBlock): {
  bytes: Buffer;
  mimeType: string;
  width: number;
  height: number;
  orientation?: number;
} {
  const bytes = Buffer.from(block.data.replace(/^data:[^,]*,/, ""), "base64");
  const mimeType = imageTypeOf(bytes);
  if (!mimeType) throw new Error("its data is not a PNG, JPEG, GIF, WebP or BMP image in base64");
  const { width, height, orientation } = imageMeta(bytes);
  if (width * height > MAX_PIXELS) throw new Error(`at ${width}x${height} it has over ${MAX_PIXELS / 1e6} megapixels`);
  return { bytes, mimeType, width, height, orientation };
}

/** An image as PNGs in base64, for a terminal to draw. `plan` is given its upright size. */
export async function stripsOf(block: ImageBlock, plan: (width: number, height: number) => Strips): Promise<string[]> {
  const { width, height, ...image } = opened(block);
  const wanted = (image.orientation ?? 1) > 4 ? plan(height, width) : plan(width, height);
  const { strips = [] } = await inTurn(() => ask({ ...image, maxSide: MAX_SIDE, maxBytes: MAX_BYTES, strips: wanted }));
  return strips.map((png) => Buffer.from(png).toString("base64"));
}

async function fitBlock(block: ImageBlock, resize: boolean): Promise<Content> {
  const { bytes, mimeType, orientation } = opened(block);
  const maxSide = resize ? MAX_SIDE : MAX_SIDE_OF_PROVIDERS;
  const { changed } = await inTurn(() => ask({ bytes, mimeType, orientation, maxSide, maxBytes: MAX_BYTES }));
  const data = (changed ? Buffer.from(changed.bytes) : bytes).toString("base64");
  const image: ImageBlock = { type: "image", data, mimeType: changed?.mimeType ?? mimeType };
  fitted.add(image);
  if (!changed || changed.from === changed.to) return [image];
  return [image, ...asContent(`[The image was shrunk from ${changed.from} to ${changed.to} pixels.]`)];
}

export async function fitImage(block: ImageBlock, resize: boolean): Promise<Content> {
  if (fitted.has(block)) return [block];
  return fitBlock(block, resize).catch((error) => asContent(`[An image was left out: ${messageOf(error)}.]`));
}
