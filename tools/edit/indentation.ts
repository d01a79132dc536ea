/** Gives a line another indentation, or nothing if it cannot have it. */
export type Shift = (indent: string) => string | undefined;

const indentOf = (line: string): string => /^[ \t]*/.exec(line)?.[0] ?? "";
const isBlank = (line: string): boolean => line.trim() === "";

const CONVERSIONS = [4, 2, 8].flatMap((width): Shift[] => [
  (indent): string => indent.replaceAll(" ".repeat(width), "\t"),
  (indent): string => indent.replaceAll("\t", " ".repeat(width)),
]);

/** The ways in which all lines may have been moved, if one went from `written` to `real`. */
function shiftsBetween(written: string, real: string): Shift[] {
  if (real.endsWith(written)) return [(indent): string => real.slice(0, real.length - written.length) + indent];
  const surplus = written.slice(0, written.length - real.length);
  return [(indent): string | undefined => (indent.startsWith(surplus) ? indent.slice(surplus.length) : undefined)];
}

export function shifted(text: string, shift: Shift): string | undefined {
  const lines = text.split("\n").map((line) => {
    const indent = isBlank(line) ? indentOf(line) : shift(indentOf(line));
    return indent === undefined ? undefined : indent + line.slice(indentOf(line).length);
  });
  return lines.includes(undefined) ? undefined : lines.join("\n");
}

/** Each place where `wanted` stands with its lines all indented otherwise in one and the same way. */
export function shiftedPlaces(lines: readonly string[], wanted: readonly string[]): { at: number; shift: Shift }[] {
  const anchor = wanted.findIndex((line) => !isBlank(line));
  const texts = wanted.map((line) => line.trim());
  return lines.flatMap((_, at) => {
    if (anchor < 0 || !texts.every((text, index) => lines[at + index]?.trim() === text)) return [];
    const realIndent = (index: number): string => indentOf(lines[at + index] ?? "");
    const shift = [...shiftsBetween(indentOf(wanted[anchor] ?? ""), realIndent(anchor)), ...CONVERSIONS].find((one) =>
      wanted.every((line, index) => isBlank(line) || one(indentOf(line)) === realIndent(index)),
    );
    return shift ? [{ at, shift }] : [];
  });
}
