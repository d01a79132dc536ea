import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { UserError } from "../../events/common/errors.ts";
import { plainText } from "../../events/common/plain-text.ts";
import type { OAuthCallbacks } from "./oauth-flow.ts";

export function randomToken(): string {
  return randomBytes(32).toString("base64url");
}

/** The fields of a PKCE challenge. */
export function challengeFor(verifier: string): Record<string, string> {
  return { code_challenge: createHash("sha256").update(verifier).digest("base64url"), code_challenge_method: "S256" };
}

export interface Authorization {
  /** 0 for any. */
  port: number;
  path: string;
  state?: string;
  host?: "127.0.0.1" | "::1";
  pageFor(redirectUri: string): string | Promise<string>;
}

/** Sends the user to a sign-in page, and waits for the browser to come back or for its last address to be pasted. */
export async function authorize(
  { port, path, state, host = "127.0.0.1", pageFor }: Authorization,
  callbacks: OAuthCallbacks,
): Promise<{ code: string; query: URLSearchParams; redirectUri: string }> {
  const isOurs = (url: URL): boolean =>
    url.pathname === path &&
    (url.searchParams.has("code") || url.searchParams.has("error")) &&
    (state === undefined || url.searchParams.get("state") === state);

  const server = createServer();
  const redirected = new Promise<URL>((resolve) => {
    server.on("request", (request, response) => {
      const address = `http://127.0.0.1${request.url}`;
      const url = URL.canParse(address) ? new URL(address) : undefined;
      const isAnswer = url !== undefined && isOurs(url);
      response.writeHead(isAnswer ? 200 : 404, { "content-type": "text/plain; charset=utf-8", connection: "close" });
      response.end(
        isAnswer
          ? "You can close this page and go back to reprise.\n"
          : "This is not the sign-in that reprise is waiting for.\n",
        () => isAnswer && resolve(url),
      );
    });
  });
  const pasted = async (): Promise<URL> => {
    for (;;) {
      const text = (await callbacks.onManualCodeInput()).trim();
      if (URL.canParse(text) && isOurs(new URL(text))) return new URL(text);
      callbacks.onProgress("That is not the address of this sign-in. Copy all of it from the browser's address bar.");
    }
  };

  try {
    await once(server.listen(port, host), "listening").catch((error) => {
      if (port === 0) throw error;
      callbacks.onProgress(`Port ${port} is in use, so you will have to paste the address that the browser ends on.`);
    });
    const redirectUri = `http://${host === "::1" ? "[::1]" : host}:${port || (server.address() as AddressInfo).port}${path}`;
    callbacks.onAuth({ url: await pageFor(redirectUri) });
    const { searchParams: query } = await Promise.race([redirected, pasted()]);
    const code = query.get("code");
    if (!code)
      throw new UserError(
        `The sign-in was refused: ${plainText(query.get("error_description") ?? query.get("error") ?? "")}`,
      );
    return { code, query, redirectUri };
  } finally {
    server.close();
    server.closeAllConnections();
  }
}
