import { delimiter, dirname, extname, isAbsolute, join, resolve } from "node:path";
import * as Type from "@sinclair/typebox";
import { readConfig, statOf } from "../files/local.ts";
import { expandHome, isInside, realPath } from "../files/paths.ts";

/** An entry of the setting `languageServers`. */
interface ServerEntry {
  command?: string[];
  extensions?: string[];
  env?: Record<string, string>;
  initializationOptions?: object;
  /** What it is told when it asks for its configuration. */
  settings?: object;
}

export type ServerSettings = false | Record<string, ServerEntry | false>;

export interface ServerSpec extends ServerEntry {
  name: string;
  /** With the program's whole path. */
  command: string[];
  /** It runs code that lies in the project, which the model may have written. */
  runsProjectCode?: boolean;
}

interface Known extends ServerEntry {
  runsProjectCode?: boolean;
  fits?(program: string): boolean;
  /** What depends on the project. */
  adapt?(cwd: string): Pick<Known, "settings" | "runsProjectCode">;
}

const TYPESCRIPT = [".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"];
const PYTHON = [".py", ".pyi"];
/** Left to themselves, TypeScript's servers fetch type declarations from npm. */
const NO_TYPE_DOWNLOADS = {
  disableAutomaticTypeAcquisition: true,
  tsserver: { automaticTypeAcquisition: { enabled: false } },
};

/** `tsc` is a server from TypeScript 7 on. */
function isNativeTsc(program: string): boolean {
  const manifest = join(dirname(realPath(program)), "../package.json");
  return Number.parseInt(readConfig(manifest, Type.Object({ version: Type.String() }))?.version ?? "", 10) >= 7;
}

/** Without the project's own Python, none of its packages would be found. */
function withOwnPython(cwd: string): Pick<Known, "settings" | "runsProjectCode"> {
  const pythonPath = [".venv", "venv"].map((folder) => join(cwd, folder, "bin/python")).find(statOf);
  return pythonPath ? { settings: { python: { pythonPath } }, runsProjectCode: true } : {};
}

/** For each file, the first that is installed serves. */
const KNOWN: Record<string, Known> = {
  tsc: {
    command: ["tsc", "--lsp", "--stdio"],
    extensions: TYPESCRIPT,
    settings: { typescript: NO_TYPE_DOWNLOADS, "js/ts": NO_TYPE_DOWNLOADS },
    fits: isNativeTsc,
  },
  "typescript-language-server": {
    command: ["typescript-language-server", "--stdio"],
    extensions: TYPESCRIPT,
    initializationOptions: { disableAutomaticTypingAcquisition: true, tsserver: { useSyntaxServer: "never" } },
    runsProjectCode: true,
  },
  pyright: { command: ["pyright-langserver", "--stdio"], extensions: PYTHON, adapt: withOwnPython },
  basedpyright: { command: ["basedpyright-langserver", "--stdio"], extensions: PYTHON, adapt: withOwnPython },
  clangd: {
    // Its index would be written into the project.
    command: ["clangd", "--background-index=false", "--clang-tidy=false"],
    extensions: [".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp"],
  },
  gopls: { command: ["gopls"], extensions: [".go"], env: { GOPROXY: "off", GOTOOLCHAIN: "local" } },
};

/** Where the protocol's name for a language is not the extension itself. */
// biome-ignore format: one table
const LANGUAGES: Record<string, string> = {
  ts: "typescript", mts: "typescript", cts: "typescript", tsx: "typescriptreact",
  js: "javascript", mjs: "javascript", cjs: "javascript", jsx: "javascriptreact",
  py: "python", pyi: "python", h: "c", cc: "cpp", cxx: "cpp", hh: "cpp", hpp: "cpp",
  rs: "rust", rb: "ruby", cs: "csharp", kt: "kotlin", hs: "haskell", ex: "elixir", sh: "shellscript",
};

export function languageOf(path: string): string {
  const extension = extname(path).slice(1).toLowerCase();
  return LANGUAGES[extension] ?? extension;
}

function findProgram(name: string, cwd: string): string | undefined {
  const own = ["node_modules/.bin", ".venv/bin"].map((folder) => join(cwd, folder));
  const folders = [...own, ...(process.env.PATH ?? "").split(delimiter).filter(isAbsolute)];
  const paths = /[\\/]/.test(name) ? [resolve(cwd, expandHome(name))] : folders.map((folder) => join(folder, name));
  const endings = process.platform === "win32" ? [".exe", ".cmd", ""] : [""];
  return paths.flatMap((path) => endings.map((ending) => path + ending)).find((path) => statOf(path)?.isFile());
}

/** The installed servers for a file, best first. One that the user configured is named even if it is missing. */
export function serversFor(path: string, cwd: string, configured: ServerSettings = {}): ServerSpec[] {
  if (!configured) return [];
  const extension = extname(path).toLowerCase();
  return [...new Set([...Object.keys(configured), ...Object.keys(KNOWN)])].flatMap((name): ServerSpec[] => {
    const own = configured[name];
    if (own === false) return [];
    const {
      fits,
      adapt: _,
      command: [wanted, ...args] = [],
      ...entry
    }: Known = { ...KNOWN[name], ...KNOWN[name]?.adapt?.(cwd), ...own };
    if (!wanted || !entry.extensions?.some((one) => one.toLowerCase().replace(/^\.?/, ".") === extension)) return [];
    const program = findProgram(wanted, cwd);
    if (!own?.command && !(program && (fits?.(program) ?? true))) return [];
    const isProjects = program !== undefined && (isInside(cwd, program) || isInside(realPath(cwd), realPath(program)));
    return [
      { ...entry, name, command: [program ?? wanted, ...args], runsProjectCode: entry.runsProjectCode || isProjects },
    ];
  });
}
