import { statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { plural } from "../../events/common/wording.ts";
import type { ToolResult } from "../../events/messages.ts";
import { alphabetically, listing } from "../files/listing.ts";
import { attempt, displayPath } from "../files/paths.ts";
import { regularFile } from "../files/regular.ts";
import { globTest, ripgrep } from "../files/ripgrep.ts";
import { locateOrSuggest } from "../files/suggest.ts";
import { capsFor } from "../output/caps.ts";
import type { ToolContext } from "../tool.ts";
import { clipLine } from "../truncate.ts";
import type { GrepInput, GrepLine, GrepOperations, GrepQuery, GrepToolOptions } from "./tool.ts";

const MAX_LINE_LENGTH = 500;

const localGrep: GrepOperations = { isDirectory: (path) => statSync(path).isDirectory() || !regularFile(path) };

async function searchLocally(query: GrepQuery, onLine: (line: GrepLine) => boolean): Promise<string[]> {
  const { directory, target, pattern, glob = "", context = 0, signal } = query;
  const args = ["--null", "--line-number", "--with-filename", "--no-heading", "--crlf", `--context=${context}`];
  args.push(`--max-columns=${4 * MAX_LINE_LENGTH}`, "--max-columns-preview");
  if (query.ignoreCase) args.push("--ignore-case");
  if (query.literal) args.push("--fixed-strings");
  // This only spares ripgrep work. As a --glob it would bring back ignored files.
  const name = /^(?!!)(?:[^{(]*\/)?([\w.*?-]*(?:\{[\w.-]+(?:,[\w.-]+)+\})?)$/.exec(glob)?.[1];
  if (name) args.push(`--type-add=wanted:${name}`, "--type=wanted");
  args.push(`--regexp=${pattern}`, "--", `./${target}`);
  const notes: string[] = [];
  const onRecord = (record: string): boolean => {
    const [, file, number, mark, text = ""] = /^(?:\.\/)*([^\0]*)\0(\d+)([:-])(.*?)\r?$/s.exec(record) ?? [];
    if (file) return onLine({ file, number: Number(number), text, isMatch: mark === ":" });
    if (record.includes("binary file matches")) notes.push("The file is binary, and it matches.");
    return true;
  };
  return [...(await ripgrep({ directory, args, separator: "\n", signal, onRecord })), ...notes];
}

export function grep(
  cwd: string,
  { path = ".", ...query }: GrepInput,
  { signal, model }: ToolContext,
  options: GrepToolOptions,
): Promise<ToolResult> {
  const { operations = localGrep, hiddenPaths } = options;
  const caps = capsFor(model, options.caps);
  return attempt("search", path, async () => {
    const { glob, limit = 100, context = 0 } = query;
    const root = await locateOrSuggest(cwd, path, (spelling) => operations.isDirectory(spelling), options);
    const [directory, target] = (await operations.isDirectory(root)) ? [root, "."] : [dirname(root), basename(root)];
    const isWanted = glob && target === "." ? globTest(glob) : undefined;
    const isHidden = (await hiddenPaths?.())?.(root);
    const lines: GrepLine[] = [];
    let matches = 0;
    const collect = (line: GrepLine): boolean => {
      if (isWanted?.(line.file) === false || isHidden?.(join(directory, line.file))) return true;
      if (line.isMatch && ++matches > limit) return false;
      return lines.push(line) <= caps.lines;
    };
    const search = operations.search?.bind(operations) ?? searchLocally;
    const notes = await search({ ...query, directory, target, signal }, collect);

    const details: { matchLimitReached?: number; linesTruncated?: boolean } = {};
    if (matches > limit) {
      details.matchLimitReached = limit;
      notes.push(`Stopped after ${plural(limit, "match", "matches")}. Narrow the search or raise limit.`);
      // What follows the last match's own context leads up to a match that is not shown.
      const last = lines.findLast((line) => line.isMatch);
      const end = lines.findLastIndex((line) => line.file === last?.file && line.number <= last.number + context);
      lines.length = end + 1;
    }
    if (lines.some((line) => line.text.length > MAX_LINE_LENGTH)) details.linesTruncated = true;
    if (!matches && /\P{ASCII}/u.test(query.pattern)) notes.push("In a file of a legacy encoding, only ASCII matches.");
    const rows = lines
      .sort((a, b) => alphabetically(a.file, b.file))
      .map(({ file, number, text, isMatch }) => {
        const mark = isMatch ? ":" : "-";
        return `${displayPath(cwd, join(directory, file))}${mark}${number}${mark} ${clipLine(text, MAX_LINE_LENGTH)}`;
      });
    return listing(rows, "No matches.", notes, details, caps);
  });
}
