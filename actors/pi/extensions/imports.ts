import type { Fields } from "../../../events/common/json.ts";
import { loadBuilt } from "../../../tools/shipped-path.ts";

/** Exports as they are, or the name of the file in `dist/` that has them. */
type Piece = Fields | string;

const SCOPES = ["@earendil-works", "@mariozechner"];
const AI_PATHS = ["", "/compat", "/models", "/oauth", "/providers/all"];
const PI_ON_DISK = /\/(@[\w-]+\/pi-coding-agent)\/dist\/(?:bundle\/)?index\.js$/;
const NAMES_PI = /(?<![\w/])@[\w-]+\/pi-coding-agent(?![\w/-])/;
const NO_PACKAGE =
  "This is reprise, which is not Pi's package. Run the work in the foreground. For background work the user can install Pi's package beside reprise, which then runs in its place.";
/** Module loaders probe every module for these. */
const PROBES = ["then", "default"];

/** Names that extensions asked for in vain. `latest` lasts for one turn of the event loop. */
const missing: { names: Set<string>; latest?: string } = { names: new Set() };
/** The loader asks for a name only once, so the same error is known again by its words. */
const blamed = new Map<string, string>();

function noteMissing(name: string | symbol): undefined {
  if (typeof name === "symbol" || PROBES.includes(name)) return;
  missing.names.add(name);
  missing.latest = name;
  setImmediate(() => {
    missing.latest = undefined;
  });
}

/** A missing export is undefined, so that an extension can test for it. Using it gives an error that this explains. */
export function explained(error: unknown): unknown {
  const advice = error instanceof Error && adviceOn(error.message);
  if (advice) error.message += `\n${advice}`;
  if (!(error instanceof TypeError) || error.message.includes("reprise does not provide")) return error;
  const named = error.message.match(/\w+/g)?.find((word) => missing.names.has(word));
  const isOfUndefined = /undefined|is not a (function|constructor)/.test(error.message);
  const name = named ?? blamed.get(error.message) ?? (isOfUndefined && missing.latest);
  // An export that was put in a variable long ago cannot be told from any other undefined value.
  if (!name && isOfUndefined && missing.names.size > 0)
    error.message += ` (Perhaps it uses Pi's ${[...missing.names].join(" or ")}, which reprise does not provide.)`;
  if (!name) return error;
  blamed.set(error.message, name);
  error.message = `It uses Pi's export ${name}, which reprise does not provide (${error.message}).`;
  return error;
}

/** What to add to a failure that asks for Pi's package. */
export function adviceOn(failure: string): string | undefined {
  return NAMES_PI.test(failure) && !failure.includes(NO_PACKAGE) ? NO_PACKAGE : undefined;
}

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
  const get = (_: unknown, name: string | symbol): unknown => {
    const holder = holderOf(name);
    return holder ? holder[name as string] : noteMissing(name);
  };
  return new Proxy<Fields>(
    {},
    {
      get,
      has: (_, name) => (holderOf(name) ?? noteMissing(name)) !== undefined,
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
  // A package may find an installed Pi and load it by its path. Its children would then run under none of our rules.
  const nameOf = (id: string | symbol): string => PI_ON_DISK.exec(String(id))?.[1] ?? String(id);
  return new Proxy(modules, { has: (_, id) => nameOf(id) in modules, get: (_, id) => modules[nameOf(id)] });
}
