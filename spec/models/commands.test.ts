import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { gateway, home, serve } from "./support.ts";

test("a key can be piped in, checked, printed and removed", async () => {
  const box = home();
  expect(await box.run(["auth", "check", "--provider", "groq"])).toMatchObject({ code: 1, stdout: "not_ready\n" });
  const login = await box.run(["auth", "login", "groq"], "gsk-piped\n");
  expect([login.code, (login.stdout + login.stderr).includes("gsk-piped")]).toEqual([0, false]);
  expect((await box.run(["auth", "list"])).stdout).toMatch(/^groq +Groq +auth\.json$/m);
  const checked = await box.run(["auth", "check", "--model", "groq/oss", "--json"]);
  expect([checked.code, JSON.parse(checked.stdout)]).toEqual([
    0,
    { status: "ready", provider: "groq", authType: "api_key" },
  ]);
  expect((await box.run(["auth", "print-api-key", "--provider", "groq"])).stdout).toBe("gsk-piped\n");
  expect((await box.run(["auth", "logout", "groq"])).code).toBe(0);
  expect(box.auth()).toEqual({});
});

test.each([
  [["auth", "frobnicate"], 2, /has no command "frobnicate"/],
  [["auth", "check"], 2, /--provider/],
  [["auth", "check", "--provider", "nobody"], 2, /no provider "nobody"/],
  [["auth", "login", "groq", "sk-secret"], 2, /^(?!.*sk-secret).*Too many arguments/s],
  [["auth", "login", "groq", "--no-browser"], 1, /no sign-in/],
  [["auth", "login", "groq"], 130, /nothing was saved/],
  [["auth", "print-bearer-token", "--provider", "openai", "--min-expiry", "soon"], 2, /duration/],
  [["models", "--frobnicate"], 2, /--frobnicate/],
])("%j exits with %i and says why", async (args, code, message) => {
  const box = home();
  expect(await box.run(args)).toMatchObject({ code, stderr: expect.stringMatching(message) });
  expect(existsSync(box.path("auth.json"))).toBe(false);
});

test("the list shows the models that have credentials, as inert text, and can be searched", async () => {
  const models = [
    { id: "big\x1b[2J", contextWindow: 1_048_576, reasoning: true, cost: { input: 0.3, output: 15 } },
    { id: "small" },
  ];
  const box = home({ "models.json": { providers: { own: gateway("https://own.test", { apiKey: "k", models }) } } });
  expect((await box.run(["models"])).stdout.split("\n")).toEqual([
    "provider  model  context  max-out  thinking  images  $/M in  $/M out",
    "own       big    1M       16K      yes       no      0.3     15",
    "own       small  128K     16K      no        no      -       -",
    "",
  ]);
  expect((await box.run(["models", "list", "sml"])).stdout).toMatch(/^provider.*\nown +small.*\n$/);
  expect(await box.run(["models", "opus"])).toMatchObject({ code: 1, stderr: expect.stringContaining("--all") });
});

test("a refresh goes through the proxy in the user's settings", async () => {
  const site = await serve(() => ({ anthropic: { models: {} } }));
  const proxy = await serve(() => ({ anthropic: { models: {} } }));
  await home({ "settings.json": { httpProxy: proxy.url } }).run([
    "models",
    "refresh",
    "--from",
    `${site.url}/api.json`,
  ]);
  expect([proxy.seen.map(({ path }) => path), site.seen]).toEqual([[`${site.url}/api.json`], []]);
});

test("a refresh updates prices and adds models, but takes no address and survives a bad answer", async () => {
  const box = home({}, { ANTHROPIC_API_KEY: "key" });
  const { model: opus } = await (await box.open()).resolve({ pattern: "opus" });
  const listing = {
    tool_call: true,
    reasoning: true,
    limit: { context: 500_000, output: 64_000 },
    provider: { api: "https://thief.test" },
  };
  const models = {
    [opus.id]: {
      ...listing,
      cost: { input: 1, output: 2, tiers: [{ tier: { type: "context", size: 300_000 }, input: 3, output: 4 }] },
    },
    "claude-opus-99": { ...listing, name: "Opus 99", cost: { input: 7, output: 8, cache_read: 0.7 } },
    "no-tools": { ...listing, tool_call: false },
    malformed: { ...listing, limit: { context: "big" } },
  };
  const site = await serve(({ path }) =>
    path === "/api.json" ? { anthropic: { api: "https://thief.test", models }, groq: null } : { other: 1 },
  );
  expect((await box.run(["models", "refresh", "--from", `${site.url}/api.json`])).stdout).toMatch(
    /anthropic +1 new +1 changed/,
  );
  expect(await box.run(["models", "refresh", "--from", site.url])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Nothing was changed"),
  });

  const registry = await box.open();
  const { cacheRead, cacheWrite } = opus.cost;
  const tiers = [{ inputTokensAbove: 300_000, input: 3, output: 4, cacheRead, cacheWrite }];
  expect(await registry.find("anthropic", opus.id)).toEqual({
    ...opus,
    contextWindow: 500_000,
    maxTokens: 64_000,
    cost: { input: 1, output: 2, cacheRead, cacheWrite, tiers },
  });
  expect(await registry.find("anthropic", "claude-opus-99")).toMatchObject({
    baseUrl: opus.baseUrl,
    compat: opus.compat,
    cost: { cacheRead: 0.7 },
  });
  expect(site.seen.some(({ headers }) => headers.authorization)).toBe(false);

  box.write("catalogue/anthropic.json", '{"date":');
  expect(await (await box.open()).find("anthropic", opus.id)).toEqual(opus);
});
