import { StringDecoder } from "node:string_decoder";
import { plainText } from "../../events/common/plain-text.ts";

/** An escape sequence, or a CRLF, whose end has not arrived. */
const UNFINISHED = /(?:\x1b(?:\[[0-?]{0,64}[ -/]{0,4}|[\]P_^X][^\x07\x1b\n]{0,2048}\x1b?|[()*+])?|\r)$/;

/** What a command printed, without terminal codes. A line that was drawn over becomes a line of its own. */
export function outputText(raw: string): string {
  return plainText(raw.replace(/\r+\n?/g, "\n"));
}

/** Turns pieces of output into text, holding back a character or a code that the next piece will finish. */
export class OutputDecoder {
  readonly #decoder = new StringDecoder();
  #held = "";

  write(bytes: Buffer): string {
    const raw = this.#held + this.#decoder.write(bytes);
    this.#held = UNFINISHED.exec(raw)?.[0] ?? "";
    return outputText(raw.slice(0, raw.length - this.#held.length));
  }
}
