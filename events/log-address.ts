// How the model names what is in the log: `log:` lists it, `log:<entry>` is a message, and `log:<entry>/1/content` is
// one string in the arguments of a reply's second block.
import type { Stub } from "./entries.ts";

export const LOG_INDEX = "log:";

export function addressOf({ id, at = [] }: Omit<Stub, "text">): string {
  return LOG_INDEX + [id, ...at].map(encodeURIComponent).join("/");
}

export function isLogAddress(path: string): boolean {
  return /^log:([\w%-]+(\/\S+)?)?$/.test(path);
}

export function placeAt(address: string): Omit<Stub, "text"> {
  const [id = "", ...at] = address.slice(LOG_INDEX.length).split("/").map(decodeURIComponent);
  return { id, at: at.length ? at : undefined };
}

export function stubText(size: string, address: string): string {
  return `[Shelved: ${size}. To see it, read ${address}]`;
}

/** A model that has seen stubs among its own arguments may write one, in place of the text that it stands for. */
export function holdsStub(json: string): boolean {
  return /"\[Shelved: [^"]*\. To see it, read log:[^"]*\]"/.test(json);
}
