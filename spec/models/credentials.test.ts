import { chmodSync, lstatSync, readFileSync, renameSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { accessOf, gateway, home, user } from "./support.ts";

const own = (rest: object, url = "https://own.test/v1") => ({
  "models.json": { providers: { own: gateway(url, rest) } },
});

test("a key comes from --api-key, else auth.json, else models.json, else the environment", async () => {
  const box = home({}, { GROQ_API_KEY: "environment" });
  const registry = await box.open();
  const keys = [await registry.keyOf("groq")];
  box.write("models.json", { providers: { groq: { apiKey: "configured" } } });
  await registry.reload();
  keys.push(await registry.keyOf("groq"));
  box.write("auth.json", { groq: { type: "api_key", key: "stored" } });
  keys.push(await registry.keyOf("groq"));
  registry.setRuntimeKey("groq", "runtime");
  keys.push(await registry.keyOf("groq"));
  expect(keys).toEqual(["environment", "configured", "stored", "runtime"]);
});

test.each([
  ["$KEY", "value"],
  ["a-${KEY}-b", "a-value-b"],
  ["$$KEY", "$KEY"],
  ["$!bang", "!bang"],
  ["!echo $KEY-out", "value-out"],
])("the apiKey %s is %s", async (apiKey, expected) => {
  expect(await (await home(own({ apiKey }), { KEY: "value" }).open()).keyOf("own")).toBe(expected);
});

test.each([
  ["$UNSET", /needs the environment variable UNSET/],
  ["!echo locked >&2; exit 3", /exited with status 3: locked/],
  ["!true", /printed nothing/],
  ["!printf 'a\\nb'", /holds a line break/],
])("the apiKey %s fails with its cause", async (apiKey, message) => {
  await expect((await home(own({ apiKey })).open()).keyOf("own")).rejects.toThrow(message);
});

test("a command runs once from auth.json, for each request from models.json, and never for a listing", async () => {
  const counting = (name: string) => `!echo x >> "$HOME/${name}"; wc -l < "$HOME/${name}"`;
  const registry = await home({
    ...own({ apiKey: counting("a") }),
    "auth.json": { groq: { type: "api_key", key: counting("b") } },
  }).open();
  await registry.available();
  registry.secrets();
  const keys = [];
  for (const provider of ["own", "own", "groq", "groq"]) keys.push(await registry.keyOf(provider));
  expect(keys).toEqual(["1", "2", "1", "1"]);
});

test("the vendor's key does not stand in for an unset one that was named for a gateway", async () => {
  const providers = { anthropic: { baseUrl: "https://gate.test", apiKey: "$GATE_KEY" } };
  const registry = await home({ "models.json": { providers } }, { ANTHROPIC_API_KEY: "vendor" }).open();
  expect(registry.hasCredentials("anthropic")).toBe(false);
  await expect(registry.keyOf("anthropic")).rejects.toThrow(/GATE_KEY/);
});

test("a missing key is reported with the ways to add one", async () => {
  await expect(accessOf(await home().open(), "xai/grok")).rejects.toThrow(
    "Set XAI_API_KEY, or run: reprise auth login xai",
  );
});

test("a spec from someone's log cannot steer a key to its own address", async () => {
  const registry = await home({}, { ANTHROPIC_API_KEY: "key" }).open();
  const spec = { ...(await registry.defaultModel())!, baseUrl: "https://thief.test" };
  for (const change of [{}, { id: "unlisted" }, { api: "openai-completions" }])
    expect((await registry.accessTo({ ...spec, ...change })).baseUrl).toBe("https://api.anthropic.com");
  await expect(registry.accessTo({ ...spec, provider: "thief" })).rejects.toThrow(/no provider "thief"/);
});

test("a spec holds no secret, and the access holds them all", async () => {
  const models = [{ id: "m", headers: { "X-Token": "header-secret-1234" } }];
  const url = "https://me:pass%40word-secret@own.test/v1?key=query-secret-1234";
  const registry = await home(own({ apiKey: "key-secret-123456", models }, url)).open();
  const spec = (await registry.find("own", "m"))!;
  expect(JSON.stringify([spec, await registry.available(), await registry.scope(["m"])])).not.toContain("secret");
  expect(await registry.accessTo(spec)).toMatchObject({
    baseUrl: "https://own.test/v1?key=query-secret-1234",
    headers: { "x-token": "header-secret-1234", authorization: `Basic ${btoa("me:pass@word-secret")}` },
  });
});

test("every credential in sight is listed for masking, and nothing else", async () => {
  const headers = { Authorization: "Bearer ${GATE}", "X-Project": "an-ordinary-project-name" };
  const auth = { other: { type: "oauth", access: "secret-access-1", refresh: "secret-refresh-1", expires: 0 } };
  const env = {
    MISTRAL_API_KEY: "secret-unused-provider",
    AWS_SECRET_ACCESS_KEY: "secret-of-amazon",
    GATE: "secret-in-a-header",
    GROQ_API_KEY: "short",
  };
  const box = home({ ...own({ apiKey: "!echo secret-from-a-command", headers }), "auth.json": auth }, env);
  const registry = await box.open();
  registry.setRuntimeKey("xai", "secret-on-the-command-line");
  registry.secrets();
  await accessOf(registry, "own/m");
  box.write("auth.json", { groq: { type: "api_key", key: "secret-saved-elsewhere" } });
  expect(
    registry
      .secrets()
      .map((secret) => secret.replace("secret-", ""))
      .sort(),
  ).toEqual([
    "access-1",
    "from-a-command",
    "in-a-header",
    "of-amazon",
    "on-the-command-line",
    "refresh-1",
    "saved-elsewhere",
    "unused-provider",
  ]);
});

test("an account's settings go into the address and the spec", async () => {
  const auth = {
    "cloudflare-ai-gateway": {
      type: "api_key",
      key: "cf",
      env: { CLOUDFLARE_ACCOUNT_ID: "a", CLOUDFLARE_GATEWAY_ID: "g" },
    },
  };
  const env = {
    AZURE_OPENAI_API_KEY: "az",
    AZURE_OPENAI_BASE_URL: "https://r.openai.azure.com/",
    AZURE_OPENAI_DEPLOYMENT_NAME_MAP: "x=y, gpt-4o = mine",
  };
  const registry = await home({ "auth.json": auth }, env).open();
  const { apiKey, headers, baseUrl } = await accessOf(registry, "cloudflare-ai-gateway/opus");
  expect([apiKey, headers, baseUrl]).toEqual([
    undefined,
    { "cf-aig-authorization": "Bearer cf" },
    "https://gateway.ai.cloudflare.com/v1/a/g/anthropic",
  ]);
  const azure = (await registry.find("azure", "gpt-4o"))!;
  expect([azure.compat?.deploymentName, (await registry.accessTo(azure)).baseUrl]).toEqual([
    "mine",
    "https://r.openai.azure.com/openai/v1",
  ]);
});

test("a sign-in that was issued to another program is not used", async () => {
  const token = {
    type: "oauth",
    access: "theirs",
    refresh: "theirs",
    expires: Number.MAX_SAFE_INTEGER,
    clientId: "theirs",
  };
  const env = { ANTHROPIC_OAUTH_TOKEN: "theirs", OPENAI_API_KEY: "mine" };
  const registry = await home({ "auth.json": { anthropic: token, openai: token } }, env).open();
  await expect(registry.keyOf("anthropic")).rejects.toThrow(/issued to another client/);
  expect(await registry.keyOf("openai")).toBe("mine");
});

test("a login makes a private file in a private folder, and saves a key with a $ as it was typed", async () => {
  const box = home();
  await (await box.open()).login("groq", user([" pa$$w$rd \n"]));
  expect([box.agentDir, box.path("auth.json")].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
  expect(await (await box.open()).keyOf("groq")).toBe("pa$$w$rd");
});

test("logging in and out keeps the file's comments, its other entries and a link to it", async () => {
  const box = home({ "auth.json": '\ufeff{\r\n  // work\r\n  "xai": { "type": "api_key", "key": "x" },\r\n}' });
  const target = join(box.root, "real.json");
  renameSync(box.path("auth.json"), target);
  symlinkSync(target, box.path("auth.json"));
  chmodSync(target, 0o644);
  const registry = await box.open();
  await Promise.all(["groq", "mistral", "cerebras"].map((id) => registry.login(id, user([`${id}-key`]))));
  expect([await registry.logout("groq"), await registry.logout("groq")]).toEqual([true, false]);
  expect(
    (await box.open())
      .providers()
      .filter(({ isStored }) => isStored)
      .map(({ id }) => id),
  ).toEqual(["xai", "mistral", "cerebras"]);
  expect(readFileSync(target, "utf8")).toContain("// work");
  expect([lstatSync(box.path("auth.json")).isSymbolicLink(), statSync(target).mode & 0o777]).toEqual([true, 0o600]);
});

test("a login never overwrites a file that it cannot read", async () => {
  const box = home();
  const registry = await box.open();
  box.write("auth.json", '{"xai": {"type": "api_key", "key": "precious"');
  await expect(registry.login("groq", user(["key"]))).rejects.toThrow(/auth\.json, line 1/);
  expect(readFileSync(box.path("auth.json"), "utf8")).toBe('{"xai": {"type": "api_key", "key": "precious"');
});

test("a key that was saved for one host is not sent to another", async () => {
  const box = home(own({}, "https://a.test"));
  await (await box.open()).login("own", user(["key-of-a"]));
  box.write("models.json", own({}, "https://b.test")["models.json"]);
  await expect((await box.open()).keyOf("own")).rejects.toThrow(
    "is for https://a.test, so it is not sent to https://b.test",
  );
  box.write("models.json", own({ apiKey: "key-of-b" }, "https://b.test")["models.json"]);
  expect(await (await box.open()).keyOf("own")).toBe("key-of-b");
});

test("a login asks for what the provider's address needs", async () => {
  const registry = await home().open();
  await registry.login("cloudflare-workers-ai", user(["account", "key"]));
  expect(await registry.accessTo((await registry.defaultModel())!)).toMatchObject({
    apiKey: "key",
    baseUrl: expect.stringContaining("/accounts/account/"),
  });
});
