import { UserError } from "../../events/common/errors.ts";
import { type Catalogue, isDiscovered } from "../catalogue/catalogue.ts";
import { rootsOf } from "../catalogue/local-servers.ts";
import { declaredModelsOf, type Provider, settingOf } from "../catalogue/provider.ts";
import { addressOf, gatewayOf, originOf } from "./address.ts";
import type { Credential } from "./auth-file.ts";
import { checkedForHeader, type Env, isCommand } from "./config-value.ts";
import type { Keyring } from "./keyring.ts";
import type { OAuthCallbacks } from "./oauth-flow.ts";
import { checked, flowOf } from "./renewal.ts";
import { SIGN_INS, signInNameOf } from "./sources.ts";

export type LoginMethod = "oauth" | "api_key";

/** How a login talks to the user. Its texts may come from an extension or a service, so show them as plain text. */
export interface LoginUi {
  /** Shows the page where the user signs in, and opens it if it can. */
  showUrl(url: string, instructions?: string): void;
  notify(message: string): void;
  /** Undefined cancels the login. When `signal` aborts, the answer is no longer needed: take the question away. */
  ask(question: {
    message: string;
    placeholder?: string;
    isSecret?: boolean;
    signal: AbortSignal;
  }): Promise<string | undefined>;
  /** Resolves with an option's id. Undefined cancels the login. */
  choose(message: string, options: { id: string; label: string }[]): Promise<string | undefined>;
  /** Cancels the login. */
  signal?: AbortSignal;
}

export class LoginCancelled extends UserError {
  override readonly exitCode: number = 130;

  constructor() {
    super("The login was cancelled, and nothing was saved.");
  }
}

interface LoginContext {
  ui: LoginUi;
  method?: LoginMethod;
  keyring: Keyring;
  catalogue: Catalogue;
}

type Ask = (message: string, options?: { placeholder?: string; isSecret?: boolean }) => Promise<string>;

export async function login(provider: Provider, { ui, method, keyring, catalogue }: LoginContext): Promise<void> {
  const finished = new AbortController();
  const signal = ui.signal ? AbortSignal.any([ui.signal, finished.signal]) : finished.signal;
  if (signal.aborted) throw new LoginCancelled();
  const cancelled = new Promise<never>((_resolve, reject) =>
    signal.addEventListener("abort", () => reject(new LoginCancelled())),
  );
  const ask: Ask = async (message, options) =>
    answered(await Promise.race([cancelled, ui.ask({ message, ...options, signal })])).trim();

  const obtain = async (): Promise<Credential> => {
    const env = keyring.envOf(provider.id);
    if ((method ?? (await chooseMethod(provider, ui))) === "api_key") return askForKey(provider, env, ask);
    if (!signInNameOf(provider))
      throw new UserError(`${provider.name} has no sign-in that is open to reprise. Use an API key.`);
    return {
      ...checked(await flowOf(keyring.file, provider, env).login(callbacksFor(ui, ask, signal))),
      type: "oauth",
    };
  };
  const credential = await Promise.race([cancelled, obtain()]).finally(() => finished.abort());

  const env = { ...keyring.stored().get(provider.id)?.env, ...credential.env };
  const origins = await originsOf(provider, catalogue, { ...keyring.envOf(provider.id), ...env }, credential);
  await keyring.file.modify(provider.id, async () => ({
    ...credential,
    env: Object.keys(env).length > 0 ? env : undefined,
    ...(origins.length > 0 && { origins }),
  }));
}

/** Whether a typed key names a variable or a command. Any other is the key itself. */
export function isReference(typed: string): boolean {
  return isCommand(typed) || /^\$(\{\w+\}|[A-Z_][A-Z0-9_]*)$/.test(typed);
}

export function answered(answer: string | undefined): string {
  if (answer === undefined) throw new LoginCancelled();
  return answer;
}

async function chooseMethod(provider: Provider, ui: LoginUi): Promise<LoginMethod> {
  const label = signInNameOf(provider);
  if (!label) return "api_key";
  if (!provider.builtIn && !settingOf(provider, "apiKey")) return "oauth";
  const options = [
    { id: "oauth", label },
    { id: "api_key", label: "Use an API key" },
  ];
  return answered(await ui.choose(`Log in to ${provider.name}`, options)) as LoginMethod;
}

function callbacksFor(ui: LoginUi, ask: Ask, signal: AbortSignal): OAuthCallbacks {
  return {
    signal,
    onAuth: ({ url, instructions }) => ui.showUrl(url, instructions),
    onDeviceCode: ({ verificationUri, userCode }) => ui.showUrl(verificationUri, `Enter the code ${userCode}`),
    onProgress: (message) => ui.notify(message),
    onPrompt: ({ message, placeholder }) => ask(message, { placeholder }),
    onManualCodeInput: () => ask("If the browser is on another machine, paste the address that it ends on"),
    onSelect: ({ message, options }) => ui.choose(message, options),
  };
}

async function askForKey(provider: Provider, env: Env, ask: Ask): Promise<Credential> {
  const { local, needs = [] } = provider.builtIn ?? {};
  const own: Record<string, string> = {};
  if (local && !settingOf(provider, "baseUrl")) {
    const placeholder = env[local.urlVariable] || (local.urls[0] as string);
    own[local.urlVariable] = (await ask(`Address of ${provider.name}`, { placeholder })) || placeholder;
  }
  for (const names of settingOf(provider, "baseUrl") ? [] : needs) {
    const name = names.find((other) => env[other]) ?? (names[0] as string);
    own[name] = env[name] || (await ask(name));
  }
  const gateway = settingOf(provider, "baseUrl") ? undefined : gatewayOf(provider, env);
  const whom = gateway ? `the gateway in ${gateway.variable}` : provider.name;
  const typed = await ask(`API key for ${whom}${local ? ", if it needs one" : ""}`, { isSecret: true });
  if (!typed && !local) throw new UserError("No key was given, so nothing was saved.");
  const key = isReference(typed) ? typed : checkedForHeader(typed, "The key").replaceAll("$", "$$$$");
  return { type: "api_key", ...(key && { key }), env: own };
}

/** The hosts that the provider is reached at now, which are the ones that the user has just logged in to. */
async function originsOf(
  provider: Provider,
  catalogue: Catalogue,
  env: Env,
  credential: Credential,
): Promise<string[]> {
  if (isDiscovered(provider)) return rootsOf(provider, env).map(originOf);
  // A vendor's sign-in is never for the gateway that a variable happens to name.
  const issuedFor = credential.type === "oauth" && !provider.registered?.oauth && SIGN_INS.get(provider.id)?.origin;
  if (issuedFor && gatewayOf(provider, env) && !settingOf(provider, "baseUrl")) return [issuedFor];
  catalogue.forget(provider.id);
  const known = await catalogue.modelsOf(provider).catch(() => []);
  // The account may decide where a registered provider's models are served.
  const models =
    credential.type === "oauth" ? (provider.registered?.oauth?.modifyModels?.(known, credential) ?? known) : known;
  const written =
    models.length > 0
      ? []
      : [settingOf(provider, "baseUrl"), ...declaredModelsOf(provider).map(({ baseUrl }) => baseUrl)];
  return [
    ...new Set(
      [...models.map((model) => addressOf(model, env)), ...written].flatMap((url) => (url ? originOf(url) : [])),
    ),
  ];
}
