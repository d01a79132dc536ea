import { structuredPatch } from "diff";
import { hash32 } from "../../../events/common/hash.ts";
import { escapeRegExp } from "../../../events/common/plain-text.ts";
import type { BashExecutionMessage, ToolResult } from "../../../events/messages.ts";

/** Where a rerun parts from its log. */
export interface Difference {
  seq: number;
  what: string;
  inLog: string;
  inRerun: string;
}

const SHOWN_LINES = 200;

/** What changes from one run of a command to the next although nothing else has. */
const TIMES = [
  /\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d([.,]\d+)?)?(Z| ?[+-]\d\d:?\d\d)?/,
  /\b((Mon|Tue|Wed|Thu|Fri|Sat|Sun),? )?(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec) +\d\d? \d\d:\d\d(:\d\d)?/,
  /(?<![\w:])\d\d?:\d\d:\d\d(\.\d+)?\b/,
  /\b(\d+m ?)?\d+(\.\d+)? ?([nµum]?s|sec|secs|seconds?|milliseconds?)\b/,
  /(?<=\b(duration|elapsed)(_ms)?"?[:=]? )\d+(\.\d+)?/,
];
const ANY_TIME = new RegExp(TIMES.map(({ source }) => source).join("|"), "g");

/** Matches these folders as whole paths, or as the start of one. */
function patternOf(folders: Iterable<string>): RegExp {
  const paths = [...folders].filter((folder) => folder.length > 1).sort((a, b) => b.length - a.length);
  const literals = paths.map(escapeRegExp);
  return new RegExp(`(?<![\\w.-])(${literals.join("|") || "(?!)"})(?![\\w-]|\\.\\w)`, "g");
}

/** Reads a log that was made in one folder as if it had been made in another. */
export class Relocation {
  readonly #folder: string;
  readonly #anyFolder: RegExp;

  constructor(original: Iterable<string>, folder: string) {
    this.#folder = folder;
    this.#anyFolder = patternOf([...original, folder]);
  }

  /** With each path into an original folder leading into the new one. */
  move<Value>(value: Value): Value {
    return JSON.parse(JSON.stringify(value), (_, inner) =>
      typeof inner === "string" ? inner.replace(this.#anyFolder, () => this.#folder) : inner,
    );
  }

  /** What is compared of a result. Times are only masked where a command may have printed them, never in a file. */
  resultText({ content, isError, details }: ToolResult, isTimed: boolean): string {
    const blocks = content.map((block) =>
      block.type === "text" ? block.text : `[${block.mimeType} ${hash32(block.data)}]`,
    );
    const spill = (details as { fullOutputPath?: unknown } | null | undefined)?.fullOutputPath;
    const whole = [...(isError ? ["[error]"] : []), ...blocks].join("\n");
    const text = (typeof spill === "string" ? whole.replaceAll(spill, "<file>") : whole).replace(
      this.#anyFolder,
      "<folder>",
    );
    return isTimed ? text.replace(ANY_TIME, "<time>") : text;
  }

  shellText({ output, exitCode }: Pick<BashExecutionMessage, "output" | "exitCode">): string {
    return this.resultText({ content: [{ type: "text", text: `${output}\n[exit code ${exitCode}]` }] }, true);
  }
}

export function describeDifference({ seq, what, inLog, inRerun }: Difference): string {
  const patch = structuredPatch("", "", `${inLog}\n`, `${inRerun}\n`, "", "", { context: 3 });
  const lines = patch.hunks.flatMap(({ oldStart, lines }) => [`@@ line ${oldStart}`, ...lines]);
  const rest = lines.length > SHOWN_LINES ? [`… and ${lines.length - SHOWN_LINES} more lines`] : [];
  const heading = [`The rerun differs at record ${seq}, in ${what}.`, "", "--- the log", "+++ the rerun"];
  return [...heading, ...lines.slice(0, SHOWN_LINES), ...rest].join("\n");
}
