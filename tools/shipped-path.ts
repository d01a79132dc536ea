import { dirname, relative } from "node:path";
import { fileURLToPath } from "node:url";

/** A file that ships in the package. This module is one folder deep, like the bundle, so the path holds for both. */
export function shippedPath(relative: string): string {
  return fileURLToPath(new URL(`../${relative}`, import.meta.url));
}

/** Loads an entry point of the bundle at once, which `import()` cannot. A relative path lets the code cache serve it. */
export function loadBuilt<Exports>(name: string): Exports {
  return require(`./${relative(dirname(fileURLToPath(import.meta.url)), shippedPath(`dist/${name}.cjs`))}`);
}
