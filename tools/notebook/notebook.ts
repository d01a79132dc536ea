import { isRecord } from "../../events/common/json.ts";
import { parseJson } from "../../events/common/json-limits.ts";
import { plainText } from "../../events/common/plain-text.ts";
import { clipLine } from "../truncate.ts";

export interface Cell {
  type: string;
  source: string;
  /** Its outputs as they are shown. */
  output: string;
}

export interface Notebook {
  cells: Cell[];
  /** The dashes around a heading: more than any line of a cell has there. */
  rule: string;
  /** From format 4.5, each cell has an id. */
  hasIds: boolean;
  /** What `read` shows and `edit` works on. */
  text: string;
}

const OUTPUT_END_LINES = 12;
const MAX_OUTPUT_LINE_LENGTH = 300;

const joined = (text: unknown): string => (Array.isArray(text) ? text.join("") : typeof text === "string" ? text : "");

function outputText({ text, data, traceback, ename, evalue }: Record<string, unknown>): string {
  if (Array.isArray(traceback)) return traceback.join("\n") || `${ename}: ${evalue}`;
  if (!isRecord(data)) return joined(text);
  const others = Object.keys(data).filter((type) => type !== "text/plain");
  return [joined(data["text/plain"]), others.length > 0 ? `[${others.join(", ")}]` : ""].filter(Boolean).join("\n");
}

function outputsText(outputs: unknown): string {
  const texts = (Array.isArray(outputs) ? outputs : []).filter(isRecord).map((one) => outputText(one).trimEnd());
  const lines = texts.join("\n").split(/\r?\n/);
  const surplus = lines.length - 2 * OUTPUT_END_LINES;
  if (surplus > 1) lines.splice(OUTPUT_END_LINES, surplus, `[${surplus} more lines, which jq can print]`);
  return lines
    .map((line) => clipLine(plainText(line.slice(line.lastIndexOf("\r") + 1)), MAX_OUTPUT_LINE_LENGTH))
    .join("\n");
}

/** Nothing, unless the bytes are a Jupyter notebook. */
export function notebookOf(bytes: Buffer): Notebook | undefined {
  let json: unknown;
  try {
    json = parseJson(bytes.toString().replace(/^\ufeff/, ""));
  } catch {
    return undefined;
  }
  if (!isRecord(json) || !Array.isArray(json.cells) || !json.cells.length || !json.cells.every(isRecord))
    return undefined;
  const cells = json.cells.map((cell) => ({
    type: /^\w+$/.exec(String(cell.cell_type))?.[0] ?? "raw",
    source: joined(cell.source).replaceAll("\r\n", "\n"),
    output: outputsText(cell.outputs),
  }));
  const taken = cells.flatMap(({ source, output }) => `${source}\n${output}`.match(/^-+(?= cell| output)/gm) ?? []);
  const rule = "-".repeat(taken.reduce((longest, { length }) => Math.max(longest, length), 2) + 1);
  const sections = cells.map(
    ({ type, source, output }, index) =>
      `${rule} cell ${index + 1}: ${type} ${rule}\n${source}\n${output && `${rule} output ${rule}\n${output}\n`}`,
  );
  return { cells, rule, hasIds: Number(json.nbformat_minor) >= 5, text: sections.join("") };
}
