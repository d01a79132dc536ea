import { messageOf } from "../../../events/common/errors.ts";
import { Markdown } from "../markdown/markdown.ts";
import type { ImageProtocol } from "../terminal/abilities.ts";
import type { Component } from "../text/component.ts";
import { inertLine, safeRow } from "../text/inert.ts";
import { HANDLE, ORNAMENT, TEXT_STARTS } from "../text/marks.ts";
import { truncate } from "../text/row.ts";
import { mapRows, type Rows } from "../text/rows.ts";
import { theme } from "../theme/theme.ts";
import type { Renderers } from "./renderers.ts";

/** What the whole transcript is drawn with. */
export interface Scenery {
  cwd: string;
  renderers: Renderers;
  now(): number;
  /** The names of keys, for hints. An empty one is not mentioned. */
  keys: { expand: string; bottom: string };
  /** How images are drawn, and how wide at most. Without it they are only named. */
  images?: { protocol: ImageProtocol; columns: number };
}

/** What one item is drawn with. */
export interface Scene extends Scenery {
  width: number;
  /** Whether it is unfolded. */
  open: boolean;
  memory: Memory;
}

/** What an item keeps from one layout to the next. */
export class Memory {
  /** Set by an item that holds a component, whose rows may change at any time. */
  isVolatile = false;
  readonly redraw: () => void;
  readonly state: Record<string, unknown> = {};
  readonly #components = new Map<string, { key: unknown[]; component: Component | undefined }>();
  #markdown: Markdown | undefined;

  constructor(requestRender: () => void) {
    this.redraw = (): void => {
      for (const kept of this.#components.values()) kept.key = [];
      requestRender();
    };
  }

  get markdown(): Markdown {
    this.#markdown ??= new Markdown();
    return this.#markdown;
  }

  /** The safe rows of a component from outside. It is made again only when something in `key` changes. */
  foreign(
    slot: string,
    key: unknown[],
    width: number,
    make: (last?: Component) => Component | undefined,
  ): Rows | undefined {
    this.isVolatile = true;
    try {
      let kept = this.#components.get(slot);
      const parts = [theme, ...key];
      if (!kept || parts.some((part, nth) => part !== kept?.key[nth])) {
        if (kept?.key[0] !== theme) kept?.component?.invalidate?.();
        kept = { key: parts, component: make(kept?.component) };
        this.#components.set(slot, kept);
      }
      return kept.component && mapRows([...kept.component.render(width)], (row) => safeRow(String(row), width));
    } catch (error) {
      return failureRows(error, width);
    }
  }
}

export function narrower(scene: Scene, columns: number): Scene {
  return { ...scene, width: Math.max(1, scene.width - columns) };
}

/** Puts `first` before the first row and `rest` before the others. Neither is copied with the text. */
export function hanging(first: string, rest: string, rows: Rows): Rows {
  return mapRows(rows, (row, index) => (index === 0 ? first : rest) + TEXT_STARTS + row);
}

/** The row that stands for what a fold hides. */
export function foldHint(hidden: string, { keys, width }: Scene): string {
  const full = `… ${hidden} · ${keys.expand} to expand`;
  return (
    HANDLE + ORNAMENT + theme.fg("dim", keys.expand && full.length <= width ? full : truncate(`… ${hidden}`, width))
  );
}

/** What stands in the place of something that threw while it was drawn. */
export function failureRows(error: unknown, width: number): Rows {
  return [truncate(theme.fg("error", `This could not be drawn: ${inertLine(messageOf(error))}`), width)];
}
