import { statSync } from "node:fs";
import type { Static } from "@sinclair/typebox";
import * as Type from "@sinclair/typebox";
import { parseConfig } from "../../events/common/config-text.ts";
import { tagged } from "../../events/schema.ts";
import { readOptional } from "../catalogue/config-file.ts";

const Optional = Type.Optional;

const common = {
  /** Lies over the environment, for this provider. */
  env: Optional(Type.Record(Type.String(), Type.String())),
  /** The only hosts that the credential may go to. A login records them. */
  origins: Optional(Type.Array(Type.String())),
};

const Credential = Type.Union([
  tagged("api_key", { key: Optional(Type.String()), ...common }),
  tagged("oauth", { access: Type.String(), refresh: Type.String(), expires: Type.Number(), ...common }),
]);
export type Credential = Static<typeof Credential>;
export type OAuthCredential = Extract<Credential, { type: "oauth" }>;

export const AuthFileSchema = Type.Record(Type.String(), Credential);

/** `auth.json`, which other processes may be reading and changing too. */
export class AuthFile {
  readonly path: string;
  #credentials: ReadonlyMap<string, Credential> = new Map();
  #version: string | undefined;
  readonly #changes = new Set<Promise<unknown>>();

  constructor(path: string) {
    this.path = path;
  }

  read(): ReadonlyMap<string, Credential> {
    const version = this.#versionOnDisk();
    const bytes = readOptional(this.path);
    this.#credentials = new Map(bytes && Object.entries(parseConfig(bytes, AuthFileSchema, this.path)));
    this.#version = version;
    return this.#credentials;
  }

  /** What the file holds now. While someone's edit has it broken, what it held last. */
  current(): ReadonlyMap<string, Credential> {
    try {
      return this.#versionOnDisk() === this.#version ? this.#credentials : this.read();
    } catch {
      return this.#credentials;
    }
  }

  /** Replaces one provider's entry, or removes it, under a lock. `change` sees the entry as it is once the lock is held. */
  modify(
    provider: string,
    change: (current: Credential | undefined) => Promise<Credential | undefined>,
  ): Promise<Credential | undefined> {
    const work = import("./locked-edit.ts").then(({ editLocked }) =>
      editLocked(this.path, provider, () => this.read().get(provider), change),
    );
    const done: Promise<unknown> = work.catch(() => {}).then(() => this.#changes.delete(done));
    this.#changes.add(done);
    return work;
  }

  /** Resolves once no change is under way. */
  async settled(): Promise<void> {
    await Promise.all(this.#changes);
  }

  #versionOnDisk(): string | undefined {
    const stats = statSync(this.path, { throwIfNoEntry: false });
    return stats && `${stats.ino} ${stats.size} ${stats.mtimeMs}`;
  }
}
