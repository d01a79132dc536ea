import { keyOf } from "./versions.ts";

/** A file up to this size is stored in one piece. */
const WHOLE_BYTES = 512 * 1024;
const SMALLEST_BYTES = 96 * 1024;
const LARGEST_BYTES = 512 * 1024;
/** One position in 32,768 ends a chunk. */
const BOUNDARY = 0xfffe0000;

export interface Chunk {
  key: string;
  bytes: Uint8Array;
}

function firstChunkOf(rest: Uint8Array): Chunk {
  const limit = Math.min(LARGEST_BYTES, rest.length);
  let end = Math.min(SMALLEST_BYTES, limit);
  // Each byte's part is shifted out after 32 more, so only those decide.
  for (let rolling = -1; end < limit && rolling & BOUNDARY; end++)
    rolling = ((rolling << 1) + Math.imul((rest[end] as number) + 1, 0x9e3779b1)) | 0;
  const bytes = rest.subarray(0, end);
  return { key: keyOf(bytes), bytes };
}

function startsWith(rest: Uint8Array, { bytes }: Chunk): boolean {
  return Buffer.compare(rest.subarray(0, bytes.length), bytes) === 0;
}

export function isMadeOf(bytes: Uint8Array, chunks: readonly Chunk[]): boolean {
  let at = 0;
  for (const chunk of chunks) {
    if (!startsWith(bytes.subarray(at), chunk)) return false;
    at += chunk.bytes.length;
  }
  return at === bytes.length;
}

/**
 * Cuts at places that the content decides, so that two versions of a large file share all chunks but those edited.
 * To recognise a chunk of an `earlier` version takes far less than to find and hash it.
 */
export function chunksOf(whole: Chunk, earlier: readonly Chunk[] = []): Chunk[] {
  if (whole.bytes.length <= WHOLE_BYTES) return [whole];
  // The last chunk ends where its file did, which the content did not decide.
  const following = new Map(earlier.slice(0, -1).map((chunk, nth) => [earlier[nth - 1]?.key, chunk]));
  const chunks: Chunk[] = [];
  for (let rest = whole.bytes; rest.length; ) {
    const likely = following.get(chunks.at(-1)?.key);
    const chunk = likely && startsWith(rest, likely) ? likely : firstChunkOf(rest);
    chunks.push(chunk);
    rest = rest.subarray(chunk.bytes.length);
  }
  return chunks;
}
