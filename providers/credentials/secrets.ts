import { existsSync } from "node:fs";
import { unescape as decode } from "node:querystring";
import { BUILT_IN } from "../catalogue/built-in.ts";
import type { ProviderEntry } from "../catalogue/models-file.ts";
import { ADDRESS_VARIABLES } from "./address.ts";
import type { Credential } from "./auth-file.ts";
import { type Env, interpolate, isCommand } from "./config-value.ts";
import { runAhead } from "./key-command.ts";

/** From this length on, any value counts. A shorter one may be a placeholder such as "ollama", which other text has too. */
const SURE_LENGTH = 12;
/** Six characters or more, that make neither plain words nor a number. */
const UNLIKE_WORDS = /^(?!([A-Z]?[a-z]+|[A-Z]+)([ _.-]([A-Z]?[a-z]+|[A-Z]+))*$|v?[\d.]+$).{6,}$/;
/** Only these are sure to hold the secret itself. A short `AUTH` or `KEY_ALGORITHM` is such as oauth2 or ed25519. */
const HOLDS_A_SECRET = /(key|pass|passphrase|passw(or)?d|pwd|secret|token)$/i;
const SECRET_WORD =
  /^(auth|authorization|bearer|jwt|pass|pat|pwd|sig)$|(cookie|credential|key|passphrase|passw(or)?d|secret|signature|token)s?$/;
/** With one of these, a name tells of a secret and does not hold it: `TOKEN_URL`, `PUBLIC_KEY`. */
const ABOUT_A_SECRET =
  /^(public|publishable|project|cache|idempotency) |\b(dir|domain|email|endpoint|file|host|id|method|mode|name|path|provider|scopes?|sock|type|ur[il]|user(name)?|var)$/;
const PROXY_VARIABLE = /^(https?|all)_proxy$/i;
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

const SLOW_MS = 2000;

/** A `!command` that prints a value for `name`, as of a header. */
export interface KeyCommand {
  name: string;
  value: string;
  env: Env;
  provider?: string;
}

/** Every credential that this process has seen. None is forgotten, as an old one may still be valid. */
export class Secrets {
  /** Hears why `learn` takes long. */
  onWaiting?: (message: string) => void;
  readonly #env: Env;
  #list: readonly string[] = [];
  readonly #commands = new Map<string, KeyCommand & { run?: Promise<void> }>();
  #ending?: AbortController;

  constructor(env: Env) {
    this.#env = env;
    for (const { keyVariable } of BUILT_IN.values()) this.add(keyVariable && env[keyVariable]);
    for (const name of OTHER_VARIABLES) this.add(env[name]);
    for (const name of ADDRESS_VARIABLES) this.addAddress(env[name] ?? "");
    for (const name in env) if (PROXY_VARIABLE.test(name)) this.addProxy(env[name]);
  }

  /** Longest first. The same array, until a secret is added. */
  get list(): readonly string[] {
    return this.#list;
  }

  add(value: string | undefined): void {
    const secret = value?.trim().replace(/^(bearer|basic|token) +/i, "") ?? "";
    if (isDistinct(secret) && !this.#list.includes(secret))
      this.#list = [...this.#list, secret].sort((a, b) => b.length - a.length);
  }

  /** Adds the values whose names say that they are secret, and the passwords in those that are addresses. */
  addNamed(values: Iterable<[string, unknown]>): void {
    for (const [name, value] of values) {
      if (typeof value !== "string") continue;
      if (/^[a-z][\w+]*:\/\//i.test(value)) this.addAddress(value);
      else if (isSecretName(name) && (value.length >= SURE_LENGTH || HOLDS_A_SECRET.test(name)) && !existsSync(value))
        this.add(value);
    }
  }

  addAddress(address: string): void {
    const url = URL.parse(address);
    if (!url) return;
    const { username, password, searchParams } = url;
    // A password that is a word of other text too is masked only where it stands in an address.
    const secret = password && !isDistinct(decode(password)) ? `${username}:${password}@` : password;
    for (const form of [secret, decode(secret)]) this.add(form);
    if (password) this.add(Buffer.from(decode(`${username}:${password}`)).toString("base64"));
    else if (looksRandom(username)) this.add(username);
    this.addNamed([...searchParams].map(([name, value]) => [name === "code" ? "key" : name, value]));
  }

  addProxy(address: string = ""): void {
    if (address.includes("@")) this.addAddress(address.includes("://") ? address : `http://${address}`);
  }

  /** What a command printed for `name`. A value is often fetched to keep it out of a file, whatever its name. */
  addPrinted(name: string, text: string): void {
    if (looksRandom(text)) this.add(text);
    else this.addNamed([[name, text]]);
  }

  /** Adds a value as a file has it: a literal or a text with variables now, and a command when `learn` has run it. */
  addWritten(written: KeyCommand): void {
    const { name, value, env, provider } = written;
    const slot = `${provider} ${value}`;
    if (!isCommand(value)) this.addNamed([[name, knownValue(value, env)]]);
    else if (!this.#commands.has(slot)) this.#commands.set(slot, written);
  }

  addCredential(provider: string, credential: Credential): void {
    this.addNamed(Object.entries(credential.env ?? {}));
    if (credential.type === "api_key")
      this.addWritten({ name: "key", value: credential.key ?? "", env: { ...this.#env, ...credential.env }, provider });
    else {
      this.add(credential.access);
      this.add(credential.refresh);
      this.addNamed(Object.entries(credential));
    }
  }

  addEntry(provider: string, entry: ProviderEntry, env: Env): void {
    this.addWritten({ name: "key", value: entry.apiKey ?? "", env, provider });
    const overrides = [entry.modelOverrides, entry.classifierModelOverrides].flatMap((all) => Object.values(all ?? {}));
    for (const { headers = {} } of [entry, ...(entry.models ?? []), ...overrides])
      for (const [name, value] of Object.entries(headers)) this.addWritten({ name, value, env, provider });
    for (const { baseUrl } of [entry, ...(entry.models ?? [])]) if (baseUrl) this.addAddress(baseUrl);
  }

  /** Runs the commands that have not run yet, and waits for all: until one answers, its key could not be masked. */
  async learn(): Promise<void> {
    const runs = [...this.#commands.values()].map((command) => {
      command.run ??= this.#run(command);
      return command.run;
    });
    await Promise.all(runs);
  }

  async #run({ name, value, env, provider }: KeyCommand): Promise<void> {
    this.#ending ??= new AbortController();
    const words = `Waiting for the command that prints ${provider ? `the ${name} of ${provider}` : name}…`;
    const slow = setTimeout(() => this.onWaiting?.(words), SLOW_MS);
    // A failure is reported when the value is needed.
    const text = await runAhead(value.slice(1), env, this.#ending.signal).catch(() => "");
    clearTimeout(slow);
    this.addPrinted(name, text);
  }

  /** Ends the commands that `learn` is waiting for. */
  close(): void {
    this.#ending?.abort();
  }
}

function isDistinct(secret: string): boolean {
  return secret.length >= SURE_LENGTH || UNLIKE_WORDS.test(secret);
}

function isSecretName(name: string): boolean {
  const words =
    name
      .replace(/([a-z])([A-Z])/g, "$1 $2")
      .toLowerCase()
      .match(/[a-z]+/g) ?? [];
  return words.some((word) => SECRET_WORD.test(word)) && !ABOUT_A_SECRET.test(words.join(" "));
}

/** Unlike a name, a path, an address or a date. */
function looksRandom(text: string): boolean {
  return /^(?=.*\d)(?=.*[a-z])\w[\w+/=.~-]{15,}$/i.test(text);
}

function knownValue(value: string, env: Env): string | undefined {
  const { text, unset } = interpolate(value, env);
  return unset ? undefined : text;
}
