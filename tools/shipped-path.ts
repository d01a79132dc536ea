import { fileURLToPath } from "node:url";

/** A file that ships in the package. This module is one folder deep, like the bundle, so the path holds for both. */
export function shippedPath(relative: string): string {
  return fileURLToPath(new URL(`../${relative}`, import.meta.url));
}
