import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder, writeFile } from "../support/home.ts";

const from = (path: string, names = "*") => `export ${names} from "${path}";`;

const REFUSED = [
  ["events", from("../machines/step.ts")],
  ["events", "export const now = Date.now();"],
  ["machines", from("node:fs")],
  ["machines", "export const home = process.env.HOME;"],
  ["projections", from("write-file-atomic")],
  ["providers", from("../tools/tool.ts")],
  ["tools", 'export const kernel = import("../actors/kernel/index.ts");'],
  ["actors/kernel", from("../worktrees/index.ts")],
  ["actors/kernel", from("../index.ts")],
  ["actors/worktrees", from("../workspace/index.ts")],
  ["actors/archive", from("../kernel/clock.ts")],
  ["actors/archive", from("../kernel/index.ts", "{ SessionActor }")],
  ["actors/sdk/agent", from("../../mcp/index.ts")],
  ["actors/mcp", from("../kernel/index.ts")],
  ["actors/pi", from("../workspace/index.ts")],
  ["cli", from("../actors/sdk/session/kernel-of.ts")],
  ["cli", from("../actors/index.ts")],
  ["cli", from("../actors/kernel/index.ts", "{ SessionActor }")],
];
const ALLOWED = [
  ["machines", from("xstate")],
  ["actors/sdk/agent", from("../../kernel/index.ts", "{ SessionActor }")],
  ["cli", from("../actors/kernel/index.ts", "{ readLog }")],
];

test("the linter refuses what crosses a wall between folders or rooms, and nothing else", () => {
  const cwd = scratchFolder();
  writeFile(join(cwd, "biome.json"), { ...JSON.parse(readFileSync("biome.json", "utf8")), vcs: undefined });
  writeFile(join(cwd, ".ci/purity.grit"), readFileSync(".ci/purity.grit"));
  const planted = [...REFUSED, ...ALLOWED];
  for (const [at, [folder, code]] of planted.entries()) writeFile(join(cwd, `${folder}/planted-${at}.ts`), code!);
  const args = ["lint", "--colors=off", "--max-diagnostics=none"];
  const { stderr } = spawnSync(resolve("node_modules/.bin/biome"), args, { cwd, encoding: "utf8" });
  expect(planted.filter((_, at) => stderr.includes(`/planted-${at}.ts:`))).toEqual(REFUSED);
});
