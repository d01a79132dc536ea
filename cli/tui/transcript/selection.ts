import { graphemes, graphemeWidth } from "../text/width.ts";
import type { Layouts } from "./layouts.ts";
import { type Reading, read, type Span } from "./reading.ts";
import { comparePlaces, type Place, type Viewport } from "./viewport.ts";

export interface Point extends Place {
  column: number;
}

/** From where the button went down to where the pointer is, both included. */
export interface Selection {
  start: Point;
  end: Point;
}

function ordered({ start, end }: Selection): [Point, Point] {
  return (comparePlaces(start, end) || start.column - end.column) <= 0 ? [start, end] : [end, start];
}

function cellsOf({ text, column }: Reading): (Span & { grapheme: string })[] {
  let to = column;
  return graphemes(text).map((grapheme) => {
    const from = to;
    to += graphemeWidth(grapheme);
    return { grapheme, from, to };
  });
}

/** The whole characters of a row that are selected; nothing for a row outside the selection. */
export function selectedIn(selection: Selection, place: Place, row: string): (Span & Reading) | undefined {
  const [first, last] = ordered(selection);
  const reading = comparePlaces(place, first) >= 0 && comparePlaces(place, last) <= 0 ? read(row) : undefined;
  if (!reading) return undefined;
  const least = comparePlaces(place, first) === 0 ? first.column : 0;
  const most = comparePlaces(place, last) === 0 ? last.column : Number.POSITIVE_INFINITY;
  const cells = cellsOf(reading).filter(({ from, to }) => to > least && from <= most);
  const text = cells.map(({ grapheme }) => grapheme).join("");
  return { ...reading, text, from: cells[0]?.from ?? 0, to: cells.at(-1)?.to ?? 0 };
}

/** The text as it was before it was wrapped and given margins. */
export function selectedText(selection: Selection, layouts: Layouts, viewport: Viewport): string {
  const [first, last] = ordered(selection);
  let text: string | undefined;
  for (const place of viewport.placesFrom(first, Number.POSITIVE_INFINITY)) {
    if (comparePlaces(place, last) > 0) break;
    const part = selectedIn(selection, place, layouts.rowsOf(place.item).at(place.row) ?? "");
    if (part) text = text === undefined ? part.text : text + part.joint + part.text;
  }
  return text ?? "";
}

/** The word or path at a point, or with `isLine`, the whole row. */
export function selectionAround(point: Point, row: string, isLine: boolean): Selection | undefined {
  const reading = read(row);
  const cells = reading ? cellsOf(reading) : [];
  const belongs = (nth: number): boolean =>
    !!cells[nth] && (isLine || !/[\s"'`()[\]{}<>,;|│]/.test(cells[nth].grapheme));
  let first = isLine ? 0 : cells.findIndex(({ from, to }) => from <= point.column && point.column < to);
  let last = first;
  if (!belongs(first)) return undefined;
  while (belongs(first - 1)) first--;
  while (belongs(last + 1)) last++;
  return { start: { ...point, column: cells[first]?.from ?? 0 }, end: { ...point, column: cells[last]?.from ?? 0 } };
}
