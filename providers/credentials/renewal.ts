import { dirname } from "node:path";
import { messageOf, UserError } from "../../events/common/errors.ts";
import type { Provider } from "../catalogue/provider.ts";
import { originOf } from "./address.ts";
import type { AuthFile, OAuthCredential } from "./auth-file.ts";
import { chatGptFlow } from "./chatgpt.ts";
import type { Env } from "./config-value.ts";
import type { OAuthFlow, OAuthTokens } from "./oauth-flow.ts";
import { openRouterFlow } from "./openrouter.ts";

const MARGIN_MS = 60_000;
const REFRESH_TIMEOUT_MS = 30_000;

export interface TokenNeed {
  env: Env;
  /** Where the token is about to be sent. */
  address: string;
  minLifetimeMs?: number;
}

/** For a provider that has a sign-in. */
export function flowOf(file: AuthFile, provider: Provider, env: Env): OAuthFlow {
  if (provider.registered?.oauth) return provider.registered.oauth;
  if (provider.id === "openrouter") return openRouterFlow({ env });
  return chatGptFlow({ env, agentDir: dirname(file.path), previous: file.current().get(provider.id) });
}

/** A token that is still valid. A refresh token works once, so one process spends it and the others read the result. */
export async function accessToken(file: AuthFile, provider: Provider, need: TokenNeed): Promise<string> {
  const { env, minLifetimeMs = MARGIN_MS } = need;
  const origin = originOf(need.address);
  const flow = flowOf(file, provider, env);
  const seen = file.current().get(provider.id) as OAuthCredential;
  if (seen.expires - Date.now() > minLifetimeMs) return flow.getApiKey(seen);
  try {
    const renewed = await file.modify(provider.id, async (current) => {
      const isRenewed = current?.type === "oauth" && current.expires !== seen.expires && current.expires > Date.now();
      if (current?.type !== "oauth" || isRenewed) return current;
      // No caller's signal reaches this: to stop half-way would spend the token and lose its successor.
      const tokens = await flow.refreshToken(current, AbortSignal.timeout(REFRESH_TIMEOUT_MS));
      return { ...current, ...checked(tokens, current.refresh), type: "oauth", origins: current.origins ?? [origin] };
    });
    if (renewed?.type !== "oauth" || renewed.origins?.includes(origin) === false)
      throw new Error("it was removed or replaced");
    if (renewed.expires - Date.now() < (need.minLifetimeMs ?? -Infinity))
      throw new Error("a new token does not last as long as asked");
    return flow.getApiKey(renewed);
  } catch (error) {
    if (need.minLifetimeMs === undefined && seen.expires > Date.now()) return flow.getApiKey(seen);
    throw new UserError(
      `Cannot renew the sign-in for ${provider.name}: ${messageOf(error)}\nTry again, or run: reprise auth login ${provider.id}`,
    );
  }
}

/** A flow may be an extension's, and what it returns must not break `auth.json`. */
export function checked(tokens: OAuthTokens, lastRefreshToken = ""): OAuthTokens {
  if (typeof tokens?.access !== "string" || !tokens.access) throw new UserError("The service gave no access token.");
  const expires = Number.isFinite(tokens.expires) ? tokens.expires : Number.MAX_SAFE_INTEGER;
  return { ...tokens, expires, refresh: tokens.refresh || lastRefreshToken };
}
