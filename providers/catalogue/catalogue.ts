import { join } from "node:path";
import { configError, parseConfig, schemaFault } from "../../events/common/config-text.ts";
import { UserError } from "../../events/common/errors.ts";
import { gatewayOf } from "../credentials/address.ts";
import type { Keyring } from "../credentials/keyring.ts";
import { BUILT_IN, LEFT_OUT } from "./built-in.ts";
import { readOptional } from "./config-file.ts";
import { entryFault } from "./entry-fault.ts";
import { declared, redirect, replacing, withOverrides } from "./layers.ts";
import { type KnownModel, typeOf } from "./model.ts";
import { ModelsFile, ProviderEntry } from "./models-file.ts";
import { declaredModelsOf, type Provider, type ProviderConfig } from "./provider.ts";

/** Every provider, and its models. A provider's models are loaded when they are first asked for. */
export class Catalogue {
  readonly path: string;
  readonly #agentDir: string;
  readonly #keyring: Keyring;
  #configured: ReadonlyMap<string, ProviderEntry> = new Map();
  readonly #registered = new Map<string, ProviderConfig>();
  readonly #reached = new Set<string>();
  readonly #models = new Map<string, Promise<KnownModel[]>>();

  constructor(agentDir: string, keyring: Keyring) {
    this.path = join(agentDir, "models.json");
    this.#agentDir = agentDir;
    this.#keyring = keyring;
  }

  reload(): void {
    const bytes = readOptional(this.path) ?? new Uint8Array();
    const entries = Object.entries(parseConfig(bytes, ModelsFile, this.path).providers ?? {});
    for (const [id, entry] of entries) {
      const fault = entryFault(entry, isHosted(id) || LEFT_OUT.has(id));
      if (fault) throw configError(bytes, this.path, ["providers", id, ...fault.field], fault.complaint);
      this.#keyring.secrets.addEntry(id, entry, this.#keyring.envOf(id));
    }
    // Pi's additions to a provider that reprise leaves out count only if they are complete in themselves.
    this.#configured = new Map(
      entries.filter(([id, entry]) => !LEFT_OUT.has(id) || (entry.models && !entryFault(entry, false))),
    );
    this.#models.clear();
  }

  /** Registering again changes only the fields that are given. */
  register(id: string, config: ProviderConfig): void {
    const merged = { ...this.#registered.get(id), ...config };
    const wrongShape = schemaFault(ProviderEntry, merged)?.message;
    const fault = wrongShape ? undefined : entryFault(merged, isHosted(id) || this.#configured.has(id));
    if (wrongShape || fault)
      throw new UserError(
        `Cannot register the provider ${id}: ${wrongShape ?? `"${fault?.field.join(".")}" ${fault?.complaint}`}`,
      );
    this.#keyring.secrets.addEntry(id, merged, this.#keyring.envOf(id));
    this.#registered.set(id, merged);
    this.#models.delete(id);
  }

  unregister(id: string): void {
    this.#registered.delete(id);
    this.#models.delete(id);
  }

  /** Has the provider's models put together anew, as they may depend on who is logged in. */
  async forget(id: string): Promise<void> {
    if (id === "openai") (await import("./chatgpt-plan.ts")).forgetPlan(this.#agentDir);
    this.#models.delete(id);
  }

  provider(id: string): Provider | undefined {
    const [builtIn, configured, registered] = [BUILT_IN.get(id), this.#configured.get(id), this.#registered.get(id)];
    if (!builtIn && !configured && !registered) return undefined;
    return { id, name: registered?.name ?? configured?.name ?? builtIn?.name ?? id, builtIn, configured, registered };
  }

  /** Those that the user set up come first. */
  providers(): Provider[] {
    const ids = new Set([...this.#configured.keys(), ...this.#registered.keys(), ...BUILT_IN.keys()]);
    return [...ids].flatMap((id) => this.provider(id) ?? []);
  }

  /** Whether the provider is a local server that has answered in this process. */
  isReached(provider: Provider): boolean {
    return this.#reached.has(provider.id);
  }

  async modelsOf(provider: Provider): Promise<KnownModel[]> {
    return (await this.#composed(provider)).map(this.#accountFitting(provider));
  }

  async listed(provider: Provider, id: string, api: string): Promise<KnownModel | undefined> {
    const namesakes = (await this.#composed(provider)).filter((model) => model.id === id);
    return namesakes.map(this.#accountFitting(provider)).find((model) => model.api === api);
  }

  /** The model, ready for use. A local server loads it first, as only then is its context window known. */
  async readied(provider: Provider, model: KnownModel): Promise<KnownModel> {
    if (!isDiscovered(provider)) return model;
    const { inspect } = await import("./local-servers.ts");
    return withOverrides(await inspect(provider, model, this.#keyring), provider.configured);
  }

  /** A model that the catalogue lacks, served where the provider's others are: those on `api`, if there are any. */
  async unlisted(provider: Provider, id: string, api?: string): Promise<KnownModel | undefined> {
    const models = (await this.modelsOf(provider)).filter((model) => typeOf(model) === "chat");
    const onApi = models.filter((model) => model.api === api);
    const model = (await import("./kinship.ts")).modelLike(onApi.length > 0 ? onApi : models, id);
    if (!model) return undefined;
    const { deploymentName: _, ...compat } = model.compat ?? {};
    return this.#accountFitting(provider)(withOverrides({ ...model, compat }, provider.configured));
  }

  #composed(provider: Provider): Promise<KnownModel[]> {
    let models = this.#models.get(provider.id);
    if (!models) {
      models = this.#compose(provider);
      this.#models.set(provider.id, models);
      models.catch(() => this.#models.delete(provider.id));
    }
    return models;
  }

  async #compose(provider: Provider): Promise<KnownModel[]> {
    const { id, configured, registered } = provider;
    const gateway = gatewayOf(provider, this.#keyring.envOf(id));
    let models = await this.#baseModels(provider);
    if (gateway) models = redirect(models, { baseUrl: gateway.url });
    // A local server's models come with the address that it was found at.
    const asWritten = isDiscovered(provider) ? { baseUrl: undefined } : {};
    if (configured) models = redirect(models, { ...configured, ...asWritten });
    if (this.#isOnPlan(provider))
      models = await (await import("./chatgpt-plan.ts")).planModels(provider, models, this.#keyring, this.#agentDir);
    if (configured) models = replacing(models, declared(id, configured, models));
    if (registered) {
      models = redirect(models, { ...registered, ...asWritten });
      const stored = this.#keyring.stored().get(id);
      const listed = await this.#liveModels(registered, stored);
      if (listed) models = declared(id, { ...registered, models: listed }, models);
      if (registered.extraModels) models = replacing(models, declared(id, { models: registered.extraModels }, models));
      if (stored?.type === "oauth") models = registered.oauth?.modifyModels?.(models, stored) ?? models;
    }
    return models.map((model) => withOverrides(model, configured));
  }

  async #baseModels(provider: Provider): Promise<KnownModel[]> {
    if (!provider.builtIn) return [];
    if (!provider.builtIn.local) return (await import("./bundled.ts")).publishedModels(this.#agentDir, provider.id);

    if (!isDiscovered(provider)) return [];
    const models = await (await import("./local-servers.ts")).discover(provider, this.#keyring);
    this.#reached.add(provider.id);
    return models;
  }

  async #liveModels(config: ProviderConfig, credential?: object): Promise<ProviderConfig["models"]> {
    try {
      const signal = config.refreshModels && AbortSignal.timeout(15_000);
      return (signal && (await config.refreshModels?.({ signal, allowNetwork: true, credential }))) ?? config.models;
    } catch (error) {
      if (!config.models) throw error;
      return config.models;
    }
  }

  #isOnPlan(provider: Provider): boolean {
    return provider.id === "openai" && this.#keyring.sourceOf(provider)?.kind === "oauth";
  }

  /** What a request's body takes from the account goes into the spec, so that the log alone can rebuild the body. */
  #accountFitting(provider: Provider): (model: KnownModel) => KnownModel {
    if (this.#isOnPlan(provider))
      return (model): KnownModel => ({ ...model, compat: { ...model.compat, chatGptSignIn: true } });
    const pairs = provider.id === "azure" ? this.#keyring.envOf("azure").AZURE_OPENAI_DEPLOYMENT_NAME_MAP : undefined;
    const deployments = new Map(
      pairs?.split(",").map((pair) => pair.split("=").map((word) => word.trim()) as [string, string]),
    );
    return (model): KnownModel => {
      const deploymentName = deployments.get(model.id);
      return deploymentName ? { ...model, compat: { ...model.compat, deploymentName } } : model;
    };
  }
}

/** A local server is asked for its models, unless the user has listed them. */
export function isDiscovered(provider: Provider): boolean {
  return provider.builtIn?.local !== undefined && declaredModelsOf(provider).length === 0;
}

function isHosted(provider: string): boolean {
  return BUILT_IN.has(provider) && !BUILT_IN.get(provider)?.local;
}
