import { join } from "node:path";
import type { OAuthClientInformationMixed, OAuthDiscoveryState, OAuthTokens } from "@modelcontextprotocol/client";
import * as Type from "@sinclair/typebox";
import { readConfig } from "../../tools/files/local.ts";
import type { ServerEntry } from "./config.ts";
import type { ServerConfig } from "./config-schema.ts";
import { keepSecret, type McpHost } from "./host.ts";

/** What a server said when it turned a request away. */
export interface Challenge {
  resourceMetadataUrl?: string;
  scope?: string;
  /** The token is good, and does not allow enough. */
  needsScope?: boolean;
}

export interface Login {
  serverUrl: string;
  clientInformation?: OAuthClientInformationMixed;
  discovery?: OAuthDiscoveryState;
  tokens?: OAuthTokens;
  /** In milliseconds since the epoch. */
  tokensExpireAt?: number;
  /** What the next sign-in asks for: all that was asked for before, and all that the server has missed since. */
  scope?: string;
}

export class SignInNeeded extends Error {
  readonly challenge: Challenge;

  constructor(challenge: Challenge) {
    super(challenge.needsScope ? "it needs a new sign-in, with more permissions" : "it needs a sign-in");
    this.challenge = challenge;
  }
}

export function usesOAuth({ url, auth, headers = {} }: ServerConfig): boolean {
  const hasHeader = Object.keys(headers).some((name) => name.toLowerCase() === "authorization");
  return url !== undefined && !auth && !hasHeader && !new URL(url).username;
}

const LoginsFile = Type.Record(Type.String(), Type.Object({ serverUrl: Type.String() }));

/** `mcp-auth.json`, which other processes may be changing too. A login belongs to a server's name and address. */
export class Logins {
  readonly #host: McpHost;
  readonly #path: string;
  readonly #changes = new Set<Promise<unknown>>();

  constructor(host: McpHost) {
    this.#host = host;
    this.#path = join(host.agentDir, "mcp-auth.json");
  }

  /** Reads the file, and has every credential in it masked. */
  all(): Record<string, Login> {
    const logins: Record<string, Login> = readConfig(this.#path, LoginsFile) ?? {};
    for (const login of Object.values(logins)) this.#keepSecrets(login);
    return logins;
  }

  of(entry: ServerEntry): Login | undefined {
    return this.all()[keyOf(entry)];
  }

  /** `change` runs under a lock, and sees the login as it is by then. */
  change(entry: ServerEntry, change: (current?: Login) => Promise<Login | undefined>): Promise<Login | undefined> {
    const work = import("../../providers/credentials/locked-edit.ts").then(async ({ editLocked }) => {
      const login = await editLocked(this.#path, keyOf(entry), () => this.of(entry), change);
      if (login) this.#keepSecrets(login);
      return login;
    });
    const done: Promise<unknown> = work.catch(() => {}).then(() => this.#changes.delete(done));
    this.#changes.add(done);
    return work;
  }

  /** Tells whether there was one. */
  async remove(entry: ServerEntry): Promise<boolean> {
    if (!this.of(entry)) return false;
    await this.change(entry, async () => undefined);
    return true;
  }

  /** To exit while a token is being renewed would lose the login. */
  async settled(): Promise<void> {
    await Promise.all(this.#changes);
  }

  #keepSecrets({ tokens, clientInformation }: Login): void {
    keepSecret(
      this.#host,
      tokens?.access_token,
      tokens?.refresh_token,
      tokens?.id_token,
      clientInformation?.client_secret,
    );
  }
}

function keyOf({ name, config }: ServerEntry): string {
  return `${name}|${new URL(config.url as string).href}`;
}
