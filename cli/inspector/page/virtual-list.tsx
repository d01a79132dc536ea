import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

const SPARE_ROWS = 4;

interface Props {
  count: number;
  rowPx: number;
  /** The row that is kept in sight. */
  focus: number;
  row(index: number): ComponentChildren;
}

/** A list of any length that lays out only the rows in sight. */
export function VirtualList({ count, rowPx, focus, row }: Props): VNode {
  const scroller = useRef<HTMLDivElement>(null);
  const [{ top, height }, setWindow] = useState({ top: 0, height: 0 });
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
    const offset = focus * rowPx - element.scrollTop;
    const margin = Math.min(2 * rowPx, element.clientHeight / 4);
    const inSight = Math.min(Math.max(offset, margin), element.clientHeight - rowPx - margin);
    const isFar = Math.abs(offset - inSight) > 2 * rowPx;
    element.scrollTop = focus * rowPx - (isFar ? (element.clientHeight - rowPx) / 2 : inSight);
    measure();
  }, [focus, height]);

  const first = Math.max(0, Math.floor(top / rowPx) - SPARE_ROWS);
  const length = Math.min(count, Math.ceil((top + height) / rowPx) + SPARE_ROWS) - first;
  return (
    <div class="scroller" ref={scroller} onScroll={measure}>
      <div
        class="rows"
        style={{ height: `${count * rowPx}px`, paddingTop: `${first * rowPx}px`, "--row": `${rowPx}px` }}
      >
        {Array.from({ length }, (_, nth) => row(first + nth))}
      </div>
    </div>
  );
}
