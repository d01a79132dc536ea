import { plural } from "../../events/common/wording.ts";
import { textResult } from "../../events/content.ts";
import type { ToolResult } from "../../events/messages.ts";
import { unlessAborted } from "../mcp/abortable.ts";
import { declarationFault } from "../mcp/schema.ts";
import type { Tool } from "../tool.ts";
import { withNotes } from "../truncate.ts";
import { absencesOf } from "./catalogue.ts";
import { rankTools, summaryOf } from "./rank.ts";
import type { SearchOperations } from "./tool.ts";

/** Some providers take no more than 128 tools in all. */
const MAX_LOADED = 50;

function listed(heading: string, tools: Tool[]): string[] {
  const lines = tools.map(({ name, description }) => `- ${name}: ${summaryOf(description)}`);
  return tools.length > 0 ? [heading, ...lines] : [];
}

export async function search(
  { query, limit = 8 }: { query: string; limit?: number },
  { catalogue, isDeclared, declare }: SearchOperations,
  signal: AbortSignal,
): Promise<ToolResult> {
  const rank = async (patiently: boolean): Promise<Tool[]> => {
    await unlessAborted(catalogue.awaitAll(patiently), signal);
    const indirect = catalogue.tools().filter(({ callableWhileInactive }) => callableWhileInactive);
    return rankTools(indirect, query);
  };
  const early = await rank(false);
  const ranked = early.length > 0 ? early : await rank(true);
  const count = Math.min(limit, MAX_LOADED);
  const known = ranked.slice(0, count).filter(({ name }) => isDeclared(name));
  const found = ranked.filter(({ name }) => !isDeclared(name)).slice(0, count);
  const loaded = found.filter(({ parameters }) => !declarationFault(parameters));
  const names = loaded.map(({ name }) => name);
  if (names.length > 0) declare(names);
  const lines = [
    ...listed(`You can call ${plural(loaded.length, "more tool")} from your next reply:`, loaded),
    ...listed("You have these already:", known),
    ...listed(
      "Only a codemode script can call these:",
      found.filter((tool) => !loaded.includes(tool)),
    ),
  ];
  const text = lines.join("\n") || "No tool matches. Try other words.";
  return textResult(withNotes(text, absencesOf(catalogue)), { loaded: names });
}
