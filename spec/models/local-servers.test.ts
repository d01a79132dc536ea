import { expect, test } from "vitest";
import { home, serve, user } from "./support.ts";

async function ollama(window: number) {
  const loaded = new Set<string>();
  return serve(({ path, body }) => {
    if (path === "/api/tags")
      return {
        models: [{ name: "qwen3:8b" }, { name: "llama:latest" }, { name: "llama:3b" }, { name: "nomic-embed-text" }],
      };
    if (path === "/api/ps") return { models: [...loaded].map((name) => ({ name, context_length: window })) };
    if (path === "/api/show")
      return { capabilities: ["tools", "thinking", "vision"], model_info: { "qwen3.context_length": 262_144 } };
    return path === "/api/generate" && loaded.add(body.model) && { done: true };
  });
}

test("Ollama's window is the one that it loads the model with, not the model's limit", async () => {
  const server = await ollama(32_768);
  const env = { OLLAMA_HOST: server.url.replace("http://127.0.0.1", "0.0.0.0"), OLLAMA_API_KEY: "for-the-cloud" };
  const registry = await home({}, env).open();
  expect((await registry.available()).map(({ id }) => id)).toEqual(["qwen3:8b", "llama:latest", "llama:3b"]);
  expect(server.seen.map(({ path }) => path)).not.toContain("/api/generate");
  const { model, thinkingLevel, warning } = await registry.resolve({ pattern: "ollama/qwen3:8b:low" });
  expect(model).toMatchObject({
    baseUrl: `${server.url}/v1`,
    contextWindow: 32_768,
    reasoning: true,
    input: ["text", "image"],
  });
  expect([thinkingLevel, warning, (await registry.accessTo(model)).apiKey]).toEqual(["low", undefined, undefined]);
  expect((await registry.resolve({ pattern: "ollama/llama" })).model.id).toBe("llama:latest");
  await expect(registry.resolve({ pattern: "ollama/qwen4:8b" })).rejects.toThrow(/Did you mean ollama\/qwen3:8b/);
});

test("a window that is too small to work in is reported with its cure", async () => {
  const registry = await home({}, { OLLAMA_HOST: (await ollama(4096)).url }).open();
  expect((await registry.resolve({ pattern: "ollama/qwen" })).warning).toMatch(
    /only 4096 tokens.*OLLAMA_CONTEXT_LENGTH/,
  );
});

test("a llama.cpp server with one model answers to any name, at the address and with the key of a login", async () => {
  const server = await serve(({ path, headers }) => {
    if (headers.authorization !== "Bearer key") return new Response("", { status: 401 });
    if (path === "/v1/models") return { data: [{ id: "a b.gguf" }] };
    return (
      path === "/props?model=a%20b.gguf" && {
        default_generation_settings: { n_ctx: 20_000 },
        chat_template: "{{ enable_thinking }}",
      }
    );
  });
  const registry = await home().open();
  await registry.login("llama.cpp", user([`${server.url}/v1/`, "key"]));
  expect((await registry.resolve({ pattern: "llama.cpp/default" })).model).toMatchObject({
    id: "a b.gguf",
    contextWindow: 20_000,
    reasoning: true,
  });
});

test("LM Studio is made to load the model, and models.json still has the last word", async () => {
  let loaded: number | undefined;
  const server = await serve(({ path }) => {
    if (path === "/v1/chat/completions") loaded = 40_000;
    return {
      data: [
        { id: "lab/m", type: "vlm", max_context_length: 131_072, loaded_context_length: loaded },
        { id: "e", type: "embeddings" },
      ],
    };
  });
  const lmstudio = { baseUrl: server.url, modelOverrides: { "lab/m": { maxTokens: 77 } } };
  const registry = await home({ "models.json": { providers: { lmstudio } } }).open();
  expect(await registry.defaultModel()).toMatchObject({
    id: "lab/m",
    baseUrl: `${server.url}/v1`,
    contextWindow: 40_000,
    maxTokens: 77,
  });
  expect(await registry.available()).toHaveLength(1);
});

test("a server that is down is named when it is asked for, and passed over otherwise", async () => {
  const server = await serve(() => {});
  server.close();
  const registry = await home({}, { OLLAMA_HOST: server.url, HF_TOKEN: "key" }).open();
  await expect(registry.resolve({ pattern: "ollama/x" })).rejects.toThrow(
    /Cannot reach http:\/\/127[^\n]*\nIs Ollama running\?.*OLLAMA_HOST/,
  );
  expect((await registry.defaultModel())?.provider).toBe("huggingface");
});
