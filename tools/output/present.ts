import { plural } from "../../events/common/wording.ts";
import type { Captured } from "../bash/capture.ts";
import type { Saved } from "../bash/spool.ts";
import { characterBoundary, ELLIPSIS, formatSize, type Truncation, truncateTail, withNotes } from "../truncate.ts";
import type { Caps } from "./caps.ts";
import { digest } from "./digest.ts";
import { type Line, lineText, shownLines, withoutRepeats } from "./lines.ts";
import { siftFile } from "./sift.ts";

/** How much of its end is looked at, of an output that is too large to hold. */
const END_BYTES = 64 * 1024;

export interface Presented {
  text: string;
  /** Only if something was left out. */
  details?: Saved & { truncation: Truncation };
}

/** The two ends of a huge output, and the failures between them. */
async function sampleOf(
  start: Buffer,
  { end, newlines, save, sifted: onTheWay }: Captured,
): Promise<{ lines: Line[]; isSearched: boolean }> {
  const cut = (bytes: Buffer, at: number): number => characterBoundary(bytes, at, -1);
  const head = start.toString("utf8", 0, cut(start, start.length - 4)) + ELLIPSIS;
  const tail = ELLIPSIS + end.toString("utf8", cut(end, end.length - END_BYTES));
  // A part of a line is kept only where there is no whole one.
  const first = newlines === 0 && head.includes("\r") ? [] : shownLines(head.replace(/\n[^\n]*$/, ""));
  const whole = tail.replace(/^[^\n]*\n(?!$)/, "");
  const last = shownLines(whole.replace(/\n$/, ""), newlines - whole.split("\n").length + 2);
  const { fullOutputPath } = save();
  const sifted = await (onTheWay ?? (fullOutputPath ? siftFile(fullOutputPath) : undefined));
  const [from, to] = [first.at(-1)?.number ?? 0, last[0]?.number ?? 0];
  const between = (sifted?.lines ?? []).filter(({ number }) => number > from && number < to);
  const lines = [first, between, last].flatMap((part) =>
    part.map((line, at) => ({ ...line, isAfterGap: line.number - 1 !== (part[at - 1]?.number ?? 0) })),
  );
  return { lines, isSearched: sifted?.isWhole ?? false };
}

/** What a model is given of a command's output. */
export async function present(captured: Captured, caps: Caps): Promise<Presented> {
  const { start, end, newlines, totalBytes, save } = captured;
  const ending = end.at(-1) === 10 ? "\n" : "";
  const sample = start && (await sampleOf(start, captured));
  const lines = withoutRepeats(sample?.lines ?? shownLines(end.toString("utf8", 0, end.length - ending.length)));
  let text =
    sample || lines.length > caps.lines ? undefined : lines.map((line) => lineText(line, caps.lineLength)).join("\n");
  const notes: string[] = [];
  if (text === undefined || Buffer.byteLength(text) > caps.commandBytes) {
    const digested = digest(lines, caps);
    text = digested.text;
    if (digested.missed.length > 0) notes.push(`Not shown: ${digested.missed.join(" and ")}.`);
    if (sample?.isSearched === false) notes.push("Not all of it was searched for errors.");
  } else if (lines.every((line) => line.text.length <= caps.lineLength)) return { text: text + ending };

  const saved = save();
  const totalLines = newlines + (ending ? 0 : 1);
  if (text.includes(` more characters]${ELLIPSIS}`))
    notes.push("Pipe through cut -c or jq for the rest of a long line.");
  const where = saved.fullOutputPath
    ? `Full output: ${saved.fullOutputPath}`
    : `The full output was not saved: ${saved.fullOutputError}`;
  const truncatedBy = totalLines > caps.lines ? "lines" : "bytes";
  const limits = { maxLines: caps.lines, maxBytes: caps.commandBytes };
  const truncation = {
    ...truncateTail(text, limits),
    content: "",
    truncated: true,
    truncatedBy,
    totalLines,
    totalBytes,
  } as const;
  return {
    text: withNotes(text + ending, [`${plural(totalLines, "line")}, ${formatSize(totalBytes)}.`, ...notes, where]),
    details: { ...saved, truncation },
  };
}
