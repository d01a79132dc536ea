import { expect, test } from "vitest";
import { serverChart } from "../../actors/mcp/index.ts";
import { drawingOf } from "../../cli/inspector/drawing/drawings.ts";
import { layOut } from "../../cli/inspector/drawing/layout.ts";
import { mermaidOf } from "../../cli/inspector/drawing/mermaid.ts";
import { svgOf } from "../../cli/inspector/drawing/svg.ts";
import { CHART_NAMES, describeChart, describeMachine, statesIn } from "../../machines/describe.ts";

const STALE = "docs/charts is stale. Run: npm start -- chart --format svg --out docs/charts";

test.each(CHART_NAMES)("the docs show the %s chart as it is defined", async (name) => {
  await expect(await svgOf(describeChart(name)), STALE).toMatchFileSnapshot(`../../docs/charts/${name}.svg`);
});

test("the docs show the life of an MCP server as it is defined", async () => {
  await expect(await svgOf(describeMachine(serverChart)), STALE).toMatchFileSnapshot("../../docs/charts/mcp.svg");
});

test.each(CHART_NAMES)("every state, edge and guard of the %s chart is drawn, and has a name", async (name) => {
  const chart = describeChart(name);
  const [svg, mermaid] = [await drawingOf(name), mermaidOf(chart)];
  const drawnEdges = [...svg.matchAll(/data-edges="([^"]+)"/g)].flatMap(([, ids]) => ids.split("|"));
  expect([...new Set(drawnEdges)].sort()).toEqual(chart.edges.map(({ id }) => id).sort());
  for (const { id, name } of statesIn(chart.root).slice(1)) {
    expect(svg).toContain(`data-state="${id}"`);
    expect(mermaid).toContain(`state "${name}"`);
  }
  for (const guard of chart.edges.flatMap(({ guard }) => guard ?? [])) {
    expect(guard).not.toBe("unnamed");
    expect(mermaid).toContain(`${guard}]`);
  }
});

test("no label lies on another, or on a state", async () => {
  const { states, arrows } = await layOut(describeChart("trace"));
  const boxes = [
    ...states.filter(({ state }) => state.kind !== "compound"),
    ...arrows.flatMap(({ label }) => label ?? []),
  ];
  const overlap = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
  expect(boxes.filter((box) => boxes.some((other) => other !== box && overlap(box, other)))).toEqual([]);
});
