import { dirname, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { shippedPath } from "../../../tools/shipped-path.ts";

/** Loads an entry point of the bundle at once, which `import()` cannot. A relative path lets the code cache serve it. */
export function loadBuilt<Exports>(name: string): Exports {
  return require(`./${relative(dirname(fileURLToPath(import.meta.url)), shippedPath(`dist/${name}.cjs`))}`);
}
