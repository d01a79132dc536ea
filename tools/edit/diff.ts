import { type StructuredPatchHunk as Hunk, structuredPatch } from "diff";
import type { Encoding } from "../files/encoding.ts";
import { clipLine } from "../truncate.ts";
import { linesOf, newlinesBetween } from "./lines.ts";
import { applyReplacements, type Replacement } from "./plan.ts";
import type { EditToolDetails } from "./tool.ts";

const CONTEXT_LINES = 4;
/** Wider than the context, because a diff may slide a change along repeated lines. */
const MARGIN_LINES = 2 * CONTEXT_LINES + 1;
const MAX_CHANGED_LINES = 1000;
const MAX_SHOWN_LINE_LENGTH = 2000;
const MAX_PATCH_LENGTH = 1024 * 1024;

function signed(sign: string, text: string): string[] {
  return linesOf(text).flatMap((line) =>
    line.endsWith("\n") ? sign + line.slice(0, -1) : [sign + line, "\\ No newline at end of file"],
  );
}

/** Texts that differ too much to compare quickly count as replaced whole. */
export function hunksOf(before: string, after: string): Hunk[] {
  const options = { context: CONTEXT_LINES, maxEditLength: MAX_CHANGED_LINES };
  const patch = structuredPatch("", "", before, after, undefined, undefined, options);
  if (patch) return patch.hunks;
  const lines = [...signed("-", before), ...signed("+", after)];
  return [{ oldStart: 1, oldLines: linesOf(before).length, newStart: 1, newLines: linesOf(after).length, lines }];
}

export function unifiedDiff(path: string, hunks: Hunk[]): string {
  const range = (start: number, lines: number): string => `${lines === 0 ? start - 1 : start},${lines}`;
  const bodies = hunks.map(
    (hunk) =>
      `@@ -${range(hunk.oldStart, hunk.oldLines)} +${range(hunk.newStart, hunk.newLines)} @@\n${hunk.lines.join("\n")}\n`,
  );
  return `--- ${path}\n+++ ${path}\n${bodies.join("")}`;
}

/** Whole lines around each group of nearby replacements, so that a diff costs what the change costs. */
function regionsOf(file: string, replacements: Replacement[]): { start: number; end: number; inside: Replacement[] }[] {
  const regions: ReturnType<typeof regionsOf> = [];
  let lineEnd = -1;
  for (const replacement of replacements) {
    let { start, end } = replacement;
    if (end <= lineEnd) {
      regions.at(-1)?.inside.push(replacement);
      continue;
    }
    lineEnd = (file.indexOf("\n", end) + 1 || file.length + 1) - 1;
    for (let line = 0; line <= MARGIN_LINES; line++) {
      start = start < 2 ? 0 : file.lastIndexOf("\n", start - 2) + 1;
      end = file.indexOf("\n", end) + 1 || file.length;
    }
    const last = regions.at(-1);
    if (last && last.end >= start) {
      last.end = end;
      last.inside.push(replacement);
    } else regions.push({ start, end, inside: [replacement] });
  }
  return regions;
}

function numbered(hunks: Hunk[], endsEarly: boolean): Omit<EditToolDetails, "patch"> {
  const lastLines = hunks.map((hunk) => Math.max(hunk.oldStart + hunk.oldLines, hunk.newStart + hunk.newLines) - 1);
  const width = String(lastLines.at(-1)).length;
  const gap = `${" ".repeat(width + 2)}...`;
  const rows: string[] = [];
  let firstChangedLine: number | undefined;
  for (let { oldStart: oldLine, newStart: newLine, lines } of hunks) {
    if (oldLine > 1) rows.push(gap);
    for (const line of lines) {
      const sign = line[0];
      if (sign === "\\") continue;
      if (sign !== " ") firstChangedLine ??= newLine;
      const text = clipLine(line.slice(1).replace(/^\ufeff|\r$/g, ""), MAX_SHOWN_LINE_LENGTH);
      rows.push(`${sign}${String(sign === "+" ? newLine : oldLine).padStart(width)} ${text}`);
      if (sign !== "+") oldLine++;
      if (sign !== "-") newLine++;
    }
  }
  if (endsEarly) rows.push(gap);
  return { diff: rows.join("\n"), firstChangedLine };
}

export function describeEdit(
  path: string,
  file: string,
  encoding: Encoding,
  replacements: Replacement[],
): EditToolDetails {
  const hunks: Hunk[] = [];
  let [counted, linesBefore, growth] = [0, 0, 0];
  let endsEarly = false;
  for (const { start, end, inside } of regionsOf(file, replacements)) {
    linesBefore += newlinesBetween(file, counted, start);
    counted = start;
    const before = encoding.decode(file.slice(start, end));
    const after = encoding.decode(applyReplacements(file, inside, start, end));
    const lineCount = linesOf(before).length;
    for (const hunk of hunksOf(before, after)) {
      hunks.push({ ...hunk, oldStart: hunk.oldStart + linesBefore, newStart: hunk.newStart + linesBefore + growth });
      endsEarly = end < file.length || hunk.oldStart + hunk.oldLines <= lineCount;
    }
    growth += linesOf(after).length - lineCount;
  }
  const patch = unifiedDiff(path, hunks);
  // One edit to a minified file would otherwise put the file in the log twice.
  return { ...numbered(hunks, endsEarly), patch: patch.length > MAX_PATCH_LENGTH ? "" : patch };
}

/** The same for whole texts. In `diff`, the lines of each file follow one with its name. */
export function describeChanges(files: readonly { path: string; before: string; after: string }[]): EditToolDetails {
  const all = files.map(({ path, before, after }) => ({ path, hunks: hunksOf(before, after) }));
  const patch = all.map(({ path, hunks }) => unifiedDiff(path, hunks)).join("");
  const diff = all
    .map(({ path, hunks }) => ` ${path.replace(/^\d/, "./$&")}\n${numbered(hunks, false).diff}`)
    .join("\n");
  return { diff: clipLine(diff, MAX_PATCH_LENGTH), patch: patch.length > MAX_PATCH_LENGTH ? "" : patch };
}
