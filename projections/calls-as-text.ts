import type { ToolSpec } from "../events/model.ts";

/** How the templates of open models, and the XML of others, end a call. */
const MARKUP_END = /(<\/(tool_call|function|function_calls|invoke|tool_use)>|<[|｜][^<>]*tool[^<>]*end[^<>]*>)$/;
const JSON_START =
  /^(?:\[TOOL_CALLS\]|```\w*)?\s*\[?\s*\{\s*"(?:name|tool)"\s*:\s*"([\w.-]+)"\s*,\s*"(?:arguments|parameters|args|input)"\s*:/;

/** Whether a reply ends in a call of one of these tools, which the model wrote out as text. */
export function endsInCallAsText(text: string, tools: readonly ToolSpec[]): boolean {
  const reply = text.trim();
  const named = JSON_START.exec(reply)?.[1]?.split(".").at(-1)?.toLowerCase();
  const isMarkup = MARKUP_END.test(reply.slice(-100)) || reply.startsWith("[TOOL_CALLS]");
  return tools.some(
    ({ name }) => name.toLowerCase() === named || (isMarkup && new RegExp(`\\b${name}\\b`, "i").test(reply)),
  );
}
