// An installed Pi that an extension loads would run under none of our rules, so reprise takes the place of its program
// and of its SDK. Node loads this file first in each process that an extension starts, so it imports nothing of ours.
import { existsSync, readFileSync, realpathSync } from "node:fs";
import modules, { type LoadHook } from "node:module";
import { dirname, join, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { isMainThread } from "node:worker_threads";

const NAMES = ["@earendil-works/pi-coding-agent", "@mariozechner/pi-coding-agent"];

/** Missing in reprise's own process, where Pi is only hidden. */
let inherited: NodeJS.ProcessEnv | undefined;
let isHooked = false;

function foldersAbove(path: string): string[] {
  return dirname(path) === path ? [] : [dirname(path), ...foldersAbove(dirname(path))];
}

/** Where a file lies in Pi's package, if it does. */
function placeInPi(file: string): string | undefined {
  for (const folder of foldersAbove(file)) {
    try {
      const { name } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
      if (name) return NAMES.includes(name) ? relative(folder, file).replaceAll("\\", "/") : undefined;
    } catch {
      // No package starts here.
    }
  }
  return undefined;
}

function isPiBeside(file: string): boolean {
  return foldersAbove(file).some((folder) => NAMES.some((name) => existsSync(join(folder, "node_modules", name))));
}

/** Loader hooks slow a program down, so only one that is told of Pi, or can import it, gets them. */
function mayLoadPi(): boolean {
  const given = resolve(process.argv[1] ?? "[eval]");
  const main = existsSync(given) ? realpathSync(given) : given;
  if (dirname(main) === dirname(fileURLToPath(import.meta.url))) return false;
  const told = [...process.argv, ...process.execArgv, ...Object.values(process.env)].join();
  return told.includes("pi-coding-agent") || isPiBeside(main) || placeInPi(main) !== undefined;
}

function sourceFor(file: string, place: string): string {
  const built = (name: string): string => JSON.stringify(new URL(name, import.meta.url));
  const inherit = `Object.assign(process.env, ${JSON.stringify(inherited)}, { REPRISE_DEPTH: Number(process.env.REPRISE_DEPTH ?? 0) + 1 });`;
  const door = inherited && /^dist\/(?:bundle\/)?(cli|index)\.js$/.exec(place)?.[1];
  if (door === "cli") return `${inherit} await import(${built("reprise.cjs")});`;
  if (!door)
    throw new Error(
      `An extension tried to load ${file}, which would run Pi without reprise's guards. Use its foreground mode, or run it in Pi.`,
    );
  const lists = [...readFileSync(file, "utf8").matchAll(/\bexport\s*\{([^}]*)\}/g)].map(([, list]) => list);
  const names = lists.join().match(/[\w$]+(?=\s*(,|$))/g) ?? [];
  return `${inherit} const host = await import(${built("pi-host.entry.cjs")});
    export const { ${names.join()} } = await host.default.exportsOfPi();`;
}

export const load: LoadHook = (url, context, nextLoad) => {
  const file = url.startsWith("file:") && !url.endsWith(".json") ? fileURLToPath(url) : undefined;
  const place = file && placeInPi(file);
  return place ? { format: "module", source: sourceFor(file, place), shortCircuit: true } : nextLoad(url, context);
};

export function initialize(variables?: NodeJS.ProcessEnv): void {
  inherited = variables;
}

function hook(variables?: NodeJS.ProcessEnv): void {
  isHooked = true;
  initialize(variables);
  // Node has this from 22.15, and deprecates the other way.
  const { registerHooks } = modules as { registerHooks?(hooks: { load: LoadHook }): void };
  if (registerHooks) registerHooks({ load });
  else modules.register?.(import.meta.url, { data: variables });
}

/** For a process that an extension has started. */
export function replacePi(variables: NodeJS.ProcessEnv): void {
  if (isMainThread && mayLoadPi()) hook(variables);
}

/** jiti leaves a plain ES module to Node, and gives it reprise's modules only if that fails. */
export function hidePiFrom(extension: string): void {
  if (!isHooked && isPiBeside(realpathSync(extension))) hook();
}
