import type { ModelRequest } from "../../events/model.ts";

/** The headers that keep a session on the replica that has its cache. */
export function affinityHeaders(request: ModelRequest, names: readonly string[] = []): Record<string, string> {
  const key = cacheKey(request);
  return key ? Object.fromEntries(names.map((name) => [name, key])) : {};
}

/** The session's id in a form that fits a header and `prompt_cache_key`, unless nothing is to be cached. */
export function cacheKey({ cacheRetention, sessionId }: ModelRequest): string | undefined {
  return (cacheRetention !== "none" && sessionId.replace(/[^\w.-]/g, "_").slice(0, 64)) || undefined;
}
