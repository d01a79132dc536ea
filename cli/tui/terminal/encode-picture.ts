import type { ImageBlock } from "../../../events/messages.ts";
import { stripsOf } from "../../../tools/images/fit.ts";
import type { ImageProtocol } from "./abilities.ts";
import type { Picture } from "./pictures.ts";

/** Terminals scale to their own cells, which are close to this shape. */
const CELL = { width: 12, height: 24 };
/** kitty draws a picture wherever this character stands. A mark on it tells the row, and its colour the picture. */
const PLACEHOLDER = "\u{10eeee}";
const ROW_MARKS =
  "\u0305\u030d\u030e\u0310\u0312\u033d\u033e\u033f\u0346\u034a\u034b\u034c\u0350\u0351\u0352\u0357\u035b\u0363\u0364\u0365";
const MAX_ROWS = ROW_MARKS.length;

let lastId = 0;

function forKitty(id: number, png: string, columns: number, height: number): Picture {
  const chunks = png.match(/.{1,4096}/g) ?? [];
  const head = `a=T,U=1,f=100,i=${id},c=${columns},r=${height},`;
  const upload = chunks.map(
    (chunk, nth) => `\x1b_G${nth === 0 ? head : ""}q=2,m=${Number(nth < chunks.length - 1)};${chunk}\x1b\\`,
  );
  const colour = `\x1b[38;2;${id >> 16};${(id >> 8) & 255};${id & 255}m`;
  const rest = PLACEHOLDER.repeat(columns - 1);
  const rows = [...ROW_MARKS.slice(0, height)].map(
    (mark) => `${colour}${PLACEHOLDER}${mark}${ROW_MARKS[0]}${rest}\x1b[39m`,
  );
  return { id, columns, upload: upload.join(""), rows };
}

/** iTerm2 cannot draw part of an image, so each row is an image of its own. */
function forIterm(id: number, strips: string[], columns: number): Picture {
  const options = `inline=1;width=${columns};height=1;preserveAspectRatio=0`;
  const rows = strips.map(
    (png) => `\x1b7\x1b]1337;File=${options};size=${Buffer.byteLength(png, "base64")}:${png}\x07\x1b8\x1b[${columns}C`,
  );
  return { id, columns, upload: "", rows };
}

/** The image is decoded and encoded anew, so none of its own bytes reach the terminal. */
export async function encodePicture(image: ImageBlock, protocol: ImageProtocol, maxColumns: number): Promise<Picture> {
  let [columns, rows] = [1, 1];
  const strips = await stripsOf(image, (width, height) => {
    const scale = Math.min(1, (maxColumns * CELL.width) / width, (MAX_ROWS * CELL.height) / height);
    columns = Math.max(1, Math.round((width * scale) / CELL.width));
    rows = Math.max(1, Math.round((height * scale) / CELL.height));
    return { width: columns * CELL.width, height: rows * CELL.height, count: protocol === "kitty" ? 1 : rows };
  });
  return protocol === "kitty"
    ? forKitty(++lastId, strips.join(""), columns, rows)
    : forIterm(++lastId, strips, columns);
}
