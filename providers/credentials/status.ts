import type { Provider } from "../catalogue/provider.ts";
import type { Keyring } from "./keyring.ts";
import { signInNameOf } from "./sources.ts";

export interface ProviderStatus {
  id: string;
  name: string;
  keyVariable?: string;
  /** The label of its sign-in through a browser, if it has one. */
  signIn?: string;
  /** Where its credential comes from, in words, if it has one. */
  source?: string;
  authType?: "api_key" | "oauth";
  /** Whether `auth.json` has an entry for `logout` to remove. */
  isStored: boolean;
  isLocal: boolean;
}

export function statusOf(provider: Provider, keyring: Keyring): ProviderStatus {
  const { id, name, builtIn } = provider;
  const source = keyring.sourceOf(provider);
  return {
    id,
    name,
    keyVariable: builtIn?.keyVariable,
    signIn: signInNameOf(provider),
    source: source?.label,
    authType: source && (source.kind === "oauth" ? "oauth" : "api_key"),
    isStored: keyring.stored().has(id),
    isLocal: builtIn?.local !== undefined,
  };
}
