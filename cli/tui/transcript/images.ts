import type { Content, ImageBlock } from "../../../events/messages.ts";
import { type Picture, standIns } from "../terminal/pictures.ts";
import { ORNAMENT } from "../text/marks.ts";
import type { Rows } from "../text/rows.ts";
import { lookChanged } from "../theme/look.ts";
import type { Scene } from "./scene.ts";

const encoded = new WeakMap<ImageBlock, { key: string; picture?: Picture }>();

/** Nothing until it has been encoded. One that cannot be keeps only its name, which is shown anyway. */
function pictureOf(image: ImageBlock, { images, width }: Scene): Picture | undefined {
  if (!images) return undefined;
  const columns = Math.min(width, images.columns);
  const key = `${images.protocol} ${columns}`;
  const known = encoded.get(image);
  if (known?.key === key) return known.picture;
  const wanted: { key: string; picture?: Picture } = { key };
  encoded.set(image, wanted);
  import("../terminal/encode-picture.ts")
    .then(async ({ encodePicture }) => {
      wanted.picture = await encodePicture(image, images.protocol, columns);
      lookChanged();
    })
    .catch(() => {});
  return undefined;
}

/** The images in some content, where the terminal can draw them. */
export function imageRows(content: Content, scene: Scene): Rows {
  return content.flatMap((block) => {
    const picture = block.type === "image" && pictureOf(block, scene);
    return picture ? standIns(picture).map((row) => ORNAMENT + row) : [];
  });
}
