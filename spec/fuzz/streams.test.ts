import { PassThrough } from "node:stream";
import { finished } from "node:stream/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readLines } from "../../cli/rpc/lines.ts";
import { awsFramer } from "../../providers/bedrock/frames.ts";
import { sseFramer } from "../../providers/wire/sse.ts";
import { awsFrame } from "../support/model-server/frames.ts";
import { fuzz, piecesOf, RUNS } from "./fuzz.ts";

/** All that a framer finds, up to the first fault. */
function framed(framerOf: typeof sseFramer, pieces: Buffer[]) {
  const found: unknown[] = [];
  const framer = framerOf({ event: (data) => void found.push(data), done: () => void found.push("done"), stray() {} });
  try {
    for (const piece of pieces) framer.push(piece);
    framer.end();
  } catch {
    found.push("fault");
  }
  return found;
}

fuzz("RPC lines are the same however the reads divide them", ["{}", "\r\n", "\r", "\u2028"], async (text, size) => {
  const [input, lines] = [new PassThrough(), [] as string[]];
  readLines(input, { onLine: (line) => void lines.push(line), onTooLong: expect.unreachable, onEnd() {} });
  for (const piece of piecesOf(Buffer.from(text), size)) input.write(piece);
  await finished(input.end());
  const expected = text.split("\n").map((line) => line.replace(/^\ufeff/, ""));
  expect(lines).toEqual(expected.filter((line) => line.trim()));
});

fuzz(
  "server-sent events are the same however the reads divide them",
  [
    'data: {"a":"é"}\n\n',
    "data: [DONE]\n\n",
    "data:",
    "data: \n",
    "event: error\n",
    "event: ping\n",
    ":",
    "\r",
    "\r\n",
    "{",
  ],
  (text, size) => {
    const bytes = Buffer.from(text);
    expect(framed(sseFramer, piecesOf(bytes, size))).toEqual(framed(sseFramer, [bytes]));
  },
);

test("a damaged AWS stream gives the events before the damage, and then a fault", () => {
  const events = fc.array(fc.record({ text: fc.string() }, { noNullPrototype: true }), { minLength: 1 });
  fc.assert(
    fc.property(events, fc.nat(), fc.integer({ min: 1, max: 255 }), (sent, place, size) => {
      const bytes = Buffer.concat(sent.map((event) => awsFrame("delta", event)));
      expect(framed(awsFramer, piecesOf(bytes, size))).toEqual(sent);
      bytes[place % bytes.length]! ^= size;
      const found = framed(awsFramer, piecesOf(bytes, size));
      expect(found).toEqual([...sent.slice(0, found.length - 1), "fault"]);
    }),
    RUNS,
  );
});

test("a large AWS frame may come in small reads", () => {
  const event = { text: "a".repeat(16_000_000) };
  expect(framed(awsFramer, piecesOf(Buffer.from(awsFrame("delta", event)), 500))).toEqual([event]);
});
