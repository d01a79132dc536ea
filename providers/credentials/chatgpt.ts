import { randomUUID } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../events/common/errors.ts";
import { readOptional } from "../catalogue/config-file.ts";
import { requestJson } from "../catalogue/json-request.ts";
import type { Env } from "./config-value.ts";
import type { OAuthFlow, OAuthTokens } from "./oauth-flow.ts";
import { authorize, challengeFor, randomToken } from "./redirect.ts";

const RESOURCE = "https://api.openai.com/v1";
const PLAN_SCOPE = "chatgpt.tokens.use.direct";
const SCOPE = `openid profile email offline_access resource.invoke ${PLAN_SCOPE}`;

interface Grant {
  access_token: string;
  refresh_token: string;
  expires_in?: number;
  id_token?: string;
  scope?: string;
}

export interface ChatGptOptions {
  env: Env;
  agentDir: string;
  /** What is saved now. If reprise saved it, its registration is used again. */
  previous?: { origins?: string[]; clientId?: string };
  issuer?: string;
  port?: number;
}

/** OpenAI's flow for open-source clients: the first sign-in registers reprise, under its own name, for this user. */
export function chatGptFlow({
  env,
  agentDir,
  previous,
  issuer = "https://auth.openai.com",
  port = 1455,
}: ChatGptOptions): OAuthFlow {
  const grant = (fields: Record<string, string>, signal: AbortSignal): Promise<Grant> =>
    requestJson(`${issuer}/api/accounts/oauth/token`, {
      env,
      signal,
      body: new URLSearchParams({ ...fields, resource: RESOURCE }),
    });

  return {
    name: "ChatGPT",
    async login(callbacks): Promise<OAuthTokens> {
      const [verifier, state, nonce] = [randomToken(), randomToken(), randomToken()];
      const registered = previous?.origins && previous.clientId;
      const client: Record<string, string> = registered
        ? { client_id: registered }
        : { client_id: "dynamic_agent_client", agent_name_hint: "reprise" };
      const asked = {
        ...client,
        ext_agent_host_id: hostId(agentDir),
        response_type: "code",
        scope: SCOPE,
        resource: RESOURCE,
      };
      const pageFor = (redirect_uri: string): string =>
        `${issuer}/api/accounts/authorize?${new URLSearchParams({ ...asked, redirect_uri, state, nonce, ...challengeFor(verifier) })}`;
      const { code, query, redirectUri } = await authorize({ port, path: "/auth/callback", state, pageFor }, callbacks);

      const clientId = registered || query.get("client_id");
      if (!clientId) throw new UserError("OpenAI did not register reprise: its answer has no client id.");
      const fields = {
        grant_type: "authorization_code",
        client_id: clientId,
        code,
        code_verifier: verifier,
        redirect_uri: redirectUri,
      };
      const granted = await grant(fields, callbacks.signal);
      const claims = claimsOf(granted.id_token);
      if (claims.nonce !== nonce || claims.iss !== issuer || ![claims.aud].flat().includes(clientId))
        throw new UserError("The identity token that came back is not for this sign-in.");
      if (granted.scope?.split(" ").includes(PLAN_SCOPE) === false)
        throw new UserError(
          "The account did not let reprise use its ChatGPT plan. Allow that when you sign in, or use an API key.",
        );
      return tokensOf(granted, clientId);
    },
    async refreshToken({ refresh, clientId }, signal): Promise<OAuthTokens> {
      const fields = { grant_type: "refresh_token", client_id: String(clientId), refresh_token: refresh };
      return tokensOf(await grant(fields, signal), String(clientId));
    },
    getApiKey: ({ access }) => access,
  };
}

function tokensOf({ access_token, refresh_token, expires_in = 3600 }: Grant, clientId: string): OAuthTokens {
  return { access: access_token, refresh: refresh_token, expires: Date.now() + expires_in * 1000, clientId };
}

/** The token came straight from the issuer over TLS, which OpenID Connect accepts in place of checking its signature. */
function claimsOf(idToken = ""): { nonce?: string; iss?: string; aud?: string | string[] } {
  try {
    return JSON.parse(Buffer.from(idToken.split(".")[1] ?? "", "base64url").toString()) ?? {};
  } catch {
    return {};
  }
}

/** A random name for this installation, which OpenAI wants to be the same at each sign-in. */
function hostId(agentDir: string): string {
  const path = join(agentDir, "host-id");
  const saved = Buffer.from(readOptional(path) ?? [])
    .toString()
    .trim();
  if (saved) return saved;
  const id = `urn:uuid:${randomUUID()}`;
  mkdirSync(agentDir, { recursive: true, mode: 0o700 });
  writeFileSync(path, `${id}\n`, { mode: 0o600 });
  return id;
}
