import {
  computeScopeUnion,
  type OAuthClientInformationMixed,
  OAuthError,
  type OAuthTokens,
  refreshAuthorization,
} from "@modelcontextprotocol/client";
import { messageOf } from "../../events/common/errors.ts";
import type { ServerEntry } from "./config.ts";
import { type McpHost, resolveValues } from "./host.ts";
import { type Challenge, type Login, type Logins, SignInNeeded } from "./logins.ts";
import { type Fetch, fetchWith } from "./web.ts";

export interface Bearer {
  token(): Promise<string | undefined>;
  /** Another token in place of one that was turned away, if there is one to be had. */
  renew(rejected: string): Promise<string | undefined>;
  /** The error for a request that no token got through. */
  refusal(challenge: Challenge): Promise<Error>;
}

const REQUEST_MS = 15_000;
const EXPIRY_MARGIN_MS = 30_000;
const REVOKED = /^(invalid_(grant|client|request|scope|token)|unauthorized_client|access_denied)$/;

/** For the requests to an authorization server, which never get the headers that are meant for the MCP server. */
export function oauthFetch({ env }: McpHost, signal?: AbortSignal): Fetch {
  const plain = fetchWith(env);
  return (url, init) =>
    plain(url, { ...init, signal: AbortSignal.any([AbortSignal.timeout(REQUEST_MS), ...(signal ? [signal] : [])]) });
}

export async function configuredClient(
  entry: ServerEntry,
  host: McpHost,
): Promise<OAuthClientInformationMixed | undefined> {
  const { clientId, clientSecret } = entry.config.oauth ?? {};
  if (!clientId) return undefined;
  const resolved = await resolveValues(host, entry, "oauth", clientSecret ? { clientSecret } : {});
  return { client_id: clientId, client_secret: resolved.clientSecret };
}

export function withTokens(login: Login, tokens: OAuthTokens | undefined): Login {
  return { ...login, tokens, tokensExpireAt: tokens?.expires_in ? Date.now() + tokens.expires_in * 1000 : undefined };
}

async function refreshed(login: Login, entry: ServerEntry, host: McpHost): Promise<Login> {
  const { discovery, tokens } = login;
  const clientInformation = (await configuredClient(entry, host)) ?? login.clientInformation;
  if (!discovery || !clientInformation || !tokens?.refresh_token) return login;
  try {
    const renewed = await refreshAuthorization(discovery.authorizationServerUrl, {
      metadata: discovery.authorizationServerMetadata,
      resource: discovery.resourceMetadata?.resource,
      refreshToken: tokens.refresh_token,
      clientInformation,
      fetchFn: oauthFetch(host),
    });
    return withTokens(login, renewed);
  } catch (error) {
    if (error instanceof OAuthError && REVOKED.test(error.code)) return withTokens(login, undefined);
    throw new Error(`its sign-in could not be renewed: ${messageOf(error)}`);
  }
}

function isExpiring({ tokens, tokensExpireAt = Infinity }: Login): boolean {
  return Date.now() > tokensExpireAt - Math.min(EXPIRY_MARGIN_MS, (tokens?.expires_in ?? 0) * 100);
}

export function oauthBearer(entry: ServerEntry, host: McpHost, logins: Logins): Bearer {
  const renewals = new Map<string, Promise<string | undefined>>();
  /** Whoever gets the lock second finds the first one's token, as a refresh token may be good only once. */
  const renewLocked = async (stale: string): Promise<string | undefined> => {
    const login = await logins.change(entry, async (current) =>
      current?.tokens?.access_token === stale ? refreshed(current, entry, host) : current,
    );
    return login?.tokens?.access_token;
  };
  const renew = (stale: string): Promise<string | undefined> => {
    const renewal = renewals.get(stale) ?? renewLocked(stale).finally(() => renewals.delete(stale));
    renewals.set(stale, renewal);
    return renewal;
  };
  return {
    renew,
    async token(): Promise<string | undefined> {
      const login = logins.of(entry);
      const token = login?.tokens?.access_token;
      return token && login.tokens?.refresh_token && isExpiring(login) ? renew(token) : token;
    },
    async refusal(challenge): Promise<Error> {
      if (challenge.needsScope)
        await logins.change(
          entry,
          async (login) => login && { ...login, scope: computeScopeUnion(login.scope, challenge.scope) },
        );
      return new SignInNeeded(challenge);
    },
  };
}
