import { randomBytes } from "node:crypto";
import { PhotonImage } from "@silvia-odwyer/photon-node";
import { imageMeta } from "image-meta";
import { expect, test } from "vitest";
import { fitImages } from "../../tools/images.ts";
import { workspace } from "./workspace.ts";

const picture = (width: number, height: number, pixels = Buffer.alloc(width * height * 4, 255)) =>
  new PhotonImage(pixels, width, height);
const block = (bytes: Uint8Array, mimeType = "image/png") =>
  ({ type: "image", data: Buffer.from(bytes).toString("base64"), mimeType }) as const;
const bytesOf = (image: any) => Buffer.from(image.data, "base64");

test("content without images comes back as it is", async () => {
  const content = [{ type: "text" as const, text: "hi" }];
  expect(await fitImages(content)).toBe(content);
});

test("the media type comes from the bytes", async () => {
  const jpeg = picture(4, 4).get_bytes_jpeg(80);
  expect(await fitImages([block(jpeg)])).toEqual([block(jpeg, "image/jpeg")]);
});

test("bad base64 and a damaged image become notes, and the next image still works", async () => {
  const png = picture(50, 50, randomBytes(10_000)).get_bytes();
  const note = { type: "text", text: expect.stringContaining("left out") };
  const content = [{ ...block(png), data: "%%%" }, block(png.subarray(0, 3000)), block(png)];
  expect(await fitImages(content)).toEqual([note, note, block(png)]);
});

test("a wide image is shrunk, unless resizing is off", async () => {
  const wide = block(picture(4000, 100).get_bytes());
  const [image, note] = await fitImages([wide]);
  expect(imageMeta(bytesOf(image))).toMatchObject({ width: 2000, height: 50 });
  expect(note).toMatchObject({ text: expect.stringContaining("4000x100 to 2000x50") });
  expect(await fitImages([wide], { resize: false })).toEqual([wide]);
});

test("a photo that is shrunk is also turned as its EXIF tag says", async () => {
  const leftIsBlack = Buffer.alloc(2400 * 16 * 4, 255).map((_, at) => (at % 4 < 3 && at % 9600 < 4800 ? 0 : 255));
  const jpeg = picture(2400, 16, Buffer.from(leftIsBlack)).get_bytes_jpeg(80);
  const turnRight = Buffer.from("ffe100224578696600004d4d002a00000008000101120003000000010006000000000000", "hex");
  const [image] = await fitImages([block(Buffer.concat([jpeg.subarray(0, 2), turnRight, jpeg.subarray(2)]))]);
  const turned = PhotonImage.new_from_byteslice(bytesOf(image));
  const pixels = turned.get_raw_pixels();
  expect([turned.get_height(), pixels[0]! < 50, pixels.at(-2)! > 200]).toEqual([2000, true, true]);
});

test("read brings a 6 MB image under the providers' limit", async () => {
  const noise = Buffer.from(picture(1250, 1250, randomBytes(1250 * 1250 * 4)).get_bytes());
  const { content } = await workspace({ "no-extension": noise }).call("read", { path: "no-extension" });
  expect(content[1]).toMatchObject({ type: "image", mimeType: "image/jpeg" });
  expect((content[1] as any).data.length).toBeLessThan(4.5 * 1024 * 1024);
});
