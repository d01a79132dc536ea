import type { Env } from "../../providers/credentials/config-value.ts";
import { fetchThroughProxy } from "../../providers/http/fetch.ts";
import { MAX_REPLY_BYTES, REPLY_TOO_LARGE } from "./limits.ts";

export type Fetch = (url: string | URL, init?: RequestInit) => Promise<Response>;

const CR = 13;
const LF = 10;

/** Caps a body. In an event stream, a closing CR gets its LF, as the SDK's parser would wait to see if one follows. */
function guarded(isEventStream: boolean): TransformStream<Uint8Array, Uint8Array> {
  let length = 0;
  let endedInCr = false;
  return new TransformStream({
    transform(chunk, stream): void {
      length += chunk.length;
      if (length > MAX_REPLY_BYTES) throw new Error(REPLY_TOO_LARGE);
      stream.enqueue(endedInCr && chunk[0] === LF ? chunk.subarray(1) : chunk);
      endedInCr = isEventStream && chunk.at(-1) === CR;
      if (endedInCr) stream.enqueue(Uint8Array.of(LF));
    },
  });
}

/** A `fetch` that goes through the user's proxy, has no deadline of its own, and takes no endless reply. */
export function fetchWith(env: Env): Fetch {
  return async (url, init) => {
    const response = await fetchThroughProxy(env, url, init);
    if (!response.body) return response;
    const isEventStream = /^text\/event-stream/i.test(response.headers.get("content-type") ?? "");
    return new Response(response.body.pipeThrough(guarded(isEventStream)), response);
  };
}
