import { clipLine, ELLIPSIS, formatSize, type Limits, type Truncation, truncateHead } from "../truncate.ts";

export interface Page {
  head: Truncation;
  last: number;
  /** The numbers of the lines that are shown only in part. */
  cutLines: number[];
}

const MAX_LISTED_LINES = 5;

/** What fits of a text that starts at line `first`, with its long lines cut. */
export function pageOf(text: string, first: number, limits: Limits, lineLength: number): Page {
  const lines = text.split("\n");
  const long: number[] = [];
  lines.forEach((line, at) => {
    if (line.length <= lineLength) return;
    long.push(at);
    lines[at] = clipLine(line, lineLength);
  });
  const head = truncateHead(long.length > 0 ? lines.join("\n") : text, limits);
  const cut = head.firstLineExceedsLimit ? [0] : long.filter((at) => at < head.outputLines);
  return { head, last: first + head.outputLines - 1, cutLines: cut.map((at) => first + at) };
}

/** `total` is missing if the file was not read to its end. */
export function notesOn(
  { head, last, cutLines }: Page,
  first: number,
  total: number | undefined,
  isAlone: boolean,
): string[] {
  const notes: string[] = [];
  const [cut] = cutLines;
  if (cut && isAlone)
    notes.push(
      `Only the first ${formatSize(head.outputBytes)} of line ${cut} are shown. For more: sed -n ${cut}p FILE | cut -b ${head.outputBytes + 1}-${head.outputBytes + 1000}.`,
    );
  else if (cut) {
    const listed =
      cutLines.slice(0, MAX_LISTED_LINES).join(", ") + (cutLines.length > MAX_LISTED_LINES ? ELLIPSIS : "");
    notes.push(`Cut for length: line ${listed}. To see a line whole, read it with limit=1.`);
  }
  if (last === total || head.content === "") return head.content === "" ? ["The file is empty."] : notes;
  return [
    `Lines ${first}-${last}${total === undefined ? "" : ` of ${total}`}.`,
    `Go on with offset=${last + 1}.`,
    ...notes,
  ];
}
