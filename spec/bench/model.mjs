// A scripted model on loopback, for every wire API. Its own time counts against both agents, so unlike the server of
// the tests it reads a request only when asked to.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { createJiti } from "jiti";

const jiti = createJiti(import.meta.url, { fsCache: false });
const { dialectOf, seenMessages } = await jiti.import("../support/model-server/conversations.ts");
const { framesOf } = await jiti.import("../support/model-server/frames.ts");
const { violationOf } = await jiti.import("../support/model-server/rules.ts");

export const FINISHED = { text: "FINISHED" };

/** Replies in order, and then finishes. */
export const inOrder =
  (...replies) =>
  () =>
    replies.shift() ?? FINISHED;

export async function startModel({ isStrict }) {
  let latest;
  const streams = new WeakMap();

  /** A reply that is given again is encoded once, unless it holds calls, whose ids must differ. */
  function streamOf(request, reply) {
    const encode = () => Buffer.concat(framesOf(request, reply).map((frame) => Buffer.from(frame)));
    if (reply.calls || reply === FINISHED) return encode();
    if (!streams.has(reply)) streams.set(reply, encode());
    return streams.get(reply);
  }

  const http = createServer(async (incoming, response) => {
    const chunks = await incoming.toArray().catch(() => undefined);
    const { url, headers } = incoming;
    const dialect = dialectOf(url);
    if (!chunks || !dialect) return response.writeHead(404).end();
    const request = { index: model.requests++, dialect, url, headers, raw: Buffer.concat(chunks) };
    latest = request;
    const reply = model.script(request);
    const type = dialect === "bedrock" ? "application/vnd.amazon.eventstream" : "text/event-stream";
    response.writeHead(200, { "content-type": type });
    if (!reply.delayMs) return response.end(streamOf(request, reply));
    for (const frame of framesOf(request, reply)) {
      response.write(frame);
      await sleep(reply.delayMs);
    }
    response.end();
  });
  await once(http.listen(0, "127.0.0.1"), "listening");

  const model = {
    url: `http://127.0.0.1:${http.address().port}`,
    requests: 0,
    script: () => FINISHED,

    /** The latest request. If the model is strict, it must keep the rules of the server of the tests. */
    last() {
      const body = JSON.parse(latest.raw.toString());
      const request = { ...latest, body, messages: seenMessages(latest.dialect, body) };
      if (isStrict) assert.equal(violationOf(request), undefined);
      return request;
    },

    /** The texts of the tool results in the latest request. */
    results: () => model.last().messages.flatMap(({ role, text }) => (role === "tool" ? [text] : [])),
    close: () => http.close().closeAllConnections(),
  };
  return model;
}
