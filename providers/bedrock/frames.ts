import { EventStreamCodec } from "@smithy/core/event-streams";
import type { Framer, FrameSink } from "../wire/translator.ts";

const LENGTH_BYTES = 4;
const MAX_FRAME_BYTES = 24 * 1024 * 1024;

const decoder = new TextDecoder();
const codec = new EventStreamCodec(
  (bytes) => decoder.decode(bytes as Uint8Array),
  (text) => Buffer.from(text),
);

function deliver(frame: Buffer, sink: FrameSink): void {
  const { headers, body } = codec.decode(frame);
  const header = (name: string): string => String(headers[name]?.value ?? "");
  const payload = body.length > 0 ? JSON.parse(decoder.decode(body)) : {};
  if (header(":message-type") === "event") sink.event(payload, header(":event-type"));
  else
    sink.stray({
      type: header(":exception-type") || header(":error-code"),
      message: header(":error-message"),
      ...payload,
    });
}

/** AWS's binary event stream, in which each frame opens with its length. */
export function awsFramer(sink: FrameSink): Framer {
  let rest: Buffer = Buffer.alloc(0);
  return {
    push(chunk): void {
      rest = rest.length > 0 ? Buffer.concat([rest, chunk]) : chunk;
      while (rest.length >= LENGTH_BYTES) {
        const length = rest.readUInt32BE();
        if (length > MAX_FRAME_BYTES) throw new Error("it is not an AWS event stream");
        if (rest.length < length) return;
        deliver(rest.subarray(0, length), sink);
        rest = rest.subarray(length);
      }
    },
    end(): void {
      if (rest.length > 0) throw new Error("it ends inside a frame");
    },
  };
}
