import type { Fields } from "../../../events/common/json.ts";
import { loadBuilt } from "../../../tools/shipped-path.ts";

/** Exports as they are, or the name of the file in `dist/` that has them. */
type Piece = Fields | string;

const SCOPES = ["@earendil-works", "@mariozechner"];
const AI_PATHS = ["", "/compat", "/models", "/oauth", "/providers/all"];
/** Module loaders probe every module for these. */
const PROBES = ["then", "default"];

function exportsOf(piece: Piece): Fields {
  return typeof piece === "string" ? loadBuilt(piece) : piece;
}

/** A module whose pieces load when one of their names is first used, not when it is imported. */
function lazyModule(...pieces: Piece[]): Fields {
  const loaded: Fields[] = [{ __esModule: true }];
  const holderOf = (name: string | symbol): Fields | undefined => {
    if (typeof name === "symbol" || PROBES.includes(name)) return undefined;
    const holder = loaded.find((exports) => Object.hasOwn(exports, name));
    const next = holder ? undefined : pieces[loaded.length - 1];
    if (!next) return holder;
    loaded.push(exportsOf(next));
    return holderOf(name);
  };
  const get = (_: unknown, name: string | symbol): unknown => holderOf(name)?.[name as string];
  return new Proxy<Fields>(
    {},
    {
      get,
      has: (_, name) => holderOf(name) !== undefined,
      ownKeys: () => [...new Set(pieces.flatMap((piece) => Object.keys(exportsOf(piece))))],
      getOwnPropertyDescriptor: (_, name) =>
        holderOf(name) && { value: get(_, name), enumerable: true, configurable: true, writable: true },
    },
  );
}

/** What extensions get for the packages that Pi provides. `bound` holds the exports that belong to one agent. */
export function providedModules(bound: { agent: Fields; ai: Fields }): Record<string, Fields> {
  const agent = [bound.agent, "pi-agent.entry", "pi-widgets.entry"];
  const ai = [bound.ai, "pi-ai.entry"];
  const modules: Record<string, Fields> = { "reprise-agent": lazyModule("index", ...agent, ...ai) };
  for (const scope of SCOPES) {
    modules[`${scope}/pi-coding-agent`] = lazyModule(...agent);
    modules[`${scope}/pi-agent-core`] = lazyModule("pi-agent.entry");
    modules[`${scope}/pi-tui`] = lazyModule("pi-tui.entry");
    for (const path of AI_PATHS) modules[`${scope}/pi-ai${path}`] = lazyModule(...ai, "typebox.entry");
  }
  for (const name of ["typebox", "@sinclair/typebox"]) {
    modules[name] = lazyModule("typebox.entry");
    for (const path of ["value", "compile", "compiler"]) modules[`${name}/${path}`] = lazyModule("typebox-value.entry");
  }
  return modules;
}
