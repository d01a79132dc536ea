import { overlay, pad } from "../text/row.ts";

type Size = number | `${number}%`;

/** Where an overlay goes, in the terms of Pi's `OverlayOptions`. By default it is centred and up to 80 wide. */
export interface Placement {
  width?: Size;
  minWidth?: number;
  maxHeight?: Size;
  /** `center`, or a side and a place along it, as in `top-right` and `left-center`. */
  anchor?: string;
  offsetX?: number;
  offsetY?: number;
  row?: Size;
  col?: Size;
  margin?: number | { top?: number; right?: number; bottom?: number; left?: number };
  visible?(columns: number, rows: number): boolean;
  /** Leaves the keyboard where it is. */
  nonCapturing?: boolean;
}

function sizeOf(size: Size | undefined, whole: number): number | undefined {
  return typeof size === "string" ? Math.floor((Number.parseFloat(size) * whole) / 100) : size;
}

/** Draws over `screen`, which it changes. */
export function drawOverlay(screen: string[], columns: number, draw: (width: number) => string[], at: Placement): void {
  const { anchor = "center", margin = 0, offsetX = 0, offsetY = 0 } = at;
  const side = (name: "top" | "right" | "bottom" | "left"): number =>
    typeof margin === "number" ? margin : (margin[name] ?? 0);
  const roomAcross = Math.max(1, columns - side("left") - side("right"));
  const roomDown = Math.max(1, screen.length - side("top") - side("bottom"));
  const width = Math.min(roomAcross, Math.max(at.minWidth ?? 1, sizeOf(at.width, columns) ?? 80));
  const rows = draw(width).slice(0, Math.min(roomDown, sizeOf(at.maxHeight, screen.length) ?? roomDown));

  const place = (given: Size | undefined, slack: number, near: "top" | "left", far: string, offset: number): number => {
    const anchored = anchor.includes(near) ? 0 : anchor.includes(far) ? slack : slack >> 1;
    const wanted = typeof given === "number" ? given - side(near) : (sizeOf(given, slack) ?? anchored);
    return side(near) + Math.max(0, Math.min(slack, wanted + offset));
  };
  const top = place(at.row, roomDown - rows.length, "top", "bottom", offsetY);
  const left = place(at.col, roomAcross - width, "left", "right", offsetX);
  for (const [index, row] of rows.entries()) {
    const under = screen[top + index];
    if (under !== undefined) screen[top + index] = overlay(under, left, pad(row, width));
  }
}
