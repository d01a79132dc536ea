import { dequal } from "dequal/lite";
import { klona } from "klona/json";
import { messageOf } from "../events/common/errors.ts";
import { problemsOf } from "./arguments/problems.ts";
import type { Tool } from "./tool.ts";

type Arguments = Record<string, unknown>;
export type CheckedArguments = { args: Arguments } | { error: string };
type Described = Pick<Tool, "name" | "parameters" | "prepareArguments">;

const MAX_PROBLEMS = 8;

export async function validateArguments(tool: Described, args: unknown): Promise<CheckedArguments> {
  const problems = await problemsOf(tool.parameters, args);
  if (problems.length === 0) return { args: args as Arguments };
  const list = [...new Set(problems)].slice(0, MAX_PROBLEMS).map((problem) => `\n- ${problem}`);
  return { error: `Invalid arguments for ${tool.name}:${list.join("")}` };
}

/** Repairs what has only one reading, then validates. `raw` itself comes back if it needed no repair. */
export async function prepareArguments(tool: Described, raw: Arguments): Promise<CheckedArguments> {
  let args: unknown = raw;
  if (tool.prepareArguments) {
    try {
      const prepared = tool.prepareArguments(klona(raw));
      if (!dequal(prepared, raw)) args = prepared;
    } catch (error) {
      return { error: `Invalid arguments for ${tool.name}: ${messageOf(error)}` };
    }
  }
  const checked = await validateArguments(tool, args);
  if ("args" in checked) return checked;
  const { repair } = await import("./arguments/repair.ts");
  return validateArguments(tool, repair(args, tool.parameters));
}
