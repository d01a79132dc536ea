// The benchmark. docs/performance.md has the method.
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { Fixtures } from "./fixtures.mjs";
import { heading, line } from "./report.mjs";
import { Sandbox, stopPrograms } from "./sandbox.mjs";
import { CHECKPOINTS } from "./scenarios/checkpoints.mjs";
import { CORE } from "./scenarios/core.mjs";
import { DEBUGGER } from "./scenarios/debugger.mjs";
import { HISTORY } from "./scenarios/history.mjs";
import { INTERFACES } from "./scenarios/interfaces.mjs";
import { PROJECT } from "./scenarios/project.mjs";
import { RESOURCES } from "./scenarios/resources.mjs";
import { SERVICES } from "./scenarios/services.mjs";
import { TOOLS } from "./scenarios/tools.mjs";

/**
 * A scenario has `measure(box, sizes)`, which checks that the work was done and returns a meter's figures. It may have
 * `prepare(box, sizes)`, which is not timed, the `api` of its model, `notInPi`, and `isSlow` if a run takes seconds.
 */
const SETS = {
  core: CORE,
  wide: { ...INTERFACES, ...TOOLS, ...SERVICES, ...HISTORY, ...RESOURCES },
  project: { ...PROJECT, ...CHECKPOINTS },
  debugger: DEBUGGER,
};
const SCENARIOS = Object.assign({}, ...Object.values(SETS));
const GROUPS = Object.fromEntries(Object.entries(SETS).map(([group, set]) => [group, Object.keys(set)]));

const HELP = `Usage: npm run bench -- [scenario...] [options]

  --pi <cli.js>  Run Pi beside reprise: the dist/bundle/cli.js of an installed Pi
  --runs <n>     Timed runs of each scenario, after one to warm up (3). A slow one runs once, unless it is named
  --scale <x>    Multiply the size of every input (1)
  --keep <dir>   Leave the inputs and the sessions there, to profile on. Inputs that are there are used again

Scenarios, by the name of their group:
${Object.entries(GROUPS)
  .map(([group, names]) => `  ${group}: ${names.join(" ")}`)
  .join("\n")}`;

const OPTIONS = {
  pi: { type: "string" },
  runs: { type: "string", default: "3" },
  scale: { type: "string", default: "1" },
  keep: { type: "string" },
  help: { type: "boolean", short: "h" },
};

function readArguments() {
  try {
    const { values, positionals } = parseArgs({ options: OPTIONS, allowPositionals: true });
    const names = positionals.length ? positionals.flatMap((name) => GROUPS[name] ?? name) : Object.keys(SCENARIOS);
    const unknown = names.find((name) => !Object.hasOwn(SCENARIOS, name));
    if (unknown) throw new Error(`There is no scenario ${unknown}.`);
    if (!/^[1-9]\d*$/.test(values.runs)) throw new Error("--runs takes a count above 0.");
    if (!(values.scale > 0)) throw new Error("--scale takes a number above 0.");
    if (values.pi && !existsSync(values.pi)) throw new Error(`${values.pi} does not exist.`);
    if (!values.help && !existsSync("/proc/self/stat")) throw new Error("The benchmark needs Linux.");
    return { ...values, names, named: positionals };
  } catch (error) {
    console.error(`${error.message}\n\n${HELP}`);
    process.exit(2);
  }
}

/** The runs of each agent, which take turns so that a change in the machine's load falls on both. */
async function sample(scenario, agents, sizes, isOnce) {
  const boxes = [];
  try {
    for (const agent of agents) boxes.push(await Sandbox.open(agent, root, scenario.api));
    for (const box of boxes) await scenario.prepare?.(box, sizes);
    const samples = boxes.map(() => []);
    for (let run = isOnce ? 1 : 0; run <= (isOnce ? 1 : Number(options.runs)); run++)
      for (const [n, box] of boxes.entries()) {
        const { wall, cpu, memory } = await scenario.measure(box, sizes).catch((cause) => {
          throw new Error(`${box.agent.name}: ${cause.message}`);
        });
        if (run) samples[n].push({ wall, cpu, memory });
      }
    return samples;
  } finally {
    for (const box of boxes) box.close();
    if (!options.keep) for (const box of boxes) rmSync(box.root, { recursive: true, force: true, maxRetries: 3 });
  }
}

const options = readArguments();
if (options.help) {
  console.log(HELP);
  process.exit(0);
}

const sdk = createRequire(import.meta.url).resolve("reprise-agent");
const reprise = { name: "reprise", cli: resolve(sdk, "../reprise.cjs"), sdk };
const piCli = options.pi && realpathSync(options.pi);
const pi = piCli && { name: "pi", cli: piCli, sdk: resolve(piCli, "../../index.js") };

if (options.keep) mkdirSync(options.keep, { recursive: true });
const root = realpathSync(options.keep ?? mkdtempSync(join(tmpdir(), "reprise-bench-")));
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => process.exit(1));
process.on("exit", () => {
  stopPrograms();
  if (!options.keep) rmSync(root, { recursive: true, force: true, maxRetries: 3 });
});

const sizes = { scaled: (count) => Math.ceil(count * options.scale), fixtures: new Fixtures(root) };
console.log(`Node ${process.versions.node}, ${availableParallelism()} cores of ${cpus()[0].model.trim()}.`);
console.log(`Scale ${options.scale}, the median of ${options.runs}.\n\n${heading(pi)}`);
for (const name of options.names) {
  const scenario = SCENARIOS[name];
  try {
    const agents = pi && !scenario.notInPi ? [reprise, pi] : [reprise];
    const isOnce = scenario.isSlow && !options.named.includes(name);
    console.log(line(name, pi, ...(await sample(scenario, agents, sizes, isOnce))));
  } catch (error) {
    console.error(`${name} failed. ${error.message.slice(0, 3000)}`);
    process.exitCode = 1;
  }
}
