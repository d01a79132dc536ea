import type { Classifier } from "../classifier/contract.ts";
import type { OAuthFlow } from "../credentials/oauth-flow.ts";
import type { BuiltInProvider } from "./built-in.ts";
import type { ModelEntry, ProviderEntry } from "./models-file.ts";

/** What an extension or an SDK user registers: the fields of a `models.json` entry, and behaviour. */
export interface ProviderConfig extends ProviderEntry {
  oauth?: OAuthFlow;
  /** Added to the provider's models, where `models` would replace them. */
  extraModels?: ModelEntry[];
  /** By the name of their API. */
  classifiers?: Record<string, Classifier>;
  /** Asks a live service for the models. They replace `models`. */
  refreshModels?(context: { signal: AbortSignal; allowNetwork: boolean; credential?: object }): Promise<ModelEntry[]>;
  getDefaultModelId?(): string | undefined;
}

/** A provider, by its layers. Each lies over the one before. */
export interface Provider {
  id: string;
  name: string;
  builtIn?: BuiltInProvider;
  configured?: ProviderEntry;
  registered?: ProviderConfig;
}

export function settingOf<Field extends "apiKey" | "baseUrl" | "authHeader">(
  provider: Provider,
  field: Field,
): ProviderEntry[Field] {
  return provider.registered?.[field] ?? provider.configured?.[field];
}

export function declaredModelsOf({ configured, registered }: Provider): ModelEntry[] {
  return [...(configured?.models ?? []), ...(registered?.models ?? [])];
}
