import {
  auth,
  computeScopeUnion,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
} from "@modelcontextprotocol/client";
import { messageOf, UserError } from "../../events/common/errors.ts";
import { LoginCancelled, type LoginUi } from "../../providers/credentials/login.ts";
import type { OAuthCallbacks } from "../../providers/credentials/oauth-flow.ts";
import { authorize, randomToken } from "../../providers/credentials/redirect.ts";
import type { ServerEntry } from "./config.ts";
import type { McpHost } from "./host.ts";
import type { Challenge, Login, Logins } from "./logins.ts";
import { configuredClient, oauthFetch, withTokens } from "./tokens.ts";
import type { Fetch } from "./web.ts";

export interface SignIn {
  entry: ServerEntry;
  host: McpHost;
  logins: Logins;
  challenge?: Challenge;
  ui: Omit<LoginUi, "choose">;
  timeoutSeconds?: number;
}

type OAuthSettings = NonNullable<ServerEntry["config"]["oauth"]>;

const USUAL_CALLBACK = "http://127.0.0.1/callback";

/** The user has vouched for this document, so its issuer is taken as it stands. */
async function discoveryAt(url: string, fetchFn: Fetch): Promise<OAuthDiscoveryState> {
  const response = await fetchFn(url, { headers: { accept: "application/json" } });
  const metadata = response.ok ? await response.json().catch(() => undefined) : undefined;
  if (!metadata?.issuer || !metadata.authorization_endpoint || !metadata.token_endpoint)
    throw new Error(`${url} is not the metadata of an authorization server (HTTP ${response.status})`);
  return { authorizationServerUrl: metadata.issuer, authorizationServerMetadata: metadata };
}

/** Keeps all that the SDK learns in memory, so that a sign-in that fails leaves the last one as it was. */
class Draft implements OAuthClientProvider {
  readonly redirectUrl: string;
  readonly clientMetadata: OAuthClientProvider["clientMetadata"];
  readonly clientMetadataUrl?: string;
  readonly sdkLogger = {};
  login: Login;
  page?: URL;
  readonly #state: string;
  readonly #needsDocument: boolean;
  #verifier = "";

  constructor(login: Login, settings: OAuthSettings, redirectUrl: string, state: string) {
    const { clientName = "reprise", clientRegistration, clientMetadataUrl } = settings;
    this.login = login;
    this.redirectUrl = redirectUrl;
    this.#state = state;
    this.#needsDocument = clientRegistration === "cimd";
    this.clientMetadataUrl = clientRegistration === "dcr" ? undefined : clientMetadataUrl;
    this.clientMetadata = {
      client_name: clientName,
      redirect_uris: [redirectUrl],
      response_types: ["code"],
      grant_types: ["authorization_code", "refresh_token"],
      token_endpoint_auth_method: "none",
    };
  }

  clientInformation(): Login["clientInformation"] {
    const metadata = this.login.discovery?.authorizationServerMetadata;
    if (this.#needsDocument && !metadata?.client_id_metadata_document_supported)
      throw new Error("its authorization server takes no Client ID Metadata Document");
    // The SDK cannot know that a client may be given in mcp.json.
    const takesDocument = this.clientMetadataUrl && metadata?.client_id_metadata_document_supported;
    if (!this.login.clientInformation && metadata && !metadata.registration_endpoint && !takesDocument)
      throw new Error('its authorization server registers no clients. Give "oauth" a clientId or a clientMetadataUrl');
    return this.login.clientInformation;
  }

  state = (): string => this.#state;
  tokens = (): undefined => undefined;
  codeVerifier = (): string => this.#verifier;
  discoveryState = (): Login["discovery"] => this.login.discovery;

  saveClientInformation(clientInformation: NonNullable<Login["clientInformation"]>): void {
    this.login.clientInformation = clientInformation;
  }

  saveDiscoveryState(discovery: OAuthDiscoveryState): void {
    this.login.discovery = discovery;
  }

  saveCodeVerifier(verifier: string): void {
    this.#verifier = verifier;
  }

  saveTokens(tokens: Login["tokens"]): void {
    this.login = withTokens(this.login, tokens);
  }

  redirectToAuthorization(page: URL): void {
    this.page = page;
  }
}

function callbacksOf(ui: SignIn["ui"], signal: AbortSignal): OAuthCallbacks {
  const stopped = new Promise<never>((_resolve, reject) =>
    signal.addEventListener("abort", () => reject(signal.reason)),
  );
  stopped.catch(() => {});
  const ask = async (): Promise<string> => {
    signal.throwIfAborted();
    const message = "If the browser is on another machine, paste the address that it ends on";
    const answer = await Promise.race([stopped, ui.ask({ message, signal })]);
    if (answer === undefined) throw new LoginCancelled();
    return answer;
  };
  const callbacks: Pick<OAuthCallbacks, "onAuth" | "onProgress" | "onManualCodeInput"> = {
    onAuth: ({ url }) => ui.showUrl(url),
    onProgress: (message) => ui.notify(message),
    onManualCodeInput: ask,
  };
  return callbacks as OAuthCallbacks;
}

async function obtain({ entry, host, logins, challenge, ui }: SignIn, signal: AbortSignal): Promise<Login> {
  const { url: serverUrl = "", oauth: settings = {} } = entry.config;
  const { callbackUrl = USUAL_CALLBACK, callbackPort = 0, authServerMetadataUrl } = settings;
  const earlier = logins.of(entry);
  const fetchFn = oauthFetch(host, signal);
  const metadataUrl = challenge?.resourceMetadataUrl ?? earlier?.discovery?.resourceMetadataUrl;
  const options = {
    serverUrl,
    fetchFn,
    scope: computeScopeUnion(settings.scope, earlier?.scope, challenge?.scope),
    resourceMetadataUrl: metadataUrl ? new URL(metadataUrl) : undefined,
  };
  const configured = await configuredClient(entry, host);
  const discovery = authServerMetadataUrl ? await discoveryAt(authServerMetadataUrl, fetchFn) : undefined;
  const callback = new URL(callbackUrl);
  const state = randomToken();
  let draft!: Draft;

  const pageFor = async (listening: string): Promise<string> => {
    const redirectUrl = callback.port
      ? callbackUrl
      : callbackUrl.replace(/^http:\/\/[^/?]+/i, `$&:${/:(\d+)\//.exec(listening)?.[1]}`);
    const registered = earlier?.clientInformation;
    const stillFits = registered && "redirect_uris" in registered && registered.redirect_uris.includes(redirectUrl);
    const clientInformation = configured ?? (stillFits ? registered : undefined);
    draft = new Draft({ serverUrl, clientInformation, discovery }, settings, redirectUrl, state);
    await auth(draft, options);
    if (!draft.page || !/^https?:$/.test(draft.page.protocol)) throw new Error("its sign-in page is no web address");
    return draft.page.href;
  };
  const port = Number(callback.port) || callbackPort;
  const listenOn = callback.hostname === "[::1]" ? "::1" : "127.0.0.1";
  const { code, query } = await authorize(
    { port, host: listenOn, path: callback.pathname, state, pageFor },
    callbacksOf(ui, signal),
  );
  await auth(draft, { ...options, authorizationCode: code, iss: query.get("iss") ?? undefined });
  const scope = draft.page?.searchParams.get("scope") ?? undefined;
  // A secret that mcp.json takes from a variable or a command is not copied to another file.
  return { ...draft.login, scope, ...(configured && { clientInformation: undefined }) };
}

/** Signs in through the browser, with PKCE, and saves the tokens. */
export async function signIn(request: SignIn): Promise<void> {
  const { entry, logins, ui, timeoutSeconds = 300 } = request;
  const over = new AbortController();
  const timer = setTimeout(
    () => over.abort(new Error(`it took over ${timeoutSeconds} seconds`)),
    timeoutSeconds * 1000,
  );
  const cancel = (): void => over.abort(new LoginCancelled());
  ui.signal?.addEventListener("abort", cancel);
  try {
    const login = await obtain(request, over.signal);
    await logins.change(entry, async () => login);
  } catch (error) {
    const cause = over.signal.aborted ? over.signal.reason : error;
    throw cause instanceof UserError
      ? cause
      : new UserError(`The sign-in to ${entry.name} failed: ${messageOf(cause)}`);
  } finally {
    clearTimeout(timer);
    ui.signal?.removeEventListener("abort", cancel);
    cancel();
  }
}
