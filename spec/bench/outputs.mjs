// The tokens that reprise and Pi return for the output of real tools. docs/performance.md has the method.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { inOrder } from "./model.mjs";
import { PROJECTS } from "./output-projects.mjs";
import { Sandbox, writeFile } from "./sandbox.mjs";

const PACKAGES = ["gpt-tokenizer@4", "jest@30", "mocha@12", "vitest@4", "eslint@9"];

const { values: options } = parseArgs({ options: { pi: { type: "string" }, keep: { type: "boolean" } } });
if (!options.pi) {
  console.error("Usage: node spec/bench/outputs.mjs --pi <Pi's dist/bundle/cli.js> [--keep]");
  process.exit(2);
}

const root = realpathSync(mkdtempSync(join(tmpdir(), "reprise-outputs-")));
process.on("exit", () => (options.keep ? console.error(`Kept ${root}`) : rmSync(root, { recursive: true })));
execFileSync("npm", ["install", "--prefix", root, "--ignore-scripts", "--no-audit", "--loglevel=error", ...PACKAGES]);
const { encode } = createRequire(join(root, "package.json"))("gpt-tokenizer/encoding/o200k_base");
const agents = [
  { name: "reprise", cli: resolve(import.meta.dirname, "../../dist/reprise.cjs") },
  { name: "pi", cli: realpathSync(options.pi) },
];

/** Runs a tool once, so that both agents get the same bytes. */
function record(command, files, folder) {
  for (const [path, text] of Object.entries({ "package.json": "{}", ...files })) writeFile(join(folder, path), text);
  const env = { ...process.env, PATH: join(root, "node_modules/.bin") + delimiter + process.env.PATH };
  const { status, stdout } = spawnSync("bash", ["-c", `${command} 2>&1`], {
    cwd: folder,
    env,
    encoding: "utf8",
    maxBuffer: 2 ** 28,
  });
  writeFile(`${folder}.log`, stdout);
  return { status, log: stdout };
}

async function resultOf(agent, command) {
  const box = await Sandbox.open(agent, root);
  try {
    box.model.script = inOrder({ calls: [{ name: "bash", args: { command } }] });
    const { child, ended } = box.launch(box.conversation("-p", "go"));
    child.stdin.end();
    child.stdout.resume();
    await ended;
    return box.model.results()[0];
  } finally {
    box.close();
  }
}

const ratios = [];
console.log("| command | output | Pi's tokens | reprise's | ratio | facts that Pi shows | that reprise shows |");
console.log("| --- | --: | --: | --: | --: | --: | --: |");
for (const [n, [command, { files, faults }]] of Object.entries(PROJECTS).entries()) {
  const folder = join(root, `project${n}`);
  const { status, log } = record(command, files, folder);
  if (!faults.every((fact) => log.includes(fact)))
    throw new Error(`${command} did not run as planned:\n${log.slice(-500)}`);
  const results = [];
  for (const agent of agents) results.push(await resultOf(agent, `cat ${folder}.log; exit ${status}`));
  writeFile(`${folder}.shown`, results[0]);
  const [ours, theirs] = results.map((text) => encode(text).length);
  const [ourFacts, theirFacts] = results.map((text) => faults.filter((fact) => text.includes(fact)).length);
  if (ourFacts < faults.length) process.exitCode = 1;
  ratios.push(ours / theirs);
  const cells = [
    `\`${command}\``,
    `${Math.round(log.length / 1024)} KB`,
    ...[theirs, ours].map((count) => count.toLocaleString("en")),
  ];
  const facts = [theirFacts, ourFacts].map((count) => `${count} of ${faults.length}`);
  console.log(`| ${[...cells, (ours / theirs).toFixed(2), ...facts].join(" | ")} |`);
}
console.log(`\nThe median ratio is ${ratios.sort((a, b) => a - b)[ratios.length >> 1].toFixed(2)}.`);
