import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { build } from "rolldown";
import { expect, test, vi } from "vitest";
import { chatGptFlow } from "../../providers/credentials/chatgpt.ts";
import type { OAuthFlow } from "../../providers/credentials/oauth-flow.ts";
import { openRouterFlow } from "../../providers/credentials/openrouter.ts";
import { accessOf, gateway, home, serve, user } from "./support.ts";

const challengeOf = (verifier: string) => createHash("sha256").update(verifier).digest("base64url");
const refusal = () => Response.json({ error: "invalid_grant" }, { status: 400 });
const expired = { own: { type: "oauth", access: "access-0", refresh: "refresh-0", expires: 0 } };

/** OpenAI's side of the flow, which checks what the real one is documented to check. */
async function openAi(grantChange: object = {}) {
  let asked = new URLSearchParams();
  let refreshToken = "refresh-1";
  const issuer = await serve(({ body }) => {
    if (body.client_id !== "issued" || body.resource !== "https://api.openai.com/v1") return refusal();
    if (body.grant_type === "refresh_token") {
      if (body.refresh_token !== refreshToken) return refusal();
      refreshToken = "refresh-2";
      return { access_token: "access-2", refresh_token: refreshToken, expires_in: 7200 };
    }
    const isProven = challengeOf(body.code_verifier) === asked.get("code_challenge");
    if (body.code !== "code" || !isProven || body.redirect_uri !== asked.get("redirect_uri")) return refusal();
    const claims = Buffer.from(JSON.stringify({ iss: issuer.url, aud: "issued", nonce: asked.get("nonce") })).toString(
      "base64url",
    );
    return {
      access_token: "access-1",
      refresh_token: refreshToken,
      expires_in: 3600,
      id_token: `h.${claims}.s`,
      scope: asked.get("scope"),
      ...grantChange,
    };
  });
  // Offline, the account is not asked for its models.
  const box = home({}, { REPRISE_OFFLINE: "1" });
  const registry = await box.open();
  const register = (previous?: object) =>
    registry.registerProvider("openai", {
      oauth: chatGptFlow({ env: {}, agentDir: box.agentDir, issuer: issuer.url, port: 0, previous }),
    });
  register();
  const approve = (page: string, answer = "code=code&client_id=issued") => {
    asked = new URL(page).searchParams;
    return `${asked.get("redirect_uri")}?${answer}&state=${asked.get("state")}`;
  };
  return { box, registry, register, approve, asked: () => Object.fromEntries(asked) };
}

test("Sign in with ChatGPT registers reprise under its own name, renews its token, and reuses the registration", async () => {
  const { box, registry, register, approve, asked } = await openAi();
  const browser = () => user(["oauth"], { showUrl: (page) => void fetch(approve(page)).catch(() => {}) });
  await registry.login("openai", browser());
  const first = asked();
  expect(first).toMatchObject({
    client_id: "dynamic_agent_client",
    agent_name_hint: "reprise",
    ext_agent_host_id: expect.stringMatching(/^urn:uuid:/),
  });
  const model = (await registry.defaultModel())!;
  expect(model.compat?.chatGptSignIn).toBe(true);
  expect(await registry.accessTo(model)).toMatchObject({ apiKey: "access-1", keyKind: "oauth" });
  expect(await registry.available("classifier")).toEqual([]);
  expect(await registry.keyOf("openai", 3_600_000)).toBe("access-2");
  expect(box.auth().openai).toMatchObject({
    refresh: "refresh-2",
    clientId: "issued",
    origins: ["https://api.openai.com"],
  });

  expect(await accessOf(await box.open(), "gpt")).toMatchObject({ apiKey: "access-2", keyKind: "oauth" });
  box.write("models.json", { providers: { openai: { baseUrl: "https://proxy.test/v1" } } });
  await expect(accessOf(await box.open(), "gpt")).rejects.toThrow(/not sent to https:\/\/proxy\.test/);

  register(box.auth().openai);
  await registry.login("openai", browser());
  expect(asked()).toMatchObject({ client_id: "issued", ext_agent_host_id: first.ext_agent_host_id });
});

test("a redirect with the wrong state is ignored, and the right one can be pasted", async () => {
  const { registry, approve } = await openAi();
  let redirect = "";
  const statuses: number[] = [];
  const ask = async () => {
    if (statuses.length > 0) return redirect;
    statuses.push((await fetch(`${redirect}-forged`)).status);
    return `${redirect}-forged`;
  };
  await registry.login("openai", user([], { ask, showUrl: (page) => (redirect = approve(page)) }), "oauth");
  expect([statuses, await registry.keyOf("openai")]).toEqual([[404], "access-1"]);
});

test.each([
  [{}, "error=access_denied", /refused: access_denied/],
  [{}, "code=stale&client_id=issued", /status 400.*invalid_grant/],
  [{ id_token: "h.e30.s" }, undefined, /not for this sign-in/],
  [{ scope: "openid" }, undefined, /did not let reprise use its ChatGPT plan/],
])("a sign-in that goes wrong saves nothing: %o %s", async (change, answer, message) => {
  const { box, registry, approve } = await openAi(change);
  const browser = user([], { showUrl: (page) => void fetch(approve(page, answer)).catch(() => {}) });
  await expect(registry.login("openai", browser, "oauth")).rejects.toThrow(message);
  expect(existsSync(box.path("auth.json"))).toBe(false);
});

test("a cancelled sign-in stops listening", async () => {
  const { registry, approve } = await openAi();
  const cancel = new AbortController();
  let redirect = "";
  const showUrl = (page: string) => {
    redirect = approve(page);
    cancel.abort();
  };
  await expect(registry.login("openai", user([], { showUrl, signal: cancel.signal }), "oauth")).rejects.toThrow(
    /cancelled/,
  );
  await expect(fetch(redirect)).rejects.toThrow();
});

test("OpenRouter's sign-in gives a lasting key", async () => {
  let asked = new URLSearchParams();
  const site = await serve(({ path, body }) =>
    path === "/api/v1/auth/keys" &&
    body.code === "code" &&
    challengeOf(body.code_verifier) === asked.get("code_challenge")
      ? { key: "sk-or" }
      : refusal(),
  );
  const box = home();
  const registry = await box.open();
  registry.registerProvider("openrouter", { oauth: openRouterFlow({ env: {}, site: site.url }) });
  const showUrl = (page: string) => {
    asked = new URL(page).searchParams;
    fetch(`${asked.get("callback_url")}?code=code`).catch(() => {});
  };
  await registry.login("openrouter", user(["oauth"], { showUrl }));
  expect((await box.run(["auth", "print-bearer-token", "--provider", "openrouter"])).stdout).toBe("sk-or\n");
});

const flow = (rest: Partial<OAuthFlow>): OAuthFlow => ({
  name: "Own",
  login: async ({ onPrompt }) => ({ access: await onPrompt({ message: "Token" }), refresh: "r", expires: 0 }),
  refreshToken: async (tokens) => ({ ...tokens, expires: Date.now() + 3_600_000 }),
  getApiKey: ({ access }) => access,
  ...rest,
});

test("a token from one gateway is neither sent to another nor renewed there", async () => {
  const registry = await home().open();
  const refreshToken = vi.fn(flow({}).refreshToken);
  registry.registerProvider("own", { ...gateway("https://a.test"), oauth: flow({ refreshToken }) });
  await registry.login("own", user(["token-of-a"]));
  registry.registerProvider("own", { baseUrl: "https://b.test" });
  await expect(accessOf(registry, "own/m")).rejects.toThrow(/not sent to https:\/\/b\.test/);
  expect(refreshToken).not.toHaveBeenCalled();
  registry.registerProvider("own", { baseUrl: "https://a.test/v2" });
  expect((await accessOf(registry, "own/m")).apiKey).toBe("token-of-a");
});

test("a failed renewal keeps the login, and a token that has not yet expired is still used", async () => {
  const box = home({ "auth.json": expired });
  const registry = await box.open();
  registry.registerProvider("own", {
    ...gateway("https://a.test"),
    oauth: flow({ refreshToken: () => Promise.reject(new Error("offline")) }),
  });
  await expect(registry.keyOf("own")).rejects.toThrow(/Cannot renew the sign-in for own: offline/);
  expect(box.auth()).toEqual(expired);
  box.write("auth.json", { own: { ...expired.own, expires: Date.now() + 59_000 } });
  expect(await registry.keyOf("own")).toBe("access-0");
});

test("two processes, one behind a link, spend a single-use token once, though the first exits meanwhile", async () => {
  const gate = deferred();
  const issuer = await serve(async ({ body }) => {
    await gate.promise;
    return body.refresh === "refresh-0" && issuer.seen.length === 1
      ? { access: "access-1", refresh: "refresh-1", expires: Date.now() + 3_600_000 }
      : refusal();
  });
  const box = home({ "auth.json": expired });
  const linked = join(box.root, "linked");
  mkdirSync(linked);
  symlinkSync(box.path("auth.json"), join(linked, "auth.json"));
  const file = join(box.root, "client.cjs");
  await build({
    input: join(import.meta.dirname, "token-client.ts"),
    platform: "node",
    resolve: { mainFields: ["module", "main"] },
    logLevel: "silent",
    output: { file, format: "cjs", codeSplitting: false },
  });
  const client = (agentDir: string) => spawn(process.execPath, [file, agentDir, issuer.url]);

  const first = client(box.agentDir);
  await vi.waitFor(() => expect(issuer.seen).toHaveLength(1), 30_000);
  const second = client(linked);
  const printed = text(second.stdout);
  await once(second.stderr, "data");
  first.kill("SIGTERM");
  await once(first.stdout, "data");
  gate.resolve();
  expect(await printed).toBe("access-1\n");
  expect([issuer.seen.length, box.auth().own.refresh]).toEqual([1, "refresh-1"]);
});

function deferred() {
  let resolve = () => {};
  const promise = new Promise<void>((done) => {
    resolve = done;
  });
  return { promise, resolve };
}
