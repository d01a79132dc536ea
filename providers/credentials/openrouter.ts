import { requestJson } from "../catalogue/json-request.ts";
import type { Env } from "./config-value.ts";
import type { OAuthFlow, OAuthTokens } from "./oauth-flow.ts";
import { authorize, challengeFor, randomToken } from "./redirect.ts";

/** OpenRouter trades the code for a lasting API key, so there is nothing to refresh. */
export function openRouterFlow({ env, site = "https://openrouter.ai" }: { env: Env; site?: string }): OAuthFlow {
  return {
    name: "OpenRouter",
    async login(callbacks): Promise<OAuthTokens> {
      const verifier = randomToken();
      const pageFor = (callback_url: string): string =>
        `${site}/auth?${new URLSearchParams({ callback_url, ...challengeFor(verifier) })}`;
      // The flow has no `state`. A path that cannot be guessed does its job.
      const { code } = await authorize({ port: 0, path: `/callback/${randomToken()}`, pageFor }, callbacks);
      const body = { code, code_verifier: verifier, code_challenge_method: "S256" };
      const { key } = await requestJson<{ key: string }>(`${site}/api/v1/auth/keys`, {
        env,
        body,
        signal: callbacks.signal,
      });
      return { access: key, refresh: "", expires: Number.MAX_SAFE_INTEGER };
    },
    refreshToken: async (tokens) => ({ ...tokens, expires: Number.MAX_SAFE_INTEGER }),
    getApiKey: ({ access }) => access,
  };
}
