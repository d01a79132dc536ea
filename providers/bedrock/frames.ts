import { EventStreamCodec } from "@smithy/core/event-streams";
import { parseJson } from "../../events/common/json-limits.ts";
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
  const payload = body.length > 0 ? parseJson(decoder.decode(body)) : {};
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
  let held: Buffer[] = [];
  /** How many more bytes the held ones need before they are worth joining. */
  let missing = 0;
  return {
    push(chunk): void {
      held.push(chunk);
      missing -= chunk.length;
      if (missing > 0) return;
      let rest = Buffer.concat(held);
      while (rest.length >= LENGTH_BYTES) {
        const length = rest.readUInt32BE();
        if (length > MAX_FRAME_BYTES) throw new Error("it is not an AWS event stream");
        missing = length - rest.length;
        if (missing > 0) break;
        deliver(rest.subarray(0, length), sink);
        rest = rest.subarray(length);
      }
      held = rest.length > 0 ? [rest] : [];
    },
    end(): void {
      if (held.length > 0) throw new Error("it ends inside a frame");
    },
  };
}
