import type { Log } from "../model/log.ts";

const SHOW_PROGRESS_EVERY_MS = 400;

export function pause(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

async function bytesFrom(offset: number, packed: string | undefined): Promise<ReadableStream<Uint8Array> | undefined> {
  if (packed !== undefined)
    return (await fetch(`data:application/gzip;base64,${packed}`)).body?.pipeThrough(new DecompressionStream("gzip"));
  const query = new URLSearchParams(location.search);
  query.set("from", String(offset));
  const response = await fetch(`log?${query}`);
  if (!response.ok) throw new Error(await response.text());
  return response.body ?? undefined;
}

/** Gives the log what it does not have yet: from the server, or from the copy that is packed into a saved page. */
export async function readInto(log: Log, packed?: string, onProgress?: () => void): Promise<void> {
  const reader = (await bytesFrom(log.offset, packed))?.getReader();
  let shownAt = performance.now();
  try {
    for (let piece = await reader?.read(); piece?.value; piece = await reader?.read()) {
      log.feed(piece.value);
      if (!onProgress || performance.now() - shownAt < SHOW_PROGRESS_EVERY_MS) continue;
      onProgress();
      await pause(0);
      shownAt = performance.now();
    }
  } finally {
    log.pause();
  }
}
