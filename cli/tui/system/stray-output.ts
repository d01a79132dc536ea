import { format } from "node:util";

/**
 * Sends what extensions and libraries print to `show`, since on the screen it would tear the frame. Returns the way
 * to stop. Writes straight to stdout pass: they are how extensions ring the bell or raise a notification.
 */
export function divertOutput(show: (text: string) => void): () => void {
  const { log, info, debug, warn, error } = console;
  const { write } = process.stderr;
  const print = (...values: unknown[]): void => show(format(...values));
  Object.assign(console, { log: print, info: print, debug: print, warn: print, error: print });
  process.stderr.write = (chunk: string | Uint8Array, ...rest: unknown[]): boolean => {
    const text = Buffer.from(chunk).toString().trimEnd();
    if (text) show(text);
    const done = rest.at(-1);
    if (typeof done === "function") process.nextTick(done);
    return true;
  };
  return () => {
    Object.assign(console, { log, info, debug, warn, error });
    process.stderr.write = write;
  };
}
