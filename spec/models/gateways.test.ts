import { expect, test } from "vitest";
import { accessOf, home, user } from "./support.ts";

const GATEWAY = { ANTHROPIC_BASE_URL: "https://gate.test" };
const saved = (rest: object = {}) => ({ "auth.json": { anthropic: { type: "api_key", key: "saved", ...rest } } });
const reach = async (files: Record<string, object>, env: Record<string, string>, model = "anthropic/opus") =>
  accessOf(await home(files, env).open(), model);

test.each([
  ["anthropic/opus", "ANTHROPIC", "https://gate.test/claude/v1/", "https://gate.test/claude"],
  ["openai/gpt", "OPENAI", "https://gate.test/v1", "https://gate.test/v1"],
  ["openai/gpt", "OPENAI", "https://api.openai.com", "https://api.openai.com/v1"],
  ["groq/gpt", "GROQ", "https://gate.test", "https://gate.test/openai/v1"],
  ["groq/gpt", "GROQ", "https://gate.test/openai/v1", "https://gate.test/openai/v1"],
])("%s with %s_BASE_URL=%s is reached at %s", async (model, vendor, address, baseUrl) => {
  const env = { [`${vendor}_BASE_URL`]: address, [`${vendor}_API_KEY`]: "key" };
  expect(await reach({}, env, model)).toMatchObject({ baseUrl, apiKey: "key" });
});

test("a gateway gets its own token, and no key that is the vendor's", async () => {
  const env = { ...GATEWAY, ANTHROPIC_API_KEY: "vendor", ANTHROPIC_AUTH_TOKEN: "gateway" };
  expect(await reach(saved(), env)).toMatchObject({ baseUrl: "https://gate.test", apiKey: "gateway" });
  await expect(reach(saved(), GATEWAY)).rejects.toThrow("is not sent to https://gate.test");
  expect(await reach(saved({ origins: ["https://gate.test"] }), GATEWAY)).toMatchObject({ apiKey: "saved" });
});

test("a gateway's token goes to no other host, even if its address is mistyped", async () => {
  const env = { ...GATEWAY, ANTHROPIC_AUTH_TOKEN: "gateway" };
  const elsewhere = { "models.json": { providers: { anthropic: { baseUrl: "https://other.test" } } } };
  await expect(reach(elsewhere, env)).rejects.toThrow("is not sent to https://other.test");
  await expect(reach({}, { ...env, ANTHROPIC_BASE_URL: "gate.test" })).rejects.toThrow("ANTHROPIC_BASE_URL is not");
});

test("a login beside a gateway says whose key it wants, and that key stays away from the vendor", async () => {
  const box = home({}, GATEWAY);
  const asked: string[] = [];
  const ask = async ({ message }: { message: string }) => (asked.push(message) ? "typed" : undefined);
  await (await box.open()).login("anthropic", user([], { ask }));
  expect(asked).toEqual(["API key for the gateway in ANTHROPIC_BASE_URL"]);
  await expect(reach({ "auth.json": box.auth() }, {})).rejects.toThrow("not sent to https://api.anthropic.com");
});
