/** A file up to this size is stored in one piece. */
const WHOLE_BYTES = 512 * 1024;
const SMALLEST_BYTES = 96 * 1024;
const LARGEST_BYTES = 512 * 1024;
/** One position in 32,768 ends a chunk. */
const BOUNDARY = 0xfffe0000;

/** Cuts at places that the content decides, so that two versions of a large file share all chunks but those edited. */
export function chunksOf(bytes: Uint8Array): Uint8Array[] {
  if (bytes.length <= WHOLE_BYTES) return [bytes];
  const chunks: Uint8Array[] = [];
  for (let start = 0, end = 0; start < bytes.length; start = end) {
    const limit = Math.min(start + LARGEST_BYTES, bytes.length);
    let rolling = -1;
    // Each byte's part is shifted out after 32 more, so only those decide.
    for (end = Math.min(start + SMALLEST_BYTES, limit); end < limit && rolling & BOUNDARY; end++)
      rolling = ((rolling << 1) + Math.imul((bytes[end] as number) + 1, 0x9e3779b1)) | 0;
    chunks.push(bytes.subarray(start, end));
  }
  return chunks;
}
