import { setFlagsFromString } from "node:v8";

/** All are on by default. Lazy compilation is among them because it would read the others after they are put back. */
const FLAGS = ["wasm-dynamic-tiering", "wasm-tier-up", "wasm-lazy-compilation"];

/**
 * Makes a WebAssembly instance that V8 will not recompile. It is for undici's HTTP parser: optimising
 * that takes a core for longer than a whole short run, saves nothing that can be measured, and holds up the exit.
 */
export function withoutTierUp<Instance>(instantiate: () => Instance): Instance {
  for (const flag of FLAGS) setFlagsFromString(`--no-${flag}`);
  try {
    return instantiate();
  } finally {
    // Every code cache is void for as long as a flag differs from what it was.
    for (const flag of FLAGS) setFlagsFromString(`--${flag}`);
  }
}
