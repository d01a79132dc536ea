import { messageOf } from "../../events/errors.ts";
import type { ToolCall } from "../../events/messages.ts";

/** Far above any real call, and far below the depth at which the reply could no longer be written to the log. */
const MAX_DEPTH = 200;

function isTooDeep(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return depth >= MAX_DEPTH || Object.values(value).some((inner) => isTooDeep(inner, depth + 1));
}

/** Strict, because arguments that were repaired could write half a file. Nothing at all, or `null`, means none. */
export function parseArguments(json: string): Pick<ToolCall, "arguments" | "argumentsError"> {
  const refused = (argumentsError: string): Pick<ToolCall, "arguments" | "argumentsError"> => ({
    arguments: {},
    argumentsError,
  });
  try {
    const value = (json.trim() === "" ? null : JSON.parse(json)) ?? {};
    if (typeof value !== "object" || Array.isArray(value)) return refused("The arguments are not a JSON object.");
    if (isTooDeep(value, 0)) return refused(`The arguments are nested more than ${MAX_DEPTH} levels deep.`);
    return { arguments: value };
  } catch (error) {
    return refused(`The arguments are not valid JSON: ${messageOf(error)}`.toWellFormed());
  }
}
