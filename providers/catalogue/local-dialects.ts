import type { KnownModel } from "./model.ts";

/** A GET, or with a body a POST, to a path under the server's root. */
export type Ask = <Reply>(path: string, body?: object) => Promise<Reply>;

export type Traits = Partial<KnownModel>;
type Listing = Traits & { id: string };

/** How one kind of local server describes its models. */
export interface Dialect {
  list(ask: Ask): Promise<Listing[]>;
  /** Loads the model if need be. A model's own limit says little: the server picks the window when it loads it. */
  inspect(ask: Ask, id: string): Promise<Traits>;
}

const inputOf = (hasVision: boolean | undefined): string[] => (hasVision ? ["text", "image"] : ["text"]);

interface OllamaModels {
  models?: { name: string; context_length?: number }[];
}

const ollama: Dialect = {
  async list(ask): Promise<Listing[]> {
    const [installed, loaded] = await Promise.all([ask<OllamaModels>("/api/tags"), ask<OllamaModels>("/api/ps")]);
    const windowOf = (id: string): number | undefined => loaded.models?.find(({ name }) => name === id)?.context_length;
    return (installed.models ?? [])
      .filter(({ name }) => !/embed/i.test(name))
      .map(({ name }) => ({ id: name, contextWindow: windowOf(name) }));
  },
  async inspect(ask, id): Promise<Traits> {
    type Shown = {
      capabilities?: string[];
      parameters?: string;
      remote_host?: string;
      model_info?: Record<string, number>;
    };
    const shown = await ask<Shown>("/api/show", { model: id });
    const loadedWindow = async (): Promise<number | undefined> =>
      (await ask<OllamaModels>("/api/ps")).models?.find(({ name }) => name === id)?.context_length;
    // A request with no prompt only loads the model.
    const load = (): Promise<unknown> => ask("/api/generate", { model: id, stream: false });
    const contextWindow = shown.remote_host
      ? Object.entries(shown.model_info ?? {}).find(([key]) => key.endsWith(".context_length"))?.[1]
      : ((await loadedWindow()) ?? (await load().then(loadedWindow)));
    const written = Number(/^num_ctx\s+(\d+)/m.exec(shown.parameters ?? "")?.[1]) || undefined;
    const reasoning = shown.capabilities?.includes("thinking") ?? false;
    return {
      contextWindow: contextWindow ?? written,
      input: inputOf(shown.capabilities?.includes("vision")),
      ...(reasoning && { reasoning, thinkingLevelMap: { off: "none", minimal: null } }),
    };
  },
};

const llamaCpp: Dialect = {
  async list(ask): Promise<Listing[]> {
    type Listed = { id: string; meta?: { n_ctx?: number }; architecture?: { output_modalities?: string[] } };
    const { data = [] } = await ask<{ data?: Listed[] }>("/v1/models");
    return data.flatMap(({ id, meta, architecture }): Listing[] => {
      const model = { id, contextWindow: meta?.n_ctx };
      if (architecture?.output_modalities?.includes("decisions"))
        return [{ ...model, type: "classifier", api: "typesafe-system-one" }];
      return [model, { ...model, type: "classifier", api: "llama-cpp-classify" }];
    });
  },
  async inspect(ask, id): Promise<Traits> {
    type Props = {
      default_generation_settings?: { n_ctx?: number };
      modalities?: { vision?: boolean };
      chat_template?: string;
    };
    const props = await ask<Props>(`/props?model=${encodeURIComponent(id)}`);
    // The template can only turn thinking on and off.
    const thinking = { reasoning: true, thinkingLevelMap: { minimal: null, low: null, high: null } };
    return {
      contextWindow: props.default_generation_settings?.n_ctx,
      input: inputOf(props.modalities?.vision),
      ...(props.chat_template?.includes("enable_thinking") && thinking),
    };
  },
};

const lmStudio: Dialect = {
  async list(ask): Promise<Listing[]> {
    const { data = [] } = await ask<{ data?: { id: string; type?: string; loaded_context_length?: number }[] }>(
      "/api/v0/models",
    );
    return data
      .filter(({ type }) => type !== "embeddings")
      .map(({ id, type, loaded_context_length }) => ({
        id,
        input: inputOf(type === "vlm"),
        contextWindow: loaded_context_length,
      }));
  },
  async inspect(ask, id): Promise<Traits> {
    const listed = async (): Promise<Traits> => (await lmStudio.list(ask)).find((model) => model.id === id) ?? {};
    const traits = await listed();
    if (traits.contextWindow) return traits;
    await ask("/v1/chat/completions", { model: id, messages: [{ role: "user", content: "." }], max_tokens: 1 });
    return listed();
  },
};

export const DIALECTS: Record<string, Dialect> = { ollama, "llama.cpp": llamaCpp, lmstudio: lmStudio };
