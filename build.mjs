// Bundles reprise into dist/. `--if-stale` skips a bundle that is newer than its sources; `--types` adds declarations.
import { execSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { maxHeaderSize } from "node:http";
import { basename, join, resolve } from "node:path";
import { gzipSync } from "node:zlib";

import { pastEntryFiles } from "./actors/bundle-entry-files.mjs";
import { slimBlessed } from "./cli/tui/bundle-blessed.mjs";

process.chdir(import.meta.dirname);
const SOURCE_FOLDERS = ["events", "machines", "projections", "providers", "tools", "actors", "cli", "spec/testing"];
const sources = SOURCE_FOLDERS.flatMap((folder) =>
  readdirSync(folder, { recursive: true }).map((file) => join(folder, file)),
);
const modified = (file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const isStale = (output) =>
  !process.argv.includes("--if-stale") ||
  [...sources, "build.mjs", "package.json"].some((file) => modified(file) > modified(output));

/** Files named `x.<kind>.ts` are entry points of their own, built as `dist/x.<kind>.*`. */
const entries = (kind) =>
  Object.fromEntries(
    sources.filter((file) => file.endsWith(`.${kind}.ts`)).map((file) => [basename(file, ".ts"), file]),
  );

/**
 * undici's client loads its HTTP/2 and form-data code at once, and all of `node:http` for one number. That takes 13 ms,
 * and reprise uses none of it. The tests run this build of undici: see vitest.config.ts.
 */
const slimUndici = {
  name: "slim-undici",
  resolveId: {
    filter: { id: /client-h2\.js$|web\/fetch\/body\.js$|^node:http$/ },
    handler: (_, importer) =>
      /undici[\\/]lib[\\/](dispatcher[\\/]client(-h1)?|core[\\/]util)\.js$/.test(importer) ? "\0unused" : null,
  },
  load: { filter: { id: /^\0unused$/ }, handler: () => `module.exports = { maxHeaderSize: ${maxHeaderSize} };` },
};

/** The bundler drops strict mode, which modules are written for and which runs faster. Only old libraries go without it. */
const strictChunks = {
  name: "strict-chunks",
  banner({ moduleIds }) {
    const modules = moduleIds.filter((id) => !id.startsWith("\0")).map((id) => this.getModuleInfo(id));
    const isSloppy = ({ inputFormat, code }) =>
      inputFormat === "cjs" && this.parse(code).body[0]?.directive !== "use strict";
    return modules.some(isSloppy) ? "" : '"use strict";';
  },
};

/**
 * Each of these lists makes one chunk with all that its files import, less what a chunk before it has. Left to itself, the
 * bundler cuts what every run needs into ninety chunks, and loading each has its price.
 */
const MAIN_CHUNKS = {
  main: ["cli/main.ts"],
  agent: ["cli/modes/print.ts"],
  wire: ["providers/wire/attempt.ts", "providers/wire/endpoint.ts", "providers/wire/tools.ts"],
  read: ["tools/read/read.ts"],
};
const groups = Object.entries(MAIN_CHUNKS).map(([name, files], index) => ({
  name,
  test: (id) => files.some((file) => resolve(id) === resolve(file)),
  priority: Object.keys(MAIN_CHUNKS).length - index,
}));
// Every run asks this library for a byte order mark, which would bring all its decoders into the first chunk.
groups.push({
  name: "decoders",
  test: (id) => id.includes("@exodus") && !/encoding\.api|multi-?byte|encodings\.cjs|bytes[\\/]encoding\.js/.test(id),
  includeDependenciesRecursively: false,
  priority: groups.length + 1,
});

const manifestIn = (folder) => JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
const purlOf = ({ name, version }) => `pkg:npm/${name.replace("@", "%40")}@${version}`;

/** The manifest and the folder of each package that has code in these chunks. */
function packagesIn(chunks) {
  const roots = chunks.flatMap(({ modules = {} }) =>
    Object.entries(modules).flatMap(
      ([id, { renderedLength }]) =>
        (renderedLength && /^.*node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/.exec(id)?.[0]) || [],
    ),
  );
  const packages = [...new Set(roots)].sort().map((root) => ({ ...manifestIn(root), root }));
  return [...new Map(packages.map((one) => [purlOf(one), one])).values()];
}

/** A CycloneDX bill of materials, for the audits that cannot see into a bundle. */
function billOf(packages) {
  const componentOf = ({ name, version, license }, type) => ({
    type,
    "bom-ref": purlOf({ name, version }),
    ...(name.startsWith("@") && { group: name.split("/")[0] }),
    name: name.split("/").at(-1),
    version,
    purl: purlOf({ name, version }),
    ...(typeof license === "string" && { licenses: [{ expression: license }] }),
  });
  const metadata = { component: componentOf(manifestIn("."), "application") };
  const components = packages.map((one) => componentOf(one, "library"));
  return JSON.stringify({ bomFormat: "CycloneDX", specVersion: "1.6", version: 1, metadata, components }, null, 2);
}

function noticesOf(packages) {
  const notices = packages.map(({ name, version, license, author, root }) => {
    const files = readdirSync(root).filter(
      (file) => /^(licen[sc]e|copying|notice)/i.test(file) && statSync(join(root, file)).isFile(),
    );
    const text = files.map((file) => readFileSync(join(root, file), "utf8").trim()).join("\n\n");
    return `${name} ${version} (${license})\n\n${text || `By ${author?.name ?? author ?? "its authors"}. The package holds no licence file.`}\n`;
  });
  return [
    "reprise bundles these packages. The source of each is published on npm under its name and version.\n",
    ...notices.sort(),
  ].join(`\n${"-".repeat(80)}\n`);
}

async function bundle() {
  const { build } = await import("rolldown");
  const { viteImportGlobPlugin } = await import("rolldown/experimental");
  const { dependencies, peerDependencies } = manifestIn(".");
  // These are installed for their types or their WebAssembly. Their code loads faster from the bundle.
  const bundled = ["rxjs", "@sinclair/typebox", "xstate", "quickjs-wasi"];
  const external = Object.keys({ ...dependencies, ...peerDependencies }).filter((name) => !bundled.includes(name));
  rmSync("dist", { recursive: true, force: true });

  // CommonJS, because Node loads it several milliseconds faster than the same chunks as ES modules.
  const { output } = await build({
    input: {
      reprise: "cli/reprise.ts",
      ...Object.fromEntries(Object.entries(MAIN_CHUNKS).map(([name, [file]]) => [name, file])),
      index: "actors/index.ts",
      testing: "spec/testing/index.ts",
      ...entries("entry"),
    },
    // An entry then exports what other chunks need as plain fields. A shared chunk would make a getter for each.
    preserveEntrySignatures: "allow-extension",
    platform: "node",
    external: (id) => external.some((name) => id === name || id.startsWith(`${name}/`)),
    // RxJS offers Node only its CommonJS build, of which nothing can be left out.
    resolve: { mainFields: ["module", "main"], alias: { rxjs: resolve("node_modules/rxjs/dist/esm/index.js") } },
    // It does not say so itself, and would fill the tables of its formatter at each start.
    treeshake: { moduleSideEffects: [{ test: /jsonc-parser/, sideEffects: false }] },
    plugins: [viteImportGlobPlugin({ root: process.cwd() }), pastEntryFiles, slimBlessed, slimUndici, strictChunks],
    output: {
      format: "cjs",
      charset: "ascii",
      entryFileNames: ({ name }) => (name in MAIN_CHUNKS && name !== "main" ? "[name]-[hash].cjs" : "[name].cjs"),
      chunkFileNames: "[name]-[hash].cjs",
      dynamicImportInCjs: false,
      topLevelVar: true,
      codeSplitting: { groups },
      minify: !process.argv.includes("--readable"),
    },
  });
  // For a process that outlives this build: see cli/own-build.ts.
  const codes = Object.fromEntries(output.map(({ fileName, code }) => [fileName, code]));
  writeFileSync("dist/chunks.json.gz", gzipSync(JSON.stringify(codes), { level: 1 }));
  for (const [name, file] of Object.entries(entries("browser"))) {
    const page = await build({
      input: file,
      platform: "browser",
      moduleTypes: { ".css": "text" },
      resolve: { alias: { "node:crypto": resolve("cli/inspector/page/hash.ts") } },
      output: { format: "iife", file: `dist/${name}.js`, minify: true },
    });
    output.push(...page.output);
  }
  const packages = packagesIn(output);
  writeFileSync("dist/THIRD-PARTY-NOTICES.txt", noticesOf(packages));
  writeFileSync("dist/sbom.cdx.json", billOf(packages));
  chmodSync("dist/reprise.cjs", 0o755);
}

if (!existsSync("node_modules/rolldown"))
  execSync("npm ci --ignore-scripts --loglevel=error", { stdio: ["ignore", 2, 2] });
if (isStale("dist/reprise.cjs")) await bundle();
if (process.argv.includes("--types") && isStale("dist/types/actors/index.d.ts"))
  execSync("npx tsc -p tsconfig.types.json", { stdio: ["ignore", 2, 2] });
