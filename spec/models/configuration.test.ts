import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { accessOf, gateway, home } from "./support.ts";

const withProviders = (providers: object, env = {}) => home({ "models.json": { providers } }, env);

test("a declared model gets defaults, its provider's compat, and the overrides for its id", async () => {
  const models = [
    { id: "m", compat: { b: 2 }, cost: { input: 1, output: 2 }, samplingParamsByThinkingLevel: { off: { a: 1 } } },
  ];
  const modelOverrides = { m: { cost: { output: 9 }, samplingParamsByThinkingLevel: { off: { b: 2 } } }, unknown: {} };
  const registry = await withProviders({
    own: gateway("https://own.test/v1", { compat: { a: 1, b: 1 }, models, modelOverrides }),
  }).open();
  expect(await registry.find("own", "m")).toEqual({
    ...{ id: "m", name: "m", provider: "own", api: "openai-completions", baseUrl: "https://own.test/v1" },
    ...{ reasoning: false, input: ["text"], contextWindow: 128_000, maxTokens: 16_384 },
    cost: { input: 1, output: 9, cacheRead: 0, cacheWrite: 0 },
    compat: { a: 1, b: 2 },
    samplingParamsByThinkingLevel: { off: { a: 1, b: 2 } },
  });
});

test("a baseUrl alone moves a built-in provider, with its models and its key", async () => {
  const registry = await withProviders(
    { openrouter: { baseUrl: "https://eu.test/api/v1" } },
    { OPENROUTER_API_KEY: "key" },
  ).open();
  const addresses = new Set((await registry.available()).map(({ api, baseUrl }) => `${api} ${baseUrl}`));
  expect([...addresses].sort()).toEqual([
    "anthropic-messages https://eu.test/api",
    "openai-completions https://eu.test/api/v1",
  ]);
  expect(await registry.accessTo((await registry.defaultModel())!)).toMatchObject({
    apiKey: "key",
    baseUrl: "https://eu.test/api/v1",
  });
});

test("a model added to a built-in provider is served where the others are", async () => {
  const registry = await withProviders({ anthropic: { models: [{ id: "next" }] } }).open();
  expect(await registry.find("anthropic", "next")).toMatchObject({
    api: "anthropic-messages",
    baseUrl: "https://api.anthropic.com",
  });
  expect((await registry.modelsOf("anthropic")).length).toBeGreaterThan(1);
});

test.each([
  [
    { models: [{ id: "m", contextWindow: "32000" }] },
    /line 9: "providers.own.models\[0\].contextWindow" is wrong: expected integer/,
  ],
  [{ baseUrl: "localhost:8000" }, /line 4: "providers.own.baseUrl" must be an address/],
  [{ api: undefined }, /line 6: "providers.own.models\[0\].api" is missing/],
  [{ baseUrl: undefined, baseURL: "https://x.test" }, /line 10: "providers.own.baseURL" .*"baseUrl"/],
  [
    { models: [{ id: "m", context_window: 1 }] },
    /line 9: "providers.own.models\[0\].context_window" .*"contextWindow"/,
  ],
  [{ api: "typesafe-system-one" }, /"providers.own.models\[0\].type" must be "classifier"/],
  [{ headers: { "X Y": "1" } }, /"providers.own.headers.X Y" is not a header name/],
])("the fault in %o is named with its file, line and field", async (change, message) => {
  const opening = withProviders({ own: gateway("https://own.test", change) }).open();
  await expect(opening).rejects.toThrow(/models\.json, line/);
  await expect(opening).rejects.toThrow(message);
});

test("a file of Pi's opens, though reprise has no use for parts of it", async () => {
  const models = [
    { id: "m", promptCache: { short: 300 } },
    { id: "painter", type: "image", api: "openrouter-images" },
  ];
  const registry = await withProviders({
    own: gateway("http://127.0.0.1:9/v1", { models, imageModelOverrides: {} }),
    "github-copilot": { models: [{ id: "gpt" }] },
  }).open();
  expect((await registry.available()).map(({ id }) => id)).toEqual(["m"]);
});

test("a reload takes up an edit, and a broken edit leaves what was there", async () => {
  const box = withProviders({ own: gateway("https://own.test") });
  const registry = await box.open();
  box.write("models.json", { providers: { own: gateway("https://own.test", { models: [{ id: "new" }] }) } });
  await registry.reload();
  box.write("models.json", "{");
  await expect(registry.reload()).rejects.toThrow(/line 1/);
  expect((await registry.modelsOf("own")).map(({ id }) => id)).toEqual(["new"]);
});

test("a registered provider lies over a built-in one until it is unregistered", async () => {
  const registry = await home({}, { ANTHROPIC_API_KEY: "key", GATE: "open" }).open();
  const before = await registry.available();
  registry.registerProvider("anthropic", { baseUrl: "https://gate.test", headers: { "X-Gate": "$GATE" } });
  expect(await accessOf(registry, "opus")).toMatchObject({
    apiKey: "key",
    baseUrl: "https://gate.test",
    headers: { "x-gate": "open" },
  });
  registry.registerProvider("anthropic", { models: [{ id: "only" }] });
  expect(await registry.available()).toMatchObject([{ id: "only", baseUrl: "https://gate.test" }]);
  registry.unregisterProvider("anthropic");
  expect(await registry.available()).toEqual(before);
  expect(() => registry.registerProvider("own", { models: [{ id: "m" }] })).toThrow(
    /provider own: "models.0.api" is missing/,
  );
});

test("a registered provider may ask its service for models, and has its listed ones while that is down", async () => {
  const registry = await home().open();
  registry.registerProvider("up", {
    ...gateway("https://up.test", { apiKey: "k" }),
    refreshModels: async () => [{ id: "live" }],
  });
  registry.registerProvider("down", {
    ...gateway("https://down.test", { apiKey: "k" }),
    refreshModels: () => Promise.reject(new Error("down")),
  });
  expect((await registry.available()).map(({ id }) => id)).toEqual(["live", "m"]);
});

test("only the data of the provider in use is loaded", () => {
  const box = withProviders(
    { own: gateway("https://own.test", { apiKey: "k" }) },
    { XAI_API_KEY: "k", GROQ_API_KEY: "k" },
  );
  box.write("spy.cjs", 'process.on("exit", () => console.error(Object.keys(require.cache).join("\\n")))');
  const dist = join(import.meta.dirname, "../../dist");
  const dataChunks = readdirSync(dist).filter(
    (file) => file.endsWith(".cjs") && readFileSync(join(dist, file), "utf8").includes("pi-ai 1."),
  );
  const loadedFor = (model: string) => {
    const args = ["-r", box.path("spy.cjs"), join(dist, "reprise.cjs"), "auth", "check", "--model", model];
    const { stderr } = spawnSync(process.execPath, args, { env: box.env, encoding: "utf8" });
    return dataChunks.filter((file) => stderr.includes(file));
  };
  expect(loadedFor("own/m")).toEqual([]);
  expect(loadedFor("xai/grok")).toEqual([expect.stringMatching(/^xai-/)]);
});
