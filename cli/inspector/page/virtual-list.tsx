import type { ComponentChildren, TargetedKeyboardEvent, VNode } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { classes } from "./parts.tsx";

const SPARE_ROWS = 1;

export interface Row {
  class: string;
  style?: Record<string, string>;
  content: ComponentChildren;
}

interface Props {
  label: string;
  count: number;
  rowPx: number;
  /** The row that is selected, and kept in sight. */
  focus: number;
  row(nth: number): Row;
  /** `target` is what was clicked, unless it was a key. */
  onPick(nth: number, target?: Element): void;
  /** With it, the arrows move the selection itself. Without, they move a cursor, and Enter picks. */
  onArrow?(nth: number): void;
  /** Stands above the rows, and is told which is the first in sight. */
  head?(nth: number): ComponentChildren;
}

/** A list of any length that lays out only the rows in sight. It is one stop for the Tab key. */
export function VirtualList({ label, count, rowPx, focus, row, onPick, onArrow, head }: Props): VNode {
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const [{ top, height }, setWindow] = useState({ top: 0, height: 0 });
  const [moved, move] = useState<{ from: number; to: number }>();
  const cursor = Math.max(0, Math.min(moved?.from === focus ? moved.to : focus, count - 1));
  const measure = (): void => {
    const { scrollTop = 0, clientHeight = 0 } = scroller.current ?? {};
    setWindow((known) =>
      known.top === scrollTop && known.height === clientHeight ? known : { top: scrollTop, height: clientHeight },
    );
  };
  useLayoutEffect(() => {
    const observer = new ResizeObserver(measure);
    observer.observe(scroller.current as Element);
    return (): void => observer.disconnect();
  }, []);
  useLayoutEffect(() => {
    const element = scroller.current as HTMLDivElement;
    const offset = cursor * rowPx - element.scrollTop;
    const margin = Math.min(2 * rowPx, element.clientHeight / 4);
    const inSight = Math.min(Math.max(offset, margin), element.clientHeight - rowPx - margin);
    const isFar = Math.abs(offset - inSight) > 2 * rowPx;
    element.scrollTop = cursor * rowPx - (isFar ? (element.clientHeight - rowPx) / 2 : inSight);
    measure();
  }, [cursor, height]);

  const onKeyDown = (event: TargetedKeyboardEvent<HTMLDivElement>): void => {
    const page = Math.floor(height / rowPx);
    const stride = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page }[event.key];
    if (!count || (!stride && event.key !== "Enter")) return;
    event.preventDefault();
    const to = Math.max(0, Math.min(cursor + (stride ?? 0), count - 1));
    if (!stride) onPick(to);
    else if (onArrow) onArrow(to);
    else move({ from: focus, to });
  };
  const first = Math.max(0, Math.floor(top / rowPx) - SPARE_ROWS);
  const length = Math.max(0, Math.min(count, Math.ceil((top + height) / rowPx) + SPARE_ROWS) - first);
  const option = (nth: number): VNode => {
    const { content, class: kind, style } = row(nth);
    const attributes = {
      role: "option" as const,
      id: `${id}-${nth}`,
      class: classes(kind, nth === cursor && "cursor"),
      "aria-selected": nth === focus,
      "aria-posinset": nth + 1,
      "aria-setsize": count,
      onClick: (event: MouseEvent): void => {
        move({ from: focus, to: nth });
        onPick(nth, event.target as Element);
      },
    };
    // A row is keyed by its place in sight, so that a seek fills the rows that there are and makes no new ones.
    return (
      <div key={nth - first} style={style} {...attributes}>
        {content}
      </div>
    );
  };
  return (
    <>
      {head?.(Math.min(Math.round(top / rowPx), count - 1))}
      <div
        class="scroller"
        role="listbox"
        tabIndex={0}
        aria-label={label}
        aria-activedescendant={cursor >= first && cursor < first + length ? `${id}-${cursor}` : undefined}
        ref={scroller}
        onScroll={measure}
        onKeyDown={onKeyDown}
      >
        <div
          class="rows"
          style={{ height: `${count * rowPx}px`, paddingTop: `${first * rowPx}px`, "--row": `${rowPx}px` }}
        >
          {Array.from({ length }, (_, nth) => option(first + nth))}
        </div>
      </div>
    </>
  );
}
