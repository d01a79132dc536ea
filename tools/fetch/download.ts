import { BlockList, isIP } from "node:net";
import { formatSize } from "../truncate.ts";
import type { FetchOperations } from "./tool.ts";

const MAX_BODY_BYTES = 10 * 1024 * 1024;
const MAX_REDIRECTS = 10;
const HEADERS = { accept: "text/markdown, text/html;q=0.9, */*;q=0.8", "user-agent": "reprise" };
// biome-ignore format: one list
const PRIVATE_NETWORKS = [
  ["0.0.0.0", 8], ["10.0.0.0", 8], ["100.64.0.0", 10], ["127.0.0.0", 8], ["169.254.0.0", 16], ["172.16.0.0", 12],
  ["192.168.0.0", 16], ["::", 127], ["fc00::", 7], ["fe80::", 10],
] as const;

export type Download = { url: URL; response: Response; body: Buffer } | { movedTo: URL };

export function addressOf(text: string, base?: URL): URL {
  const url = URL.parse(text, base?.href);
  if (!url || !/^https?:$/.test(url.protocol)) throw new Error(`${text} is not an http or https URL`);
  if (url.username || url.password) throw new Error("a URL may not hold a name or a password");
  url.hash = "";
  return url;
}

function isPrivate({ hostname }: URL): boolean {
  const host = hostname.replace(/^\[|[\].]$/g, "");
  const familyOf = (address: string): "ipv4" | "ipv6" => (isIP(address) === 6 ? "ipv6" : "ipv4");
  if (!isIP(host)) return /^[^.]+$|\.(localhost|local|internal)$/.test(host);
  const networks = new BlockList();
  for (const [network, bits] of PRIVATE_NETWORKS) networks.addSubnet(network, bits, familyOf(network));
  return networks.check(host, familyOf(host));
}

async function bodyOf({ body }: Response): Promise<Buffer> {
  const pieces: Uint8Array[] = [];
  let length = 0;
  for await (const piece of body ?? []) {
    length += piece.length;
    if (length > MAX_BODY_BYTES) throw new Error(`it is larger than ${formatSize(MAX_BODY_BYTES)}`);
    pieces.push(piece);
  }
  return Buffer.concat(pieces);
}

/** Follows redirects within one origin. One that leaves it is for the caller, since the rules must judge it. */
export async function download(first: URL, operations: FetchOperations, signal: AbortSignal): Promise<Download> {
  let url = first;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const response = await operations.fetch(url, { headers: HEADERS, redirect: "manual", signal });
    const location = response.status >= 300 && response.status < 400 && response.headers.get("location");
    if (!location) return { url, response, body: await bodyOf(response) };
    await response.body?.cancel();
    url = addressOf(location, url);
    if (isPrivate(url) && !isPrivate(first)) throw new Error(`it redirects to ${url.origin}, a private address`);
    if (url.origin !== first.origin) return { movedTo: url };
  }
  throw new Error(`it redirects more than ${MAX_REDIRECTS} times`);
}
