import { readFile } from "node:fs/promises";
import type { ChartName } from "../../../events/actor-names.ts";
import { describeChart, stampOf } from "../../../machines/describe.ts";
import { shippedPath } from "../../../tools/shipped-path.ts";

/** A chart as SVG. A layout takes seconds, so the drawing in the docs serves as long as it shows this very chart. */
async function draw(name: ChartName): Promise<string> {
  const chart = describeChart(name);
  const shipped = await readFile(shippedPath(`docs/charts/${name}.svg`), "utf8").catch(() => "");
  if (shipped.includes(`data-stamp="${stampOf(chart)}"`)) return shipped;
  return (await import("./svg.ts")).svgOf(chart);
}

const drawings: Partial<Record<ChartName, Promise<string>>> = {};

export function drawingOf(name: ChartName): Promise<string> {
  drawings[name] ??= draw(name);
  return drawings[name];
}
