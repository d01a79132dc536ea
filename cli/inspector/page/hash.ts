import { sha256 } from "@noble/hashes/sha2";

/** Stands in for `hash` of `node:crypto` in the page, which the build sends here. The browser's own is asynchronous. */
export function hash(_algorithm: "sha256", text: string, _encoding: "base64url"): string {
  return btoa(String.fromCharCode(...sha256(text))).replace(/[+/=]/g, (sign) => ({ "+": "-", "/": "_" })[sign] ?? "");
}
