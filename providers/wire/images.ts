import type { ImageBlock, ProviderMessage, TextBlock } from "../../events/messages.ts";

/** What an API accepts. Sizes count base64 characters. */
export interface ImageLimits {
  readonly types: readonly string[];
  readonly maxImageSize: number;
  readonly maxTotalSize: number;
  readonly maxCount: number;
}

export const MEGABYTE = 1024 * 1024;
export const COMMON_IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/** How each format's first bytes read in base64. */
const OPENINGS = { iVBORw0KGg: "image/png", "/9j/": "image/jpeg", R0lGOD: "image/gif", UklGR: "image/webp" };

type Carrier = Exclude<ProviderMessage, { role: "assistant" }>;

const leftOut = (reason: string): TextBlock => ({ type: "text", text: `[An image was left out: ${reason}.]` });

export const isImage = (block: { type: string }): block is ImageBlock => block.type === "image";

export const dataUrl = ({ mimeType, data }: ImageBlock): string => `data:${mimeType};base64,${data}`;

/** Services refuse a media type that the bytes contradict, so it is taken from them. */
function fitted(image: ImageBlock, limits: ImageLimits): ImageBlock | TextBlock {
  const data = Buffer.from(image.data, "base64").toString("base64");
  const mimeType = Object.entries(OPENINGS).find(([opening]) => data.startsWith(opening))?.[1];
  if (!mimeType || !limits.types.includes(mimeType)) return leftOut("it is not in a format that this model takes");
  if (data.length > limits.maxImageSize) return leftOut("it is larger than this model takes");
  return { type: "image", mimeType, data: data === image.data ? image.data : data };
}

const variants = new WeakMap<Carrier, { limits: ImageLimits; whole: Carrier; bare: Carrier }>();

/** A message with its images fitted, and without them. Both keep their identity, so that their bytes can be kept. */
function variantsOf(message: Carrier, limits: ImageLimits): { whole: Carrier; bare: Carrier } {
  const known = variants.get(message);
  if (known?.limits === limits) return known;
  const swapped = (swap: (image: ImageBlock) => ImageBlock | TextBlock): Carrier => ({
    ...message,
    content: message.content.map((block) => (isImage(block) ? swap(block) : block)),
  });
  const whole = swapped((image) => fitted(image, limits));
  const bare = swapped(() => leftOut("the conversation holds more images than this model takes"));
  variants.set(message, { limits, whole, bare });
  return { whole, bare };
}

/**
 * Puts a note in place of each image that the API would refuse. Past a limit for the whole request, the oldest go
 * until half of it is free, so that the prefix changes seldom.
 */
export function fitImages(messages: readonly ProviderMessage[], limits: ImageLimits): readonly ProviderMessage[] {
  const result = [...messages];
  const shown: { at: number; bare: Carrier; count: number; size: number }[] = [];
  const total = { count: 0, size: 0 };
  const load = (): number => Math.max(total.count / limits.maxCount, total.size / limits.maxTotalSize);
  messages.forEach((message, at) => {
    if (message.role === "assistant" || !message.content.some(isImage)) return;
    const { whole, bare } = variantsOf(message, limits);
    const images = whole.content.filter(isImage);
    const size = images.reduce((sum, image) => sum + image.data.length, 0);
    result[at] = whole;
    shown.push({ at, bare, count: images.length, size });
    total.count += images.length;
    total.size += size;
    if (load() <= 1) return;
    for (let oldest = shown[0]; oldest && load() > (oldest.at === at ? 1 : 0.5); oldest = shown[0]) {
      shown.shift();
      result[oldest.at] = oldest.bare;
      total.count -= oldest.count;
      total.size -= oldest.size;
    }
  });
  return result;
}
