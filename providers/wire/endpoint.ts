import type { ModelSpec } from "../../events/model.ts";
import type { Access } from "../contract.ts";
import { httpUrl } from "../http/transport.ts";

/** The provider's address with `path` added, and its query kept. */
export function endpoint(baseUrl: string, path: string): URL {
  const url = httpUrl(baseUrl);
  url.pathname = url.pathname.replace(/\/+$/, "") + path;
  return url;
}

export function baseUrlOf(model: ModelSpec, access: Access): string {
  return access.baseUrl ?? model.baseUrl;
}

/** The key in the API's own header, unless it is a bearer token. A key that was pasted often ends in a line break. */
export function keyHeader({ apiKey, keyKind }: Access, name?: string): Record<string, string> {
  const key = apiKey?.trim();
  if (!key) return {};
  return name && !keyKind ? { [name]: key } : { authorization: `Bearer ${key}` };
}
