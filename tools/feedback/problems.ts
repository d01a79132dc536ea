import { clipLine } from "../truncate.ts";

const MAX_SHOWN = 10;
const MAX_MESSAGE_CHARS = 400;

/** An error in a file. Lines and columns count from 1. */
export interface Problem {
  line: number;
  column: number;
  message: string;
}

/** A version of a file, and its errors. */
export interface Checked {
  text: string;
  problems: Problem[];
}

/** A file before and after a change. A text is missing where there is no file. */
export interface TextChange {
  path: string;
  before?: string;
  after?: string;
}

/** Takes one of `old` for each of `now` that has its key, and returns what is left of both. */
function unpaired<Item>(old: Item[], now: Item[], keyOf: (item: Item) => string): [Item[], Item[]] {
  const waiting = new Map<string, Item[]>();
  for (const item of old) if (!waiting.get(keyOf(item))?.push(item)) waiting.set(keyOf(item), [item]);
  const left = now.filter((item) => !waiting.get(keyOf(item))?.shift());
  return [[...waiting.values()].flat(), left];
}

function withSource({ text, problems }: Checked): { problem: Problem; source: string }[] {
  const lines = problems.length ? text.split(/\r\n?|\n/) : [];
  return problems.map((problem) => ({ problem, source: lines[problem.line - 1]?.trim() ?? "" }));
}

/** The errors that were not there before. An old one may have moved, and its line may have been edited. */
export function introduced(before: Checked | undefined, after: Checked): Problem[] {
  const [old, now] = unpaired(
    before ? withSource(before) : [],
    withSource(after),
    ({ problem, source }) => `${problem.message}\n${source}`,
  );
  return unpaired(old, now, ({ problem }) => problem.message)[1].map(({ problem }) => problem);
}

/** One line for each error, as compilers print them. */
export function listed(byPath: Iterable<[path: string, Problem[]]>): string {
  const lines = [...byPath].flatMap(([path, problems]) =>
    problems.map(
      ({ line, column, message }) =>
        `${path}:${line}:${column}: ${clipLine(message.replace(/\s+/g, " "), MAX_MESSAGE_CHARS)}`,
    ),
  );
  const more = lines.length > MAX_SHOWN ? [`And ${lines.length - MAX_SHOWN} more.`] : [];
  return [...lines.slice(0, MAX_SHOWN), ...more].join("\n");
}
