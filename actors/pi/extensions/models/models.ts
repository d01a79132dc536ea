import type { ModelSpec } from "../../../../events/model.ts";
import { BUILT_IN } from "../../../../providers/catalogue/built-in.ts";
import type { ModelType } from "../../../../providers/catalogue/model.ts";
import type { Access, WireApi } from "../../../../providers/contract.ts";
import type { ModelRegistry, ProviderConfig } from "../../../../providers/registry.ts";
import { loadWireApi, WIRE_APIS } from "../../../../providers/wire-apis.ts";
import { loadBuilt } from "../../../../tools/shipped-path.ts";
import type { Extension } from "../extension.ts";
import type { CallOptions, Route } from "./calls.ts";

export interface Registration {
  owner?: Extension;
  provider: string;
  config: ProviderConfig;
  api?: string;
  /** Serves this provider's models that are on `api`. */
  loadApi?(): Promise<WireApi>;
}

/** Loaded only when an extension asks about a provider that the user has no credentials for. */
function shipped(provider: string, type: ModelType): ModelSpec[] {
  return loadBuilt<typeof import("../../modules/catalogue.entry.ts")>("catalogue.entry").shippedModels(provider, type);
}

/** The registry's models for extensions, which list them without waiting, and the providers that they add. */
export class Models {
  registry: ModelRegistry;
  registrations: Registration[] = [];
  readonly #lists = new Map<string, ModelSpec[]>();
  readonly #ownApis = new Set<string>();
  #updating: Promise<void> = Promise.resolve();

  constructor(registry: ModelRegistry) {
    this.registry = registry;
  }

  /** Moves to the agent's registry, from the one that served while trust was being decided. */
  use(registry: ModelRegistry): void {
    if (registry === this.registry) return;
    this.registry = registry;
    this.#lists.clear();
    for (const registration of this.registrations.splice(0)) this.register(registration);
  }

  list(type: ModelType = "chat", provider?: string): ModelSpec[] {
    const wanted = provider === undefined ? this.registry.providers().map(({ id }) => id) : [provider];
    return wanted.flatMap((id) => this.#lists.get(`${type} ${id}`) ?? shipped(id, type));
  }

  /** Lists the providers that the user has set up. A service that has to be asked for its models is not waited for. */
  refresh(): Promise<void> {
    return this.#update(async () => {
      const providers = this.registry
        .providers()
        .filter(({ id }) => !BUILT_IN.has(id) || this.registry.hasCredentials(id));
      await Promise.all(providers.map(({ id, isLocal }) => this.#relist(id, isLocal)));
    });
  }

  settled(): Promise<void> {
    return this.#updating;
  }

  register(registration: Registration): void {
    this.registry.registerProvider(registration.provider, registration.config);
    this.registrations.push(registration);
    this.#changed(registration.provider);
  }

  unregister(isGone: (registration: Registration) => boolean): void {
    const gone = this.registrations.filter(isGone);
    this.registrations = this.registrations.filter((registration) => !isGone(registration));
    for (const id of new Set(gone.map(({ provider }) => provider))) {
      this.registry.unregisterProvider(id);
      for (const { provider, config } of this.registrations)
        if (provider === id) this.registry.registerProvider(id, config);
      this.#changed(id);
    }
  }

  withdraw(extension: Extension): void {
    this.unregister(({ owner }) => owner === extension);
  }

  /** A key that the caller brings goes to the model's address as given. The user's keys go only to the configured one. */
  async accessTo(model: ModelSpec, { apiKey, headers, env = process.env }: CallOptions = {}): Promise<Access> {
    const isKnown = this.list("chat", model.provider).some(
      ({ id, baseUrl }) => id === model.id && baseUrl === model.baseUrl,
    );
    if (apiKey && !isKnown) return { apiKey, headers, env };
    const usual: Access = await this.registry
      .accessTo(model)
      .catch((error) => (apiKey ? { env } : Promise.reject(error)));
    const own = apiKey && apiKey !== usual.apiKey ? { apiKey, keyKind: undefined } : {};
    return { ...usual, ...own, headers: { ...usual.headers, ...headers } };
  }

  /** With `builtIn`, the call passes by the providers of extensions, so that those can build on it. */
  async routeTo(model: ModelSpec, options: CallOptions | undefined, builtIn?: string): Promise<Route> {
    const api = builtIn && WIRE_APIS.includes(builtIn) ? loadWireApi(builtIn) : this.registry.wireApi(model.api);
    return { api: await api, access: await this.accessTo(model, options) };
  }

  #update(work: () => Promise<void>): Promise<void> {
    this.#updating = this.#updating.then(work);
    return this.#updating;
  }

  #changed(provider: string): void {
    void this.#update(async () => {
      await this.#installApis();
      await this.#relist(provider, false);
    });
  }

  async #relist(id: string, isLocal: boolean): Promise<void> {
    const listing = Promise.all(
      (["chat", "classifier"] as const).map(async (type) =>
        this.#lists.set(`${type} ${id}`, await this.registry.modelsOf(id, type).catch(() => [])),
      ),
    );
    const isLive =
      isLocal || this.registrations.some(({ provider, config }) => provider === id && config.refreshModels);
    if (!isLive) await listing;
  }

  /** An extension's way of speaking an API holds for its own provider. Others on that API keep theirs. */
  async #installApis(): Promise<void> {
    const own = this.registrations.filter(({ loadApi }) => loadApi);
    const names = new Set(own.map(({ api }) => api as string));
    for (const name of this.#ownApis) if (!names.has(name)) this.registry.unregisterWireApi(name);
    for (const name of names) {
      const apis = new Map<string, WireApi | undefined>();
      for (const { provider, api, loadApi } of own) if (api === name) apis.set(provider, await loadApi?.());
      const usual = WIRE_APIS.includes(name) ? await loadWireApi(name) : ([...apis.values()][0] as WireApi);
      const apiOf = ({ provider }: ModelSpec): WireApi => apis.get(provider) ?? usual;
      this.#ownApis.add(name);
      this.registry.registerWireApi(name, {
        encode: (request) => apiOf(request.model).encode(request),
        stream: (request, options) => apiOf(request.model).stream(request, options),
      });
    }
  }
}
