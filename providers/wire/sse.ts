import { StringDecoder } from "node:string_decoder";
import { createParser } from "eventsource-parser";
import { parseJson } from "../../events/common/json-limits.ts";
import type { Framer, FrameSink } from "./translator.ts";

const MAX_EVENT_LENGTH = 64 * 1024 * 1024;
const MAX_STRAY_LENGTH = 16 * 1024;

/** Server-sent events whose data is JSON, or the one piece of JSON that some servers send in their place. */
export function sseFramer(sink: FrameSink): Framer {
  const decoder = new StringDecoder();
  // Gemini sends errors as bare JSON between frames, and gateways answer 200 with a page.
  let stray = "";
  let isStream: boolean | undefined;
  let whole = "";
  const parser = createParser({
    maxBufferSize: MAX_EVENT_LENGTH,
    onEvent({ event, data }): void {
      if (event === "ping") return;
      if (data.startsWith("{") || /^\s*[{]/.test(data)) sink.event(parseJson(data), event);
      else if (event === "error") sink.stray(data);
      else if (data.trim() === "[DONE]") sink.done();
    },
    onError(error): void {
      if (error.type === "max-buffer-size-exceeded") throw new Error("one event is larger than 64 MB");
      if (error.type !== "unknown-field") return;
      stray += `${error.line}\n`;
      if (stray.length > MAX_STRAY_LENGTH) sink.stray(stray.slice(0, MAX_STRAY_LENGTH));
    },
  });

  return {
    push(chunk): void {
      // A byte order mark counts as white space.
      const text = isStream === undefined ? decoder.write(chunk).trimStart() : decoder.write(chunk);
      if (text) isStream ??= !/^[{[]/.test(text);
      if (isStream !== false) return void parser.feed(text);
      whole += text;
      if (whole.length > MAX_EVENT_LENGTH) throw new Error("the reply is larger than 64 MB");
    },
    end(): void {
      if (whole && sink.whole(whole)) return;
      parser.feed(`${whole}\n\n`);
      if (stray.trim()) sink.stray(stray.slice(0, MAX_STRAY_LENGTH));
    },
  };
}
