import { unescape as decodePercents } from "node:querystring";
import { setTimeout as sleep } from "node:timers/promises";
import {
  extractWWWAuthenticateParams,
  type JSONRPCMessage,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import type { ServerEntry } from "./config.ts";
import { keepSecret, type McpHost, resolveValues } from "./host.ts";
import { type Logins, usesOAuth } from "./logins.ts";
import { type Bearer, oauthBearer } from "./tokens.ts";
import { type Fetch, fetchWith } from "./web.ts";

type SendOptions = Parameters<StreamableHTTPClientTransport["send"]>[1];

const CONNECTION_CLOSED = -32000;
const PARTING_MS = 300;

function providerBearer(provider: string, { models }: McpHost): Bearer {
  const refusal = async (): Promise<Error> => new Error(`it needs a login to ${provider}. Run /login ${provider}`);
  return { token: () => models.keyOf(provider), renew: async () => undefined, refusal };
}

/** Adds the current token to each request, and tries once more with a renewed one. */
function authorized(plain: Fetch, bearer: Bearer): Fetch {
  return async (url, init) => {
    const send = (token?: string): Promise<Response> => {
      const headers = new Headers(init?.headers);
      if (token) headers.set("authorization", `Bearer ${token}`);
      return plain(url, { ...init, headers });
    };
    const token = await bearer.token();
    let response = await send(token);
    if (response.status === 401 && token) {
      await response.body?.cancel();
      const renewed = await bearer.renew(token);
      if (renewed) response = await send(renewed);
    }
    const { resourceMetadataUrl, scope, error } = extractWWWAuthenticateParams(response);
    const needsScope = response.status === 403 && error === "insufficient_scope";
    if (response.status !== 401 && !needsScope) return response;
    await response.body?.cancel();
    throw await bearer.refusal({ resourceMetadataUrl: resourceMetadataUrl?.href, scope, needsScope });
  };
}

class HttpTransport extends StreamableHTTPClientTransport {
  /** Fails a request whose stream has ended for good, which the SDK would leave to time out. */
  override send(message: JSONRPCMessage, options?: SendOptions): Promise<void> {
    if (!("method" in message && "id" in message) || options?.onRequestStreamEnd) return super.send(message, options);
    const error = { code: CONNECTION_CLOSED, message: "its reply broke off, or was larger than 32 MB" };
    const onRequestStreamEnd = (): void => this.onmessage?.({ jsonrpc: "2.0", id: message.id, error });
    return super.send(message, { ...options, onRequestStreamEnd });
  }

  override async close(): Promise<void> {
    await Promise.race([this.terminateSession().catch(() => {}), sleep(PARTING_MS, undefined, { ref: false })]);
    await super.close();
  }
}

export async function httpTransport(entry: ServerEntry, host: McpHost, logins: Logins): Promise<HttpTransport> {
  const { config } = entry;
  const headers = new Headers(await resolveValues(host, entry, "headers", config.headers));
  const url = new URL(config.url as string);
  if (url.username && !headers.has("authorization")) {
    const basic = Buffer.from(decodePercents(`${url.username}:${url.password}`)).toString("base64");
    keepSecret(host, basic);
    headers.set("authorization", `Basic ${basic}`);
  }
  Object.assign(url, { username: "", password: "" });
  const plain = fetchWith(host.env);
  const bearer = config.auth
    ? providerBearer(config.auth.provider, host)
    : usesOAuth(config) && oauthBearer(entry, host, logins);
  return new HttpTransport(url, { requestInit: { headers }, fetch: bearer ? authorized(plain, bearer) : plain });
}
