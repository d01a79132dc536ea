import { StringDecoder } from "node:string_decoder";
import { plainText } from "../../events/common/plain-text.ts";

/** An escape sequence, or a CRLF, whose end has not arrived. */
const UNFINISHED = /(?:\x1b(?:\[[0-?]{0,64}[ -/]{0,4}|[\]P_^X][^\x07\x1b\n]{0,2048}\x1b?|[()*+])?|\r)$/;

/** Without the terminal code that the next piece of output will finish. */
export function finishedPart(raw: string): string {
  return raw.replace(UNFINISHED, "");
}

/** For a reader who gets each piece once, and so each state of a line that is drawn over as a line of its own. */
export function outputText(raw: string): string {
  return plainText(raw.replace(/\r+\n?/g, "\n"));
}

/** Turns pieces of output into text, holding back a character or a code that the next piece will finish. */
export class OutputDecoder {
  readonly #decoder = new StringDecoder();
  #held = "";

  write(bytes: Buffer): string {
    const raw = this.#held + this.#decoder.write(bytes);
    const finished = finishedPart(raw);
    this.#held = raw.slice(finished.length);
    return outputText(finished);
  }
}
