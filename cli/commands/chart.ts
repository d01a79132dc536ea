import { mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { serverChart } from "../../actors/mcp/index.ts";
import { UsageError, UserError } from "../../events/common/errors.ts";
import type { ChartDescription } from "../../machines/describe.ts";
import { statOf } from "../../tools/files/local.ts";
import type { CommandContext } from "../subcommand.ts";

export const summary = "Print a statechart as Mermaid, SVG or JSON";

export const help = `Usage: reprise chart [name] [options]

Prints a chart from the definition that runs: session, trace, turn, tool, summary, input, shell, cache or mcp.
With no name it prints them all, as Markdown or as one JSON array.

  --format <format>  mermaid (the default), svg or json
  --out <folder>     Write one file for each chart there, and print nothing
`;

interface Format {
  extension: string;
  one(chart: ChartDescription): Promise<string>;
  /** Missing where one text cannot hold several charts. */
  all?(charts: ChartDescription[]): Promise<string>;
}

const json = async (value: unknown): Promise<string> => `${JSON.stringify(value, null, 2)}\n`;
const mermaid = async (chart: ChartDescription): Promise<string> =>
  (await import("../inspector/drawing/mermaid.ts")).mermaidOf(chart);
const svg = async (chart: ChartDescription): Promise<string> =>
  (await import("../inspector/drawing/svg.ts")).svgOf(chart);

async function markdown(charts: ChartDescription[]): Promise<string> {
  const sections = charts.map(async (chart) => `## ${chart.name}\n\n\`\`\`mermaid\n${await mermaid(chart)}\`\`\`\n`);
  return (await Promise.all(sections)).join("\n");
}

const FORMATS = new Map<string, Format>([
  ["mermaid", { extension: "mmd", one: mermaid, all: markdown }],
  ["svg", { extension: "svg", one: svg }],
  ["json", { extension: "json", one: json, all: json }],
]);

export async function run(args: string[], { cwd }: CommandContext): Promise<number> {
  const options = { format: { type: "string", default: "mermaid" }, out: { type: "string" } } as const;
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const { CHART_NAMES, describeChart, describeMachine } = await import("../../machines/describe.ts");
  const all = [...CHART_NAMES.map(describeChart), describeMachine(serverChart)];
  const format = FORMATS.get(values.format);
  const [name, ...more] = positionals;
  const known = `The charts are ${all.map((chart) => chart.name).join(", ")}.`;
  if (!format) throw new UsageError(`--format takes mermaid, svg or json, not "${values.format}".`);
  if (more.length) throw new UsageError("reprise chart takes one name.");
  const charts = all.filter((chart) => chart.name === (name ?? chart.name));
  const [first] = charts;
  if (!first) throw new UsageError(`There is no chart "${name}". ${known}`);

  if (values.out !== undefined) {
    const folder = resolve(cwd, values.out);
    if (statOf(folder)?.isFile()) throw new UserError(`${folder} is a file. --out takes a folder.`);
    mkdirSync(folder, { recursive: true });
    for (const chart of charts)
      writeFileSync(join(folder, `${chart.name}.${format.extension}`), await format.one(chart));
  } else if (name) process.stdout.write(await format.one(first));
  else if (format.all) process.stdout.write(await format.all(charts));
  else throw new UsageError(`An SVG holds one chart: name it, or give --out <folder>. ${known}`);
  return 0;
}
