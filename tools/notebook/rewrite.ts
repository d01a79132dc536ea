import { randomUUID } from "node:crypto";
import { findNodeAtLocation, type Node, parseTree } from "jsonc-parser";
import { linesOf, withLf } from "../edit/lines.ts";
import type { Cell, Notebook } from "./notebook.ts";

type Section = Cell & { index: number };

function sectionsOf(text: string, { rule, cells }: Notebook): Section[] {
  const heading = new RegExp(`^${rule} (?:cell ?(\\d*): (\\w+)|output) ${rule}$\\n?`, "m");
  const [stray = "", ...parts] = withLf(text).split(heading);
  if (stray.trim() || !parts[1])
    throw new Error(`a notebook must open with a heading, such as ${rule} cell: code ${rule}`);
  const sections: Section[] = [];
  for (let at = 0; at < parts.length; at += 3) {
    const [type, body] = [parts[at + 1], (parts[at + 2] ?? "").replace(/\n$/, "")];
    if (type) {
      sections.push({ index: Number(parts[at]) - 1, type, source: body, output: "" });
      continue;
    }
    const output = cells.find((cell) => cell.output.trimEnd() === body.trimEnd())?.output;
    if (!output) throw new Error("a cell's output can be removed whole, but not changed. Code goes above the output");
    (sections.at(-1) as Section).output = output;
  }
  const odd = sections.find(({ type }) => !["code", "markdown", "raw"].includes(type));
  if (odd) throw new Error(`a cell is code, markdown or raw, not ${odd.type}`);
  return sections;
}

/** The old cell that each section is, or -1. Its text tells more surely than its number, which a new cell may repeat. */
function originsOf(sections: Section[], cells: Cell[]): number[] {
  const origins = sections.map(() => -1);
  const guesses: ((section: Section) => number)[] = [
    ({ index, source }): number => (cells[index]?.source === source ? index : -1),
    ({ index, source }): number =>
      index < 0 ? -1 : cells.findIndex((cell, at) => cell.source === source && !origins.includes(at)),
    ({ index, output }): number => (output && cells[index]?.output === output ? index : -1),
    ({ index }): number => index,
  ];
  for (const guess of guesses)
    for (const [at, section] of sections.entries()) {
      const origin = origins[at] === -1 ? guess(section) : -1;
      if (cells[origin]?.type === section.type && !origins.includes(origin)) origins[at] = origin;
    }
  return origins;
}

function newCell({ type, source }: Cell, hasId: boolean): object {
  const isCode = type === "code";
  return {
    cell_type: type,
    ...(isCode && { execution_count: null }),
    ...(hasId && { id: randomUUID().slice(0, 8) }),
    metadata: {},
    ...(isCode && { outputs: [] }),
    source: linesOf(source),
  };
}

/** The line break and indentation before a node. */
function marginOf(json: string, { offset }: Node): string {
  return /\r?\n[ \t]*$/.exec(json.slice(Math.max(0, offset - 100), offset))?.[0] ?? "";
}

/** The notebook's file once its text is `text`. The JSON of all that did not change keeps its bytes. */
export function rewritten(bytes: Buffer, notebook: Notebook, text: string): Buffer {
  const json = bytes.toString();
  const nodes = findNodeAtLocation(parseTree(json) as Node, ["cells"])?.children ?? [];
  const [first, last] = [nodes[0] as Node, nodes.at(-1) as Node];
  const [margin, step] = [marginOf(json, first), /\n([ \t]+)/.exec(json)?.[1]];
  const printed = (value: unknown, at: string): string => JSON.stringify(value, undefined, step).replaceAll("\n", at);
  const withField = (cell: string, field: string, value: unknown): string => {
    const node = findNodeAtLocation(parseTree(cell) as Node, [field]);
    if (!node?.parent) throw new Error(`a cell of the notebook has no ${field}`);
    return (
      cell.slice(0, node.offset) + printed(value, marginOf(cell, node.parent)) + cell.slice(node.offset + node.length)
    );
  };
  const sections = sectionsOf(text, notebook);
  const cells = originsOf(sections, notebook.cells).map((origin, at) => {
    const [section, old, node] = [sections[at] as Section, notebook.cells[origin], nodes[origin]];
    if (!old || !node) return printed(newCell(section, notebook.hasIds), margin);
    let cell = json.slice(node.offset, node.offset + node.length);
    if (section.source !== old.source) cell = withField(cell, "source", linesOf(section.source));
    return old.output && !section.output ? withField(cell, "outputs", []) : cell;
  });
  return Buffer.from(json.slice(0, first.offset) + cells.join(`,${margin}`) + json.slice(last.offset + last.length));
}
