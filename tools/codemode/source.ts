import * as Type from "@sinclair/typebox";
import { schemaFault } from "../../events/common/config-text.ts";
import { messageOf } from "../../events/common/errors.ts";

export interface Script {
  code: string;
  maxOutputTokens: number;
  timeoutMs?: number;
}

const DEFAULT_OUTPUT_TOKENS = 10_000;
const MAX_OUTPUT_TOKENS = 50_000;
const OPTIONS_LINE = /^[ \t]*\/\/[ \t]*@options:(.*)$/gm;
const Options = Type.Object(
  {
    max_output_tokens: Type.Optional(Type.Integer({ minimum: 1 })),
    timeout_ms: Type.Optional(Type.Integer({ minimum: 1, maximum: 2 ** 31 - 1 })),
  },
  { additionalProperties: false },
);

function optionsIn(code: string): typeof Options.static {
  const lines = [...code.matchAll(OPTIONS_LINE)];
  if (lines.some(({ index }) => code.slice(0, index).trim())) throw new Error("it must be the first line");
  const options: unknown = JSON.parse(lines[0]?.[1] ?? "{}");
  const fault = schemaFault(Options, options);
  if (fault) throw new Error(fault.message);
  return options as typeof Options.static;
}

/** Reads the options line, and takes off the Markdown fence that some models put around code. */
export function scriptOf(given: string): Script {
  const code = /^```\w*\r?\n(.*)\n```$/s.exec(given.trim())?.[1] ?? given;
  try {
    const { max_output_tokens: tokens = DEFAULT_OUTPUT_TOKENS, timeout_ms: timeoutMs } = optionsIn(code);
    return { code, maxOutputTokens: Math.min(tokens, MAX_OUTPUT_TOKENS), timeoutMs };
  } catch (error) {
    throw new Error(`The script did not run, because of its @options line: ${messageOf(error)}`);
  }
}
