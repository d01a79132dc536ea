import { sha256 } from "@noble/hashes/sha2";

const encoder = new TextEncoder();
/** Allocating the bytes of a short text costs more than hashing them. */
const scratch = new Uint8Array(1 << 16);

function bytesOf(text: string): Uint8Array {
  const { read, written } = encoder.encodeInto(text, scratch);
  return read === text.length ? scratch.subarray(0, written) : encoder.encode(text);
}

/** Stands in for `hash` of `node:crypto` in the page, which the build sends here. The browser's own is asynchronous. */
export function hash(_algorithm: "sha256", text: string, _encoding: "base64url"): string {
  return btoa(String.fromCharCode(...sha256(bytesOf(text)))).replace(
    /[+/=]/g,
    (sign) => ({ "+": "-", "/": "_" })[sign] ?? "",
  );
}
