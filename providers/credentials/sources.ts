import { isLoopback } from "../../events/common/network.ts";
import { declaredModelsOf, type Provider, settingOf } from "../catalogue/provider.ts";
import { gatewayOf } from "./address.ts";
import type { Credential } from "./auth-file.ts";
import { type Env, isResolvable } from "./config-value.ts";

/** Where a provider's credential comes from. `label` says so in words. */
export type Source = { label: string } & (
  | { kind: "runtime" | "environment"; key: string; isBearer?: boolean }
  /** `value` may hold variables or a command. */
  | { kind: "stored" | "configured"; value: string }
  | { kind: "oauth" }
  /** The request carries no key of ours: a cloud's own credentials, a header, or a server that asks for none. */
  | { kind: "keyless" }
);

/** The providers that reprise itself can sign in to, with the host that their tokens are issued for. */
export const SIGN_INS: ReadonlyMap<string, { name: string; origin: string }> = new Map([
  ["openai", { name: "Continue with ChatGPT", origin: "https://api.openai.com" }],
  ["openrouter", { name: "Sign in with OpenRouter", origin: "https://openrouter.ai" }],
]);

export function signInNameOf({ id, registered }: Provider): string | undefined {
  return registered?.oauth?.name ?? SIGN_INS.get(id)?.name;
}

/** Whether a sign-in was issued to another program. To use it would be to pose as that program, and to spend its token. */
export function isBorrowed(provider: Provider, stored: Credential | undefined): boolean {
  if (stored?.type !== "oauth" || provider.registered?.oauth) return false;
  return provider.id === "openai" ? stored.origins === undefined : !SIGN_INS.has(provider.id);
}

/** The first source that has a credential, in order of precedence. */
export function sourceOf(provider: Provider, env: Env, runtimeKey?: string, stored?: Credential): Source | undefined {
  if (runtimeKey) return { kind: "runtime", label: "--api-key", key: runtimeKey };
  if (stored?.type === "oauth" && !isBorrowed(provider, stored)) return { kind: "oauth", label: "sign-in" };
  if (stored?.type === "api_key" && stored.key?.trim())
    return { kind: "stored", label: "auth.json", value: stored.key };
  const value = settingOf(provider, "apiKey")?.trim();
  const label = provider.registered?.apiKey ? "extension" : "models.json";
  // A key that was named for this provider is not replaced by one that may be meant for another host.
  if (value) return isResolvable(value, env) ? { kind: "configured", label, value } : undefined;
  return fromEnvironment(provider, env) ?? keyless(provider, env, stored);
}

/** The variables that may hold the provider's key, in order of precedence. */
function keyVariablesOf(provider: Provider, env: Env): string[] {
  const usual = provider.builtIn?.keyVariable ? [provider.builtIn.keyVariable] : [];
  if (provider.id !== "anthropic") return usual;
  // Where both are set, the token is the gateway's and the key is Anthropic's.
  return gatewayOf(provider, env) ? ["ANTHROPIC_AUTH_TOKEN", ...usual] : [...usual, "ANTHROPIC_AUTH_TOKEN"];
}

export function fromEnvironment(provider: Provider, env: Env): Source | undefined {
  const { builtIn } = provider;
  const label = keyVariablesOf(provider, env).find((name) => env[name]?.trim());
  if (!label) return undefined;
  return { kind: "environment", label, key: (env[label] as string).trim(), isBearer: label !== builtIn?.keyVariable };
}

function keyless(provider: Provider, env: Env, stored?: Credential): Source | undefined {
  const label = cloudCredentials(provider.id, env) ?? (needsNoKey(provider, env, stored) ? "no key needed" : undefined);
  return label ? { kind: "keyless", label } : undefined;
}

function cloudCredentials(provider: string, env: Env): string | undefined {
  if (provider === "google-vertex")
    return (env.GOOGLE_CLOUD_PROJECT || env.GCLOUD_PROJECT) && env.GOOGLE_CLOUD_LOCATION
      ? "Google default credentials"
      : undefined;
  if (provider !== "amazon-bedrock") return undefined;
  const chain = [
    "PROFILE",
    "SECRET_ACCESS_KEY",
    "WEB_IDENTITY_TOKEN_FILE",
    "CONTAINER_CREDENTIALS_RELATIVE_URI",
    "CONTAINER_CREDENTIALS_FULL_URI",
  ];
  return chain.some((name) => env[`AWS_${name}`]) ? "AWS credentials" : undefined;
}

function needsNoKey(provider: Provider, env: Env, stored?: Credential): boolean {
  const { builtIn, configured, registered } = provider;
  if (builtIn?.local) return Boolean(env[builtIn.local.urlVariable] || stored || configured || registered);
  if (builtIn || registered?.oauth) return false;
  const places = [{ ...configured, ...registered }, ...declaredModelsOf(provider)];
  return places.some(({ baseUrl, headers }) => headers || (baseUrl && (isLoopback(baseUrl) || baseUrl.includes("@"))));
}

/** Whether the variables that the provider's address is built from are set. */
export function hasAddress(provider: Provider, env: Env): boolean {
  const isSet = (names: string[]): boolean => names.some((name) => env[name]?.trim());
  return Boolean(settingOf(provider, "baseUrl")) || (provider.builtIn?.needs ?? []).every(isSet);
}
