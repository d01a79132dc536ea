import type { ChartDescription, StateDescription } from "../../../machines/describe.ts";
import { arrowsOf, captionText, staysIn } from "./captions.ts";

function nodeId(stateId: string): string {
  return stateId.replaceAll(".", "_");
}

function declare(state: StateDescription, chart: ChartDescription): string[] {
  const id = nodeId(state.id);
  const stays = staysIn(state.id, chart).map(captionText);
  if (state.kind !== "compound") {
    const end = state.kind === "final" ? [`${id} --> [*]`] : [];
    return [`state "${state.name}" as ${id}`, ...stays.map((text) => `${id} : ${text}`), ...end];
  }
  // Mermaid allows no description on a state that holds others.
  const note = stays.length ? [`note right of ${id} : ${stays.join("<br>")}`] : [];
  return [`state "${state.name}" as ${id} {`, ...inside(state, chart), "}", ...note];
}

function inside(state: StateDescription, chart: ChartDescription): string[] {
  const lines = [...state.states.flatMap((child) => declare(child, chart)), `[*] --> ${nodeId(state.initial ?? "")}`];
  return lines.map((line) => `  ${line}`);
}

export function mermaidOf(chart: ChartDescription): string {
  const { root } = chart;
  const arrows = arrowsOf(chart).map(({ source, target, captions }) => {
    const words = captions.map(captionText).filter(Boolean).join("<br>");
    return `  ${nodeId(source)} --> ${nodeId(target)}${words && ` : ${words}`}`;
  });
  const hasOwnEdges = chart.edges.some(({ source }) => source === root.id);
  const anyState = hasOwnEdges ? declare({ ...root, name: "any state", kind: "atomic" }, chart) : [];
  return ["stateDiagram-v2", ...inside(root, chart), ...anyState.map((line) => `  ${line}`), ...arrows, ""].join("\n");
}
