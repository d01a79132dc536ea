import MiniSearch from "minisearch";
import type { Tool } from "../tool.ts";
import { clipLine } from "../truncate.ts";
import { folded } from "./catalogue.ts";

const FILLERS = new Set("a an and are as at be by for from i in is it mcp of on or that the this to with".split(" "));
const MAX_SUMMARY_LENGTH = 160;
const MAX_QUERY_LENGTH = 1000;

let last: { tools: readonly Tool[]; index: MiniSearch } | undefined;

/** `getPullRequest` gives its parts and itself, so that "github" finds `GitHub`. */
function wordsOf(text: string): string[] {
  return (text.match(/[\p{L}\p{N}]+/gu) ?? []).flatMap((word) => {
    const parts = word.split(/(?<=\p{Ll})(?=\p{Lu})/u);
    return parts.length > 1 ? [word, ...parts] : parts;
  });
}

function termOf(word: string): string | null {
  const lower = word.toLowerCase();
  return FILLERS.has(lower) ? null : lower.replace(/(?<=..)ies$/, "y").replace(/(?<=..[^s])s$|(?<=[cs]h|x|ss)es$/, "");
}

function documentOf({ name, description, parameters, namespace }: Tool, id: number): object {
  const fields = Object.entries<{ description?: unknown } | null>(parameters.properties ?? {});
  return {
    id,
    name,
    description,
    context: [namespace?.description, ...fields.flatMap(([key, field]) => [key, field?.description])].join(" "),
  };
}

function indexOf(tools: readonly Tool[]): MiniSearch {
  if (last?.tools.length === tools.length && last.tools.every((tool, at) => tool === tools[at])) return last.index;
  const index = new MiniSearch({ fields: ["name", "description", "context"], tokenize: wordsOf, processTerm: termOf });
  index.addAll(tools.map(documentOf));
  last = { tools, index };
  return index;
}

/** The tools that match, best first by BM25. A tool's own name finds it before all others. */
export function rankTools(tools: readonly Tool[], query: string): Tool[] {
  const text = query.slice(0, MAX_QUERY_LENGTH);
  const names = new Set([text, ...text.split(/[\s,:]+/)].map(folded));
  const hits = indexOf(tools).search(text, { boost: { name: 3, context: 0.4 }, prefix: (term) => term.length > 3 });
  const named = tools.filter(({ name }) => name.includes("_") && names.has(folded(name)));
  return [...new Set([...named, ...hits.map(({ id }) => tools[id] as Tool)])];
}

/** The first sentence of a description. */
export function summaryOf(description: string = ""): string {
  const [sentence = ""] = description.trim().split(/(?<=[.!?])\s|\s*\n/, 1);
  return clipLine(sentence, MAX_SUMMARY_LENGTH);
}
