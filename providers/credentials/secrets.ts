import { BUILT_IN } from "../catalogue/built-in.ts";
import type { ProviderEntry } from "../catalogue/models-file.ts";
import type { Credential } from "./auth-file.ts";
import { type Env, interpolate, isCommand } from "./config-value.ts";

/** Shorter keys are placeholders such as "ollama", and masking them would spoil ordinary output. */
const MIN_LENGTH = 12;
const SECRET_NAME = /auth|key|token|secret|passw|cookie|credential|signature|^(sig|code)$/i;
const NAMES_A_PLACE = /(_FILE|_PATH|_URL|_URI|^GOOGLE_APPLICATION_CREDENTIALS)$/;
const OTHER_VARIABLES = [
  "ANTHROPIC_AUTH_TOKEN",
  "ANTHROPIC_OAUTH_TOKEN",
  "AWS_ACCESS_KEY_ID",
  "AWS_SECRET_ACCESS_KEY",
  "AWS_SESSION_TOKEN",
  "AWS_CONTAINER_AUTHORIZATION_TOKEN",
  "COPILOT_GITHUB_TOKEN",
  "GOOGLE_API_KEY",
  "OLLAMA_API_KEY",
  "RADIUS_API_KEY",
];

/** Every credential that this process has seen. None is forgotten, as an old one may still be valid. */
export class Secrets {
  readonly #env: Env;
  #list: readonly string[] = [];

  constructor(env: Env) {
    this.#env = env;
    for (const { keyVariable } of BUILT_IN.values()) this.add(keyVariable && env[keyVariable]);
    for (const name of OTHER_VARIABLES) this.add(env[name]);
  }

  /** Longest first. The same array, until a secret is added. */
  get list(): readonly string[] {
    return this.#list;
  }

  add(value: string | undefined): void {
    const secret = value?.trim().replace(/^(bearer|basic|token) +/i, "") ?? "";
    if (secret.length >= MIN_LENGTH && !this.#list.includes(secret))
      this.#list = [...this.#list, secret].sort((a, b) => b.length - a.length);
  }

  /** Adds the values whose names say that they are secret. */
  addNamed(values: Iterable<[string, unknown]>): void {
    for (const [name, value] of values)
      if (typeof value === "string" && SECRET_NAME.test(name) && !NAMES_A_PLACE.test(name)) this.add(value);
  }

  addCredential(credential: Credential): void {
    this.addNamed(Object.entries(credential.env ?? {}));
    if (credential.type === "api_key") this.add(knownValue(credential.key, { ...this.#env, ...credential.env }));
    else {
      this.add(credential.access);
      this.add(credential.refresh);
      this.addNamed(Object.entries(credential));
    }
  }

  addEntry(entry: ProviderEntry): void {
    this.add(knownValue(entry.apiKey, this.#env));
    const overrides = [entry.modelOverrides, entry.classifierModelOverrides].flatMap((all) => Object.values(all ?? {}));
    for (const { headers = {} } of [entry, ...(entry.models ?? []), ...overrides])
      this.addNamed(Object.entries(headers).map(([name, value]) => [name, knownValue(value, this.#env)]));
    for (const { baseUrl } of [entry, ...(entry.models ?? [])]) {
      if (!baseUrl) continue;
      const { username, password, searchParams } = new URL(baseUrl);
      this.add(password || username);
      this.addNamed(searchParams);
    }
  }
}

/** A value, as far as it is known without running a command. */
function knownValue(value: string | undefined, env: Env): string | undefined {
  if (value === undefined || isCommand(value)) return undefined;
  const { text, unset } = interpolate(value, env);
  return unset ? undefined : text;
}
