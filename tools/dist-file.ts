import { fileURLToPath } from "node:url";

/** The path of a built entry point. This file is one folder deep, like the bundle, so it is right in both. */
export function distFile(name: string): string {
  return fileURLToPath(new URL(`../dist/${name}`, import.meta.url));
}
