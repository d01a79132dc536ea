import { execFileSync } from "node:child_process";
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };

// The files that the package lists, outside the checkout, with nothing beside them but its declared dependencies.
const root = realpathSync(mkdtempSync(join(tmpdir(), "reprise-packed-")));
const installed = join(root, "node_modules/reprise-agent");
const env = { PATH: process.env.PATH, HOME: root, TMPDIR: root };
const node = (...args: string[]) => execFileSync(process.execPath, args, { cwd: root, env, encoding: "utf8" });
const reprise = (...args: string[]) => node(join(installed, manifest.bin.reprise), ...args);

beforeAll(() => {
  for (const file of [...manifest.files, "package.json"]) cpSync(file, join(installed, file), { recursive: true });
  for (const name of Object.keys(manifest.dependencies)) {
    mkdirSync(dirname(join(root, "node_modules", name)), { recursive: true });
    symlinkSync(realpathSync(join("node_modules", name)), join(root, "node_modules", name));
  }
});
afterAll(() => rmSync(root, { recursive: true }));

test("the demo runs, and its log replays", () => {
  const told = reprise("demo");
  expect(told).toContain("both tests pass");
  expect(reprise("replay", /records in (\S+\.jsonl)/.exec(told)![1]!)).toContain("Every move and digest agrees");
});

test("the SDK runs a TypeScript extension that imports Pi's packages", () => {
  writeFileSync(
    join(root, "shout.ts"),
    `import { Type } from "typebox";
     import { defineTool, type ExtensionAPI } from "@earendil-works/pi-coding-agent";
     export default (pi: ExtensionAPI): void => pi.registerTool(defineTool({
       name: "shout", label: "Shout", description: "Shouts", parameters: Type.Object({ word: Type.String() }),
       execute: async (_id, { word }) => ({ content: [{ type: "text", text: word.toUpperCase() }], details: {} }),
     }));`,
  );
  writeFileSync(
    join(root, "program.mjs"),
    `import { createAgent, scriptedModel, textOf } from "reprise-agent";
     const script = [{ calls: [{ name: "shout", args: { word: "hello" } }] }, { text: "Done." }];
     const agent = await createAgent({ ...scriptedModel(script), noSession: true, resources: { extensions: ["./shout.ts"] } });
     await agent.session.prompt("Go");
     console.log(textOf(agent.session.messages[2].content));
     await agent.close();`,
  );
  expect(node("program.mjs")).toBe("HELLO\n");
});

test("every subcommand is in the help, and has its own", () => {
  const help = reprise("--help");
  for (const name of readdirSync("cli/commands").map((file) => basename(file, ".ts"))) {
    expect(help).toMatch(new RegExp(`^  ${name} `, "m"));
    expect(reprise(name, "--help")).toMatch(/^Usage:\s+reprise /);
  }
});

test("bash completes subcommands, flags and their values", () => {
  const script = reprise("completions", "bash");
  const complete = (...words: string[]) =>
    execFileSync("bash", [
      "-c",
      `${script}\nCOMP_WORDS=(reprise "$@"); COMP_CWORD=$#; _reprise; echo "\${COMPREPLY[*]}"`,
      "bash",
      ...words,
    ])
      .toString()
      .trim();
  expect(complete("repl")).toBe("replay");
  expect(complete("replay", "--req")).toBe("--requests");
  expect(complete("--max-t")).toBe("--max-turns --max-time");
  expect(complete("--thinking", "m")).toBe("minimal medium max");
});

test("the licences of bundled packages are shipped", () => {
  const notices = readFileSync(join(installed, "dist/THIRD-PARTY-NOTICES.txt"), "utf8");
  for (const name of ["xstate", "undici", "immer", "rxjs", "blessed"])
    expect(notices).toMatch(new RegExp(`^${name} \\d[^]{0,400}Copyright|^${name} \\d[^]{0,200}Apache`, "m"));
});

test("the bill of materials names each bundled package with its version", () => {
  const { bomFormat, components } = JSON.parse(readFileSync(join(installed, "dist/sbom.cdx.json"), "utf8"));
  expect(bomFormat).toBe("CycloneDX");
  for (const name of ["undici", "preact", "@smithy/core"]) {
    const { version } = JSON.parse(readFileSync(join("node_modules", name, "package.json"), "utf8"));
    expect(components).toContainEqual(
      expect.objectContaining({ purl: `pkg:npm/${name.replace("@", "%40")}@${version}` }),
    );
  }
  expect(JSON.stringify(components)).not.toContain("vitest");
});

test("the dependencies are what is loaded from outside the bundle, and what the public types name", () => {
  const files = Object.values(manifest.exports).flatMap((entry) => (typeof entry === "object" ? [entry.types] : []));
  const queue = new Set(files.map((file) => join(installed, file)));
  const named = new Set<string>();
  for (const file of queue)
    for (const [, path] of readFileSync(file, "utf8").matchAll(/(?:from |import\()"([^"]+)"/g)) {
      if (path!.startsWith(".")) queue.add(join(dirname(file), path!.replace(/\.[jt]s$/, ".d.ts")));
      else if (!path!.startsWith("node:")) named.add(path!);
    }
  const declared = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies });
  expect(declared).toEqual(expect.arrayContaining([...named]));

  const chunks = readdirSync(join(installed, "dist")).filter((name) => name.endsWith(".cjs"));
  const code = chunks.map((name) => readFileSync(join(installed, "dist", name), "utf8")).join();
  const isLoaded = (name: string) => new RegExp(`\\(["\`]${name}["\`/]`).test(code);
  expect(declared.filter((name) => !named.has(name) && !isLoaded(name))).toEqual([]);
});
