import { messageOf } from "../../events/common/errors.ts";
import { JsonLimitError, parseLenientJson } from "../../events/common/json-limits.ts";
import type { ToolCall } from "../../events/messages.ts";

/** Far above any real call, and far below the depth at which the reply could no longer be written to the log. */
const MAX_DEPTH = 200;

/** Nothing missing is made up, as that could write half a file. Nothing at all, or `null`, means none. */
export function parseArguments(json: string): Pick<ToolCall, "arguments" | "argumentsError"> {
  const refused = (argumentsError: string): Pick<ToolCall, "arguments" | "argumentsError"> => ({
    arguments: {},
    argumentsError,
  });
  try {
    const value = (json.trim() === "" ? null : parseLenientJson(json, MAX_DEPTH)) ?? {};
    if (typeof value !== "object" || Array.isArray(value)) return refused("The arguments are not a JSON object.");
    return { arguments: value };
  } catch (error) {
    if (error instanceof JsonLimitError) return refused(`The arguments were not read: ${error.message}.`);
    return refused(`The arguments are not valid JSON: ${messageOf(error)}`.toWellFormed());
  }
}
