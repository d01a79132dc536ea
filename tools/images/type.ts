const SIGNATURES: [string, RegExp][] = [
  ["image/png", /^\x89PNG\r\n\x1a\n/],
  ["image/jpeg", /^\xff\xd8\xff/],
  ["image/gif", /^GIF8[79]a.*[\0-\x08\x80-\xff]/s],
  ["image/webp", /^RIFF.{4}WEBPVP8/s],
  ["image/bmp", /^BM.{12}[\x0c\x28\x34\x38\x6c\x7c]\0\0\0/s],
];

/** The media type that a file's first bytes show, if it is an image that can be used. */
export function imageTypeOf(bytes: Buffer): string | undefined {
  const opening = bytes.toString("latin1", 0, 18);
  return SIGNATURES.find(([, signature]) => signature.test(opening))?.[0];
}
