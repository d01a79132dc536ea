import { decodeText } from "../files/encoding.ts";
import { readIfPresent } from "../files/local.ts";

/** Larger files are data or generated, and go unchecked. */
export const MAX_CHECKED_BYTES = 4 * 1024 * 1024;

export function textOnDisk(path: string): string | undefined {
  try {
    const bytes = readIfPresent(path, MAX_CHECKED_BYTES);
    return bytes && decodeText(bytes);
  } catch {
    return undefined;
  }
}
