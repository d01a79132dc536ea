import type { Packed } from "../boot.ts";
import type { Log } from "../model/log.ts";

const SHOW_PROGRESS_EVERY_MS = 400;

export function pause(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/** Undefined unless this is a saved page. */
export async function unpack(id: keyof Packed): Promise<Response | undefined> {
  const packed = document.getElementById(id)?.textContent;
  if (!packed) return undefined;
  const { body } = await fetch(`data:application/gzip;base64,${packed}`);
  return new Response(body?.pipeThrough(new DecompressionStream("gzip")));
}

/** Asks the server about the log that this page shows. */
export async function ask(resource: string, fields: Record<string, string>, init?: RequestInit): Promise<Response> {
  const query = new URLSearchParams({ ...Object.fromEntries(new URLSearchParams(location.search)), ...fields });
  const response = await fetch(`${resource}?${query}`, init);
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/** Gives a log the bytes that it does not have yet: from the server, or from the copy that is packed into a saved page. */
export async function readInto(log: Log, { body }: Response, onProgress?: () => void): Promise<void> {
  const reader = body?.getReader();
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
