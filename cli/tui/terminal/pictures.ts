/** An image that is ready for the terminal. Each of its rows is drawn alone, so it scrolls and is clipped like text. */
export interface Picture {
  readonly id: number;
  readonly columns: number;
  /** What the terminal must be sent once, before any row. */
  readonly upload: string;
  /** Each draws one row, and leaves the cursor after it. */
  readonly rows: readonly string[];
}

const BLANK = "\u2800";
const STAND_IN = /\x1b_picture (\d+) (\d+)\x07(\u2800*)/g;
const pictures = new Map<number, WeakRef<Picture>>();

/** Rows that take a picture's room in a layout. The painter puts the picture in their place. */
export function standIns(picture: Picture): string[] {
  pictures.set(picture.id, new WeakRef(picture));
  return picture.rows.map((_, nth) => `\x1b_picture ${picture.id} ${nth}\x07${BLANK.repeat(picture.columns)}`);
}

/** A stand-in that an overlay has covered in part stays blank. */
export function withPictures(row: string, upload: (picture: Picture) => void): string {
  return row.replace(STAND_IN, (_, id, nth, blanks: string) => {
    const picture = pictures.get(Number(id))?.deref();
    if (picture?.columns !== blanks.length) return " ".repeat(blanks.length);
    upload(picture);
    return picture.rows[nth] ?? "";
  });
}
