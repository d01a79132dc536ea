import { join } from "node:path";
import { UserError } from "../events/common/errors.ts";
import type { ModelSpec, ThinkingLevel } from "../events/model.ts";
import { referenceOf } from "../events/model.ts";
import { Catalogue, isDiscovered } from "./catalogue/catalogue.ts";
import { type KnownModel, type ModelType, specOf, typeOf } from "./catalogue/model.ts";
import { declaredModelsOf, type Provider, type ProviderConfig } from "./catalogue/provider.ts";
import { expandPattern, type ModelQuery, resolvePattern, type Shelf } from "./catalogue/resolver.ts";
import { unknownProvider } from "./catalogue/selection.ts";
import type { ClassifierContext, ClassifierOptions, ClassifierResult } from "./classifier/contract.ts";
import type { Access, ModelSource, WireApi } from "./contract.ts";
import type { Env } from "./credentials/config-value.ts";
import { Keyring } from "./credentials/keyring.ts";
import type { LoginMethod, LoginUi } from "./credentials/login.ts";
import type { Secrets } from "./credentials/secrets.ts";
import { type ProviderStatus, statusOf } from "./credentials/status.ts";
import { loadWireApi } from "./wire-apis.ts";

export type { LoginMethod, LoginUi, ModelQuery, ProviderConfig, ProviderStatus };

export interface ModelChoice {
  model: ModelSpec;
  thinkingLevel?: ThinkingLevel;
  /** To be shown to the user. */
  warning?: string;
}

/** Below this, the system prompt, the tools and one file leave no room to work. */
const WORKABLE_WINDOW = 16_384;

/** What a user who has no credentials is told. */
export const CREDENTIALS_HELP = `reprise has no model to talk to yet. Do one of these:

  reprise auth login             sign in with ChatGPT or OpenRouter, or save an API key
  export ANTHROPIC_API_KEY=...   or OPENAI_API_KEY, GEMINI_API_KEY and others: see reprise auth list --all
  reprise --model ollama/<id>    use a local server; llama.cpp/<id> and lmstudio/<id> work too`;

/** The models that reprise knows, and the credentials that reach them. */
export class ModelRegistry implements ModelSource {
  readonly #keyring: Keyring;
  readonly #catalogue: Catalogue;
  readonly #wireApis = new Map<string, WireApi>();
  readonly #shelf: Shelf;

  private constructor(agentDir: string, env: Env) {
    this.#keyring = new Keyring(join(agentDir, "auth.json"), env);
    this.#catalogue = new Catalogue(agentDir, this.#keyring);
    this.#shelf = {
      catalogue: this.#catalogue,
      hasCredentials: (provider): boolean => this.hasCredentials(provider),
      of: (provider): Promise<KnownModel[]> => this.#modelsOf(provider, "chat"),
      available: (): Promise<KnownModel[]> => this.#list("chat", true),
      all: (): Promise<KnownModel[]> => this.#list("chat", false),
    };
  }

  static async open({ agentDir, env }: { agentDir: string; env: Env }): Promise<ModelRegistry> {
    const registry = new ModelRegistry(agentDir, env);
    await registry.reload();
    return registry;
  }

  /** Reads `models.json` and `auth.json` again. If one is broken, it rejects and what was read before stays. */
  async reload(): Promise<void> {
    this.#keyring.file.read();
    this.#keyring.stored();
    this.#catalogue.reload();
  }

  /** Waits for a token that is being renewed to be saved. To exit before that would lose the login. */
  close(): Promise<void> {
    this.#keyring.secrets.close();
    return this.#keyring.file.settled();
  }

  async resolve(query: ModelQuery): Promise<ModelChoice> {
    const match = await resolvePattern(this.#shelf, query);
    const model = await this.#readied(match.model);
    if (!isDiscovered(this.#provider(model.provider)) || model.contextWindow >= WORKABLE_WINDOW)
      return { ...match, model };
    const advice =
      model.provider === "ollama"
        ? "Start Ollama with OLLAMA_CONTEXT_LENGTH=32768 or more."
        : "Load it with 32768 or more.";
    return {
      ...match,
      model,
      warning: `${referenceOf(model)} has a context window of only ${model.contextWindow} tokens. ${advice}`,
    };
  }

  /** The available models that the patterns stand for, in their order. */
  async scope(patterns: readonly string[], onWarning?: (message: string) => void): Promise<ModelChoice[]> {
    const choices = new Map<string, ModelChoice>();
    for (const pattern of patterns) {
      const matches = await expandPattern(this.#shelf, pattern.trim());
      if (matches.length === 0) onWarning?.(`No model that has credentials matches "${pattern}".`);
      for (const match of matches)
        if (!choices.has(referenceOf(match.model)))
          choices.set(referenceOf(match.model), { ...match, model: specOf(match.model) });
    }
    return [...choices.values()];
  }

  /** The models that have credentials. Pass the one that a user picks through `find`, which readies a local one. */
  async available(type: ModelType = "chat"): Promise<ModelSpec[]> {
    return (await this.#list(type, true)).map(specOf);
  }

  async all(type: ModelType = "chat"): Promise<ModelSpec[]> {
    return (await this.#list(type, false)).map(specOf);
  }

  /** Rejects with the cause if the provider is a server that does not answer. */
  async modelsOf(provider: string, type: ModelType = "chat"): Promise<ModelSpec[]> {
    return (await this.#modelsOf(this.#provider(provider), type)).map(specOf);
  }

  async find(provider: string, id: string, type: ModelType = "chat"): Promise<ModelSpec | undefined> {
    const known = this.#catalogue.provider(provider);
    const model = known && (await this.#modelsIfUp(known, type)).find((other) => other.id === id);
    return model && this.#readied(model);
  }

  /** The usual model of `provider`, or else of the first that has credentials. A login counts before a variable. */
  async defaultModel(provider?: string): Promise<ModelSpec | undefined> {
    const usable = this.#catalogue.providers().filter(({ id }) => this.hasCredentials(id));
    const stored = this.#keyring.stored();
    usable.sort((a, b) => Number(stored.has(b.id)) - Number(stored.has(a.id)));
    for (const known of provider ? [this.#provider(provider)] : usable) {
      const models = await this.#modelsIfUp(known, "chat");
      const ids = [known.registered?.getDefaultModelId?.(), declaredModelsOf(known)[0]?.id, await this.#usualId(known)];
      const model = ids.flatMap((id) => models.filter((other) => other.id === id))[0] ?? models[0];
      if (model) return this.#readied(model);
    }
    return undefined;
  }

  hasCredentials(provider: string): boolean {
    const known = this.#catalogue.provider(provider);
    return known !== undefined && (this.#keyring.sourceOf(known) !== undefined || this.#catalogue.isReached(known));
  }

  /** A key for this process alone, above every other source. */
  setRuntimeKey(provider: string, key: string): void {
    this.#keyring.setRuntimeKey(provider, key);
  }

  /** The address is always the one that is configured now: a spec may come from a stranger's log. */
  async accessTo(model: ModelSpec): Promise<Access> {
    const provider = this.#provider(model.provider);
    const known =
      (await this.#catalogue.listed(provider, model.id, model.api)) ??
      (await this.#catalogue.unlisted(provider, model.id, model.api));
    if (!known) throw new UserError(`The provider ${provider.id} has no model "${model.id}".`);
    return this.#keyring.accessTo(provider, known);
  }

  /** Where other parts of the program put the credentials that they hold. */
  get vault(): Secrets {
    return this.#keyring.secrets;
  }

  secrets(): readonly string[] {
    this.#keyring.stored();
    return this.#keyring.secrets.list;
  }

  providers(): ProviderStatus[] {
    return this.#catalogue.providers().map((provider) => statusOf(provider, this.#keyring));
  }

  /** Throws if there is no such provider. */
  provider(id: string): ProviderStatus {
    return statusOf(this.#provider(id), this.#keyring);
  }

  /** The key or token that the provider's requests carry. A sign-in is renewed unless it lasts `minLifetimeMs`. */
  async keyOf(provider: string, minLifetimeMs?: number): Promise<string | undefined> {
    const known = this.#provider(provider);
    const [model] = await this.#catalogue.modelsOf(known);
    if (!model) throw new UserError(`The provider ${provider} has no models.`);
    return (await this.#keyring.credentialFor(known, model, minLifetimeMs)).key;
  }

  /** Gets a credential from the user and saves it. With no `method`, the user is asked if there is a choice. */
  async login(provider: string, ui: LoginUi, method?: LoginMethod): Promise<void> {
    const { login } = await import("./credentials/login.ts");
    await login(this.#provider(provider), { ui, method, keyring: this.#keyring, catalogue: this.#catalogue });
    await this.#catalogue.forget(provider);
  }

  /** Removes the provider's entry from `auth.json`, and tells whether there was one. */
  async logout(provider: string): Promise<boolean> {
    if (!this.#keyring.stored().has(provider)) return false;
    await this.#keyring.file.modify(provider, async () => undefined);
    await this.#catalogue.forget(provider);
    return true;
  }

  /** Puts questions to a classifier model. It never rejects: a failure is a result with `errorMessage`. */
  async classify(
    model: { provider: string; id: string },
    context: ClassifierContext,
    options: ClassifierOptions = {},
  ): Promise<ClassifierResult> {
    const { classify } = await import("./classifier/classify.ts");
    return classify(model, context, options, async () => {
      const provider = this.#provider(model.provider);
      const listed = (await this.#modelsOf(provider, "classifier")).find(({ id }) => id === model.id);
      if (!listed) throw new UserError(`The provider ${provider.id} has no classifier model "${model.id}".`);
      const access = await this.#keyring.accessTo(provider, listed);
      return { model: listed, access, own: provider.registered?.classifiers?.[listed.api] };
    });
  }

  async wireApi(name: string): Promise<WireApi> {
    return this.#wireApis.get(name) ?? loadWireApi(name);
  }

  registerWireApi(name: string, wireApi: WireApi): void {
    this.#wireApis.set(name, wireApi);
  }

  unregisterWireApi(name: string): void {
    this.#wireApis.delete(name);
  }

  /** Adds a provider, or lies over a known one. `models` replaces that provider's models. */
  registerProvider(name: string, config: ProviderConfig): void {
    this.#catalogue.register(name, config);
  }

  unregisterProvider(name: string): void {
    this.#catalogue.unregister(name);
  }

  #provider(id: string): Provider {
    const provider = this.#catalogue.provider(id);
    if (!provider)
      throw unknownProvider(
        id,
        this.#catalogue.providers().map((other) => other.id),
      );
    return provider;
  }

  async #usualId({ id, builtIn }: Provider): Promise<string | undefined> {
    if (id !== "amazon-bedrock" || !builtIn?.defaultModel) return builtIn?.defaultModel;
    return (await import("./bedrock/regions.ts")).regionalId(builtIn.defaultModel, this.#keyring.envOf(id));
  }

  async #readied(model: KnownModel): Promise<ModelSpec> {
    return specOf(await this.#catalogue.readied(this.#provider(model.provider), model));
  }

  async #modelsOf(provider: Provider, type: ModelType): Promise<KnownModel[]> {
    return (await this.#catalogue.modelsOf(provider)).filter((model) => typeOf(model) === type);
  }

  /** A service that is asked for its models, and is down, has none. */
  #modelsIfUp(provider: Provider, type: ModelType): Promise<KnownModel[]> {
    const isLive = isDiscovered(provider) || provider.registered?.refreshModels;
    return isLive ? this.#modelsOf(provider, type).catch(() => []) : this.#modelsOf(provider, type);
  }

  /** A local server that the user has not named is never contacted. */
  async #list(type: ModelType, onlyAvailable: boolean): Promise<KnownModel[]> {
    const providers = this.#catalogue
      .providers()
      .filter((provider) => this.hasCredentials(provider.id) || !(onlyAvailable || isDiscovered(provider)));
    const models = (await Promise.all(providers.map((provider) => this.#modelsIfUp(provider, type)))).flat();
    // A ChatGPT plan covers chat models only.
    return onlyAvailable && type !== "chat" ? models.filter((model) => !model.compat?.chatGptSignIn) : models;
  }
}
