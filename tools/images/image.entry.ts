import { parentPort } from "node:worker_threads";
import { crop, PhotonImage, resize, SamplingFilter } from "@silvia-odwyer/photon-node";

export interface Strips {
  width: number;
  height: number;
  count: number;
}

export interface ImageRequest {
  bytes: Uint8Array;
  mimeType: string;
  /** The EXIF orientation, from 1 to 8. */
  orientation?: number;
  maxSide: number;
  maxBytes: number;
  /** Asks for the image at this size instead, cut into `count` PNGs from top to bottom. */
  strips?: Strips;
}

export interface ImageReply {
  /** Missing when the image decodes and can be sent as it is. Sizes read like `800x600`. */
  changed?: { bytes: Uint8Array; mimeType: string; from: string; to: string };
  strips?: Uint8Array[];
}

const JPEG_QUALITY = 85;

function decode(bytes: Uint8Array): PhotonImage {
  try {
    return PhotonImage.new_from_byteslice(bytes);
  } catch {
    throw new Error("it is damaged and cannot be decoded");
  }
}

/** Encoding drops the EXIF tag, so the pixels themselves have to be turned. */
function upright(image: PhotonImage, orientation: number): PhotonImage {
  const [width, height] = [image.get_width(), image.get_height()];
  const source = new Uint32Array(image.get_raw_pixels().buffer);
  const target = new Uint32Array(source.length);
  const [flipX, flipY] = [[2, 3, 7, 8].includes(orientation), [3, 4, 6, 7].includes(orientation)];
  const transposed = orientation > 4;
  for (let y = 0; y < height; y++)
    for (let x = 0; x < width; x++) {
      const pixel = source[(flipY ? height - 1 - y : y) * width + (flipX ? width - 1 - x : x)] ?? 0;
      target[transposed ? x * height + y : y * width + x] = pixel;
    }
  image.free();
  return new PhotonImage(new Uint8Array(target.buffer), transposed ? height : width, transposed ? width : height);
}

function shrink(
  original: PhotonImage,
  { bytes, mimeType, orientation = 1, maxSide, maxBytes }: ImageRequest,
): ImageReply {
  const sides = [original.get_width(), original.get_height()];
  const firstScale = Math.min(1, maxSide / Math.max(...sides));
  if (firstScale === 1 && bytes.length <= maxBytes && mimeType !== "image/bmp") return {};
  const from = (orientation > 4 ? sides.toReversed() : sides).join("x");
  for (let scale = firstScale; ; scale *= 0.75) {
    const [width = 1, height = 1] = sides.map((side) => Math.max(1, Math.round(side * scale)));
    let image = resize(original, width, height, SamplingFilter.Triangle);
    if (orientation > 1) image = upright(image, orientation);
    const png = mimeType === "image/jpeg" ? undefined : image.get_bytes();
    const encoded =
      png && png.length <= maxBytes
        ? { bytes: png, mimeType: "image/png" }
        : { bytes: image.get_bytes_jpeg(JPEG_QUALITY), mimeType: "image/jpeg" };
    const to = `${image.get_width()}x${image.get_height()}`;
    image.free();
    if (encoded.bytes.length <= maxBytes) return { changed: { ...encoded, from, to } };
  }
}

function cut(original: PhotonImage, { width, height, count }: Strips, orientation: number = 1): ImageReply {
  const [across, down] = orientation > 4 ? [height, width] : [width, height];
  const image = upright(resize(original, across, down, SamplingFilter.Triangle), orientation);
  const strips = Array.from({ length: count }, (_, nth) => {
    const strip = crop(image, 0, (nth * height) / count, width, ((nth + 1) * height) / count);
    const png = strip.get_bytes();
    strip.free();
    return png;
  });
  image.free();
  return { strips };
}

// An error ends this thread and reaches its owner, as wasm cannot be trusted after a trap.
parentPort?.on("message", (request: ImageRequest) => {
  const image = decode(request.bytes);
  parentPort?.postMessage(request.strips ? cut(image, request.strips, request.orientation) : shrink(image, request));
  image.free();
});
