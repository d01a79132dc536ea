/** Rows that are counted at once and made only when they are looked at. An array of strings is one. */
export interface Rows {
  readonly length: number;
  at(index: number): string | undefined;
}

export function mapRows(rows: Rows, change: (row: string, index: number) => string): Rows {
  return { length: rows.length, at: (index): string => change(rows.at(index) ?? "", index) };
}

/** Rows whose number is known, and which are all made when the first of them is looked at. */
export function lazyRows(length: number, make: () => readonly string[]): Rows {
  let rows: readonly string[] | undefined;
  return {
    length,
    at(index: number): string | undefined {
      rows ??= make();
      return rows[index];
    },
  };
}

export function sliceRows(rows: Rows, start: number, end: number = rows.length): Rows {
  const length = Math.max(0, Math.min(end, rows.length) - start);
  return { length, at: (index): string | undefined => rows.at(start + index) };
}

export function allRows(rows: Rows): string[] {
  return Array.from({ length: rows.length }, (_, index) => rows.at(index) ?? "");
}

/** Parts one below the other. Adding one, and finding a row, cost next to nothing however many there are. */
export class RowStack implements Rows {
  length = 0;
  readonly #parts: Rows[] = [];
  readonly #starts: number[] = [];

  push(part: Rows): void {
    if (part.length === 0) return;
    this.#parts.push(part);
    this.#starts.push(this.length);
    this.length += part.length;
  }

  at(index: number): string | undefined {
    let low = 0;
    for (let high = this.#parts.length - 1; low < high; ) {
      const middle = (low + high + 1) >> 1;
      if ((this.#starts[middle] ?? 0) <= index) low = middle;
      else high = middle - 1;
    }
    return this.#parts[low]?.at(index - (this.#starts[low] ?? 0));
  }
}

export function stack(parts: readonly Rows[]): Rows {
  const rows = new RowStack();
  for (const part of parts) rows.push(part);
  return rows;
}
