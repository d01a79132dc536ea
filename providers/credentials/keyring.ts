import { unescape as decode } from "node:querystring";
import { UserError } from "../../events/common/errors.ts";
import type { KnownModel } from "../catalogue/model.ts";
import { type Provider, settingOf } from "../catalogue/provider.ts";
import type { Access } from "../contract.ts";
import { addressOf, type Gateway, gatewayOf, originOf } from "./address.ts";
import { AuthFile, type Credential } from "./auth-file.ts";
import { checkedForHeader, type Env, isCommand, resolveValue } from "./config-value.ts";
import type { TokenNeed } from "./renewal.ts";
import { Secrets } from "./secrets.ts";
import { fromEnvironment, hasAddress, isBorrowed, SIGN_INS, type Source, sourceOf } from "./sources.ts";

/** Finds each provider's credential, and hands it out only with the address that it is for. */
export class Keyring {
  readonly file: AuthFile;
  readonly secrets: Secrets;
  readonly #env: Env;
  readonly #runtimeKeys = new Map<string, string>();
  /** A secret manager may ask for a password or a touch, so a command in `auth.json` runs once. */
  readonly #commandOutputs = new Map<string, Promise<string>>();
  #lastSeen: ReadonlyMap<string, Credential> | undefined;

  constructor(path: string, env: Env) {
    this.file = new AuthFile(path);
    this.secrets = new Secrets(env);
    this.#env = env;
  }

  stored(): ReadonlyMap<string, Credential> {
    const credentials = this.file.current();
    if (credentials !== this.#lastSeen)
      for (const [provider, credential] of credentials) this.secrets.addCredential(provider, credential);
    this.#lastSeen = credentials;
    return credentials;
  }

  setRuntimeKey(provider: string, key: string): void {
    this.#runtimeKeys.set(provider, checkedForHeader(key.trim(), "--api-key"));
    this.secrets.add(key);
  }

  envOf(provider: string): Env {
    return this.#envWith(this.stored().get(provider));
  }

  sourceOf(provider: Provider): Source | undefined {
    const env = this.envOf(provider.id);
    if (!hasAddress(provider, env)) return undefined;
    return sourceOf(provider, env, this.#runtimeKeys.get(provider.id), this.stored().get(provider.id));
  }

  /** `model` must come from the catalogue, never from a log. */
  async credentialFor(
    provider: Provider,
    model: KnownModel,
    minLifetimeMs?: number,
  ): Promise<{ source: Source; key?: string; env: Env; baseUrl: string }> {
    const stored = this.stored().get(provider.id);
    const env = this.#envWith(stored);
    const baseUrl = addressOf(model, env);
    const gateway = gatewayOf(provider, env);
    if (gateway && !/^https?:\/\/./.test(URL.canParse(baseUrl) ? baseUrl : ""))
      throw new UserError(`${gateway.variable} is not an http:// or https:// address.`);
    const usual = await this.#sourceFor(provider, stored, baseUrl, env);
    const source = gateway ? besideGateway(usual, { provider, gateway, stored, address: baseUrl, env }) : usual;
    const key = await this.#keyFrom(source, provider, { env, address: baseUrl, minLifetimeMs });
    this.secrets.add(key);
    return { source, key, env, baseUrl };
  }

  async accessTo(provider: Provider, model: KnownModel): Promise<Access> {
    const { source, key: apiKey, env, baseUrl } = await this.credentialFor(provider, model);
    const headers = await headersOf(provider, model, baseUrl, env);
    this.secrets.addNamed(Object.entries(headers));

    const access = { baseUrl: baseUrl.replace(/^(\w+:\/\/)[^/?#]*@/, "$1"), headers, env };
    if (!apiKey) return access;
    if (provider.id === "cloudflare-ai-gateway")
      return { ...access, headers: { "cf-aig-authorization": `Bearer ${apiKey}`, ...headers } };
    if (source.kind === "oauth" && provider.id === "openai") return { ...access, apiKey, keyKind: "oauth" };
    const isBearer = settingOf(provider, "authHeader") || ("isBearer" in source && source.isBearer);
    return isBearer ? { ...access, apiKey, keyKind: "bearer" } : { ...access, apiKey };
  }

  #envWith(stored: Credential | undefined): Env {
    return stored?.env ? { ...this.#env, ...stored.env } : this.#env;
  }

  async #sourceFor(provider: Provider, stored: Credential | undefined, address: string, env: Env): Promise<Source> {
    const origins = stored && originsOf(provider, stored);
    const isForeign = origins && !origins.includes(originOf(address));
    const source = sourceOf(provider, env, this.#runtimeKeys.get(provider.id), isForeign ? undefined : stored);
    if (isForeign && (!source || source.kind === "keyless") && !provider.builtIn?.local)
      throw new UserError(
        `The saved login for ${provider.id} is for ${origins.join(", ")}, so it is not sent to ${originOf(address)}. To log in there, run: reprise auth login ${provider.id}`,
      );
    if (source) return source;

    const named = settingOf(provider, "apiKey");
    // This throws, naming the variable that is not set.
    if (named) await resolveValue(named, env, `The apiKey of ${provider.id}`);
    // AWS's own chain may still find a default profile or a role.
    const mayBeOpen = provider.builtIn
      ? provider.builtIn.local || provider.id === "amazon-bedrock"
      : !provider.registered?.oauth;
    if (mayBeOpen) return { kind: "keyless", label: "no key" };
    throw new UserError(missingCredentials(provider, stored));
  }

  async #keyFrom(source: Source, provider: Provider, need: TokenNeed): Promise<string | undefined> {
    const { env } = need;
    switch (source.kind) {
      case "runtime":
      case "environment":
        return checkedForHeader(source.key, source.label);
      case "configured":
        return resolveValue(source.value, env, `the apiKey of ${provider.id} (${source.label})`);
      case "stored":
        return this.#storedKey(source.value, provider.id, env);
      case "oauth":
        return (await import("./renewal.ts")).accessToken(this.file, provider, need);
      case "keyless":
        return undefined;
    }
  }

  #storedKey(value: string, provider: string, env: Env): Promise<string> {
    const slot = `${provider} ${value}`;
    const key =
      this.#commandOutputs.get(slot) ?? resolveValue(value, env, `the key of ${provider} (${this.file.path})`);
    if (isCommand(value)) this.#commandOutputs.set(slot, key);
    key.catch(() => this.#commandOutputs.delete(slot));
    return key;
  }
}

/** Keeps a gateway's key from other hosts, and a key that was saved for the vendor from the gateway. */
function besideGateway(
  source: Source,
  request: { provider: Provider; gateway: Gateway; stored?: Credential; address: string; env: Env },
): Source {
  const { provider, gateway, stored, address, env } = request;
  const { variable, url } = gateway;
  const own = fromEnvironment(provider, env);
  const isSaved = source.kind === "stored" || source.kind === "configured" || source.kind === "oauth";
  if (URL.parse(url)?.origin !== originOf(address)) {
    if (source.kind !== "environment") return source;
    throw new UserError(
      `${source.label} goes with ${variable}, so it is not sent to ${originOf(address)}. Unset ${variable}, or give ${provider.id} an apiKey in models.json.`,
    );
  }
  const isForHere =
    settingOf(provider, "baseUrl") || (source.kind !== "configured" && (stored?.origins || stored?.env?.[variable]));
  if (!isSaved || isForHere) return source;
  if (own) return own;
  throw new UserError(
    `The saved credential (${source.label}) is for ${provider.name}, so it is not sent to ${originOf(address)}. Unset ${variable}, or run: reprise auth login ${provider.id}`,
  );
}

function originsOf(provider: Provider, stored: Credential): string[] | undefined {
  if (isBorrowed(provider, stored)) return undefined;
  const issuedFor =
    stored.type === "oauth" && !provider.registered?.oauth ? SIGN_INS.get(provider.id)?.origin : undefined;
  return stored.origins ?? (issuedFor ? [issuedFor] : undefined);
}

async function headersOf(
  provider: Provider,
  model: KnownModel,
  address: string,
  env: Env,
): Promise<Record<string, string>> {
  const headers: Record<string, string> = {};
  const { username = "", password = "" } = address.includes("@") ? new URL(address) : {};
  if (username || password) {
    headers.authorization = `Basic ${Buffer.from(decode(`${username}:${password}`)).toString("base64")}`;
  }
  const written = { ...provider.configured?.headers, ...provider.registered?.headers, ...model.headers };
  for (const [name, value] of Object.entries(written))
    headers[name.toLowerCase()] = await resolveValue(value, env, `the header ${name} of ${provider.id}`);
  return headers;
}

function missingCredentials(provider: Provider, stored: Credential | undefined): string {
  const { id, name, builtIn } = provider;
  const cloud =
    id === "google-vertex" ? " (or GOOGLE_CLOUD_PROJECT and GOOGLE_CLOUD_LOCATION, for default credentials)" : "";
  const how = builtIn ? `Set ${builtIn.keyVariable}${cloud}, or run` : "Run";
  const why = isBorrowed(provider, stored)
    ? " The sign-in in auth.json was issued to another client, so reprise does not use it."
    : "";
  return `There are no credentials for ${name}.${why} ${how}: reprise auth login ${id}`;
}
