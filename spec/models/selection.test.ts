import { Check } from "@sinclair/typebox/value";
import { expect, test } from "vitest";
import { ModelSpec } from "../../events/model.ts";
import { BUILT_IN } from "../../providers/catalogue/built-in.ts";
import { gateway, home } from "./support.ts";

const named = ({ model, thinkingLevel }: any) =>
  `${model.provider}/${model.id}${thinkingLevel ? ` at ${thinkingLevel}` : ""}`;
const ids = [
  "opus-4-9",
  "opus-robotics",
  "opus-70b",
  "opus-4-10",
  "opus-4-10-20260101",
  "opus-4-10-mini",
  "qwen3:8b",
  "qwen3:high",
  "lab/tiny",
];
const shop = {
  providers: { shop: gateway("https://shop.test/v1", { apiKey: "k", models: ids.map((id) => ({ id })) }) },
};

test.each([
  ["shop/opus-4-9", "shop/opus-4-9"],
  ["SHOP/Opus-4-9", "shop/opus-4-9"],
  ["opus", "shop/opus-4-10"],
  ["opus-4.9:low", "shop/opus-4-9 at low"],
  ["shop/mini", "shop/opus-4-10-mini"],
  ["qwen3:8b", "shop/qwen3:8b"],
  ["qwen3:8b:max", "shop/qwen3:8b at max"],
  ["qwen3:high", "shop/qwen3:high"],
  ["lab/tiny", "shop/lab/tiny"],
])("%s selects %s", async (pattern, expected) => {
  const registry = await home({ "models.json": shop }).open();
  expect(named(await registry.resolve({ pattern }))).toBe(expected);
});

test.each([
  [{ pattern: "shop/opsu-4-9" }, /shop has no model "opsu-4-9"\. Did you mean shop\/opus-4-9/],
  [{ pattern: "shop/opus-4-9:hihg" }, /thinking levels are off, minimal/],
  [{ pattern: "zzzzzzzzzz" }, /No model matches "zzzzzzzzzz".*--list-models/],
  [{ pattern: "x", provider: "antropic" }, /no provider "antropic"\. Did you mean anthropic/],
  [{ pattern: "github-copilot/gpt-6" }, /no provider "github-copilot"\. GitHub/],
  [{ pattern: "constructor/x" }, /no provider "constructor"/],
])("%o is refused with a way forward", async (query, message) => {
  const registry = await home({ "models.json": shop }).open();
  await expect(registry.resolve(query)).rejects.toThrow(message);
});

test("credentials choose between providers, and then the model's maker does", async () => {
  const pick = async (env: Record<string, string>) =>
    (await (await home({}, env).open()).resolve({ pattern: "sonnet" })).model.provider;
  expect(await pick({ OPENROUTER_API_KEY: "k" })).toBe("openrouter");
  expect(await pick({ OPENROUTER_API_KEY: "k", ANTHROPIC_API_KEY: "k" })).toBe("anthropic");
  await expect(pick({ OPENROUTER_API_KEY: "k", AI_GATEWAY_API_KEY: "k" })).rejects.toThrow(
    /Name one:\n {2}openrouter\/.*\n {2}vercel/,
  );
});

test("a family's name means the provider's usual model", async () => {
  const registry = await home({}, { GEMINI_API_KEY: "k" }).open();
  expect((await registry.resolve({ pattern: "gemini" })).model).toEqual(await registry.defaultModel());
});

test("the provider that a key on the command line goes to is never guessed", async () => {
  const registry = await home({}, { GROQ_API_KEY: "k" }).open();
  const { id } = (await registry.defaultModel())!;
  expect(named(await registry.resolve({ pattern: id }))).toBe(`groq/${id}`);
  expect((await registry.resolve({ pattern: id, hasOwnKey: true })).model.provider).toBe(id.split("/")[0]);
  await expect(registry.resolve({ pattern: "sonnet", hasOwnKey: true })).rejects.toThrow(/Several providers/);
});

test("a model newer than the catalogue takes after its nearest relative, with a warning", async () => {
  const registry = await home({}, { ANTHROPIC_API_KEY: "key" }).open();
  const { model: relative } = await registry.resolve({ pattern: "anthropic/opus" });
  const { model, thinkingLevel, warning } = await registry.resolve({ pattern: "anthropic/claude-opus-99:high" });
  expect(model).toEqual({
    ...relative,
    id: "claude-opus-99",
    isUnpriced: true,
    name: "claude-opus-99",
    cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
  });
  expect(thinkingLevel).toBe("high");
  expect(warning).toMatch(/not in the catalogue/);
  expect(await registry.accessTo(model)).toMatchObject({ apiKey: "key", baseUrl: "https://api.anthropic.com" });
});

test("a scope keeps the order of its patterns, expands globs, and reports what matches nothing", async () => {
  const registry = await home({ "models.json": shop }).open();
  const warnings: string[] = [];
  const scope = await registry.scope(["tiny", "shop/OPUS-4-10-*:low", "*tiny", "sonnet", "qwen3:*"], (text) =>
    warnings.push(text),
  );
  expect(scope.map(named)).toEqual([
    "shop/lab/tiny",
    "shop/opus-4-10-20260101 at low",
    "shop/opus-4-10-mini at low",
    "shop/qwen3:8b",
    "shop/qwen3:high",
  ]);
  expect(warnings).toEqual(['No model that has credentials matches "sonnet".']);
});

test("with no credentials there is no default model, and none is available", async () => {
  const registry = await home().open();
  expect(await registry.defaultModel()).toBeUndefined();
  expect(await registry.available()).toEqual([]);
});

test("each hosted provider's key alone gives its default model, and reaches every one of its models", async () => {
  const hosted = [...BUILT_IN].filter(([, { defaultModel }]) => defaultModel);
  expect(hosted.length).toBeGreaterThan(30);
  const account = { CLOUDFLARE_ACCOUNT_ID: "acct", CLOUDFLARE_GATEWAY_ID: "gate", AZURE_OPENAI_RESOURCE_NAME: "res" };
  for (const [id, { keyVariable, defaultModel }] of hosted) {
    const registry = await home({}, { ...account, [keyVariable!]: "the-key\n" }).open();
    const first = hosted.find(([, other]) => other.keyVariable === keyVariable)![0];
    expect((await registry.defaultModel())?.provider).toBe(first);
    expect((await registry.defaultModel(id))?.id).toBe(defaultModel);
    for (const model of await registry.modelsOf(id)) {
      expect(Check(ModelSpec, model) && model.contextWindow > 0 && model.maxTokens > 0, `${id}/${model.id}`).toBe(true);
      await registry.wireApi(model.api);
      const { apiKey, headers, baseUrl } = await registry.accessTo(model);
      expect(apiKey ?? headers?.["cf-aig-authorization"]).toMatch(/the-key$/);
      expect(baseUrl).toMatch(/^https:\/\/[^A-Z]+$/);
    }
  }
});
