import type { ModelRequest } from "../../events/model.ts";

/** The headers that keep a session on the replica that has its cache. */
export function affinityHeaders(request: ModelRequest, names: readonly string[] = []): Record<string, string> {
  const key = cacheKey(request);
  return key ? Object.fromEntries(names.map((name) => [name, key])) : {};
}

/** The session's id in a form that fits a header and `prompt_cache_key`. */
const sessionKey = ({ sessionId }: ModelRequest): string => sessionId.replace(/[^\w.-]/g, "_").slice(0, 64);

export function cacheKey(request: ModelRequest): string | undefined {
  return (request.cacheRetention !== "none" && sessionKey(request)) || undefined;
}

/** OpenCode refuses a request that names no session, on every API and whether or not it is to be cached. */
export function sessionHeaders(request: ModelRequest): Record<string, string> | undefined {
  const { provider, baseUrl } = request.model;
  const isOpenCode = provider.startsWith("opencode") || baseUrl.includes("opencode.ai");
  return isOpenCode ? { "x-opencode-session": sessionKey(request) || "none" } : undefined;
}
