import { createHash, randomUUID } from "node:crypto";
import { answerPlainly, bodyOf, sendJson } from "./plain-http.ts";
import { listen } from "./support.ts";

/** An MCP server behind an authorization server of its own. A refresh token is good once. */
export async function startOAuthServer(metadata = {}) {
  const codes = new Map<string, Record<string, string>>();
  const state = {
    /** Scopes, by token. */
    access: new Map<string, string>(),
    refresh: new Map<string, string>(),
    registrations: [] as any[],
    pages: [] as Record<string, string>[],
    grants: [] as Record<string, string>[],
    scopeForCalls: "read",
    lifetimeSeconds: 3600,
    isDown: false,
    /** Laid over the query that the browser is sent back with. */
    tampering: {} as Record<string, string | undefined>,
  };

  function grant(form: Record<string, string>) {
    const asked = codes.get(form.code);
    const proof = createHash("sha256")
      .update(form.code_verifier ?? "")
      .digest("base64url");
    const isProven = asked?.code_challenge === proof && asked.redirect_uri === form.redirect_uri;
    const scope = isProven ? asked.scope : state.refresh.get(form.refresh_token);
    codes.delete(form.code);
    state.refresh.delete(form.refresh_token);
    if (!scope || form.resource !== url) return undefined;
    const [access_token, refresh_token] = [randomUUID(), randomUUID()];
    state.access.set(access_token, scope);
    state.refresh.set(refresh_token, scope);
    return { access_token, refresh_token, token_type: "Bearer", expires_in: state.lifetimeSeconds };
  }

  const issuer = await listen(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url!, issuer);
    const body = await bodyOf(request);
    if (pathname === "/register")
      return sendJson(response, { ...body, client_id: `client-${state.registrations.push(body)}` }, 201);
    if (pathname === "/token") {
      if (state.isDown) return response.writeHead(503).end();
      state.grants.push({ ...body, authorization: request.headers.authorization, stray: request.headers["x-team"] });
      const tokens = grant(body);
      return sendJson(response, tokens ?? { error: "invalid_grant" }, tokens ? 200 : 400);
    }
    if (pathname === "/authorize") {
      const [asked, code] = [Object.fromEntries(searchParams), randomUUID()];
      state.pages.push(asked);
      codes.set(code, asked);
      const query = Object.entries({ code, state: asked.state, iss: issuer, ...state.tampering }).filter(
        ([, value]) => value,
      );
      return response.writeHead(302, { location: `${asked.redirect_uri}?${new URLSearchParams(query)}` }).end();
    }
    return sendJson(response, {
      issuer,
      authorization_endpoint: `${issuer}/authorize`,
      token_endpoint: `${issuer}/token`,
      registration_endpoint: `${issuer}/register`,
      response_types_supported: ["code"],
      code_challenge_methods_supported: ["S256"],
      authorization_response_iss_parameter_supported: true,
      ...metadata,
    });
  });

  const origin = await listen(async (request, response) => {
    if (request.url === "/about")
      return sendJson(response, { resource: url, authorization_servers: [issuer], scopes_supported: ["read"] });
    const message = await bodyOf(request);
    const scope = state.access.get(request.headers.authorization?.slice("Bearer ".length) ?? "");
    const refuse = (status: number, more = "") =>
      response.writeHead(status, { "www-authenticate": `Bearer resource_metadata="${origin}/about"${more}` }).end();
    if (!scope) return refuse(401);
    if (message?.method === "tools/call" && !scope.includes(state.scopeForCalls))
      return refuse(403, `, error="insufficient_scope", scope="${state.scopeForCalls}"`);
    return answerPlainly(message, response);
  });
  const url = `${origin}/mcp`;
  return Object.assign(state, { url, issuer });
}
