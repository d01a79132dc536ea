import { cachedDataVersionTag, setFlagsFromString } from "node:v8";

const NEVER = 2_000_000_000;
/** V8's own budgets: that of Node 20, and that of later versions. */
const USUAL_BUDGETS = [1_800_000, 13_000_000];

/**
 * Makes a WebAssembly instance that V8 will not recompile. `build.mjs` wraps undici's HTTP parser in this: optimising
 * that takes a core for longer than a whole short run, saves nothing that can be measured, and holds up the exit.
 */
export function withoutTierUp<Instance>(instantiate: () => Instance): Instance {
  const tag = cachedDataVersionTag();
  setFlagsFromString(`--wasm-tiering-budget=${NEVER}`);
  try {
    return instantiate();
  } finally {
    // Every code cache is void for as long as a flag differs from what it was.
    for (const budget of USUAL_BUDGETS)
      if (cachedDataVersionTag() !== tag) setFlagsFromString(`--wasm-tiering-budget=${budget}`);
  }
}
