import { existsSync, readFileSync, statSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { call } from "../support/helpers.ts";
import { startOAuthServer } from "./oauth-server.ts";
import { benchWith, until } from "./support.ts";

const x = call("mcp__s__x");

async function guarded(entry = {}, metadata = {}) {
  const server = await startOAuthServer(metadata);
  const bench = await benchWith({ s: { url: server.url, exposure: "direct", ...entry }, twin: { url: server.url } });
  /** Runs the command, and plays the browser. */
  const login = async (env = {}) => {
    const { output, done } = bench.start(["mcp", "login", "s", "--no-browser"], env);
    const page = until(() => /http:\S+authorize\S+(?=\n)/.exec(output.stderr)![0]) as Promise<string>;
    await fetch(await page);
    return done;
  };
  return { ...bench, server, login };
}

test("a sign-in from the shell reaches a running session, belongs to one name, and ends with logout", async () => {
  const { open, notices, login, server, home, reprise } = await guarded({ headers: { "X-Team": "blue" } });
  const agent = await open();
  await agent.run();
  expect(notices).toContainEqual(expect.stringMatching(/s is not connected: it needs a sign-in.*reprise mcp login s/));
  expect(await login()).toMatchObject({ code: 0, stdout: "Signed in to s.\n" });
  expect(server.registrations).toMatchObject([{ client_name: "reprise", token_endpoint_auth_method: "none" }]);
  expect(server.pages).toMatchObject([{ scope: "read", resource: server.url, code_challenge_method: "S256" }]);
  expect(server.grants[0].stray).toBeUndefined();
  expect(statSync(home.path("agent/mcp-auth.json")).mode & 0o777).toBe(0o600);

  const [ran, file] = await agent.run([x, call("read", { path: "../agent/mcp-auth.json" })]);
  expect([ran, file]).toEqual(["ran x", expect.stringContaining("[masked credential]")]);
  const log = readFileSync(agent.session.path!, "utf8");
  expect([...server.access.keys(), ...server.refresh.keys()].filter((token) => log.includes(token))).toEqual([]);
  expect((await reprise("mcp", "list")).stdout).toMatch(/^twin: needs sign-in.*^s: connected/ms);

  expect((await reprise("mcp", "logout", "s")).stdout).toBe("Signed out of s.\n");
  expect(await agent.run(x)).toEqual([expect.stringContaining("needs a sign-in")]);
});

test.each([
  [{ iss: "http://127.0.0.1:1" }, /issuer/i],
  [{ iss: undefined }, /issuer/i],
  [{ code: undefined, error: "access_denied" }, /refused: access_denied/],
])("an answer changed by %j is not exchanged for a token", async (tampering, message) => {
  const { server, login, home } = await guarded();
  server.tampering = tampering;
  expect(await login()).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
  expect([server.grants, existsSync(home.path("agent/mcp-auth.json"))]).toEqual([[], false]);
});

test("an answer with another state is passed over, until the time is up", async () => {
  const { server, start } = await guarded();
  server.tampering = { state: "other" };
  const { output, done } = start(["mcp", "login", "s", "--no-browser", "--timeout", "3"]);
  const page = await until(() => /http:\S+authorize\S+(?=\n)/.exec(output.stderr)![0]);
  expect((await fetch(page as string)).status).toBe(404);
  expect(await done).toMatchObject({ code: 1, stderr: expect.stringContaining("took over 3 seconds") });
});

test("agents that find a token rejected at the same time renew it once, and only a refusal ends the login", async () => {
  const { server, login, open } = await guarded();
  await login();
  const agents = [await open(), await open(), await open()];
  const callAll = () =>
    Promise.all(
      agents.map(({ session }) =>
        session.tools
          .get(x.name)!
          .execute({}, {} as never)
          .then(({ content }) => content[0].text, String),
      ),
    );
  for (const agent of agents) await agent.run();
  server.access.clear();
  expect(await callAll()).toEqual(["ran x", "ran x", "ran x"]);
  expect(server.grants.map(({ grant_type }) => grant_type)).toEqual(["authorization_code", "refresh_token"]);

  server.access.clear();
  server.isDown = true;
  expect(await agents[0].run(x)).toEqual([expect.stringContaining("could not be renewed")]);
  server.isDown = false;
  expect(await agents[0].run(x)).toEqual(["ran x"]);
  server.access.clear();
  server.refresh.clear();
  expect(await agents[0].run(x)).toEqual([expect.stringContaining("needs a sign-in")]);
});

test("a token that has expired is renewed before it is sent", async () => {
  const { server, login, open, home } = await guarded();
  await login();
  home.write({ "agent/mcp-auth.json": home.read("agent/mcp-auth.json").replace(/("tokensExpireAt": )\d+/, "$11") });
  expect(await (await open()).run(x)).toEqual(["ran x"]);
  expect(server.grants.map(({ grant_type }) => grant_type)).toEqual(["authorization_code", "refresh_token"]);
});

test("a call that needs more scope asks for a sign-in, which takes a pasted address and keeps the old scope", async () => {
  const { server, login, open, notices } = await guarded();
  await login();
  server.scopeForCalls = "write";
  // No program that opens a browser is found.
  vi.stubEnv("PATH", "/nowhere");
  const input = async () =>
    (await fetch(/http:\S+/.exec(notices.at(-1)!)![0], { redirect: "manual" })).headers.get("location");
  const agent = await open({ ui: { input: () => until(input) } });
  expect(await agent.run(x)).toEqual([expect.stringContaining("more permissions")]);
  await agent.session.prompt("/mcp login s");
  expect(server.pages.map(({ scope }) => scope)).toEqual(["read", "read write"]);
  expect(await agent.run(x)).toEqual(["ran x"]);
});

test("a server of the stateless revision asks for a sign-in like any other", async () => {
  const { reprise } = await guarded({ protocol: "2026-07-28" });
  expect((await reprise("mcp", "list")).stdout).toMatch(/^s: needs sign-in/m);
});

test("a metadata document stands in for registration", async () => {
  const clientMetadataUrl = "https://example.com/reprise.json";
  const { server, login } = await guarded(
    { oauth: { clientMetadataUrl } },
    { client_id_metadata_document_supported: true },
  );
  expect((await login()).code).toBe(0);
  expect([server.registrations, server.pages[0].client_id]).toEqual([[], clientMetadataUrl]);
});

test("a client from mcp.json proves itself with its secret, which is not copied", async () => {
  const oauth = {
    clientId: "mine",
    clientSecret: "$SECRET",
    callbackUrl: "http://localhost/back",
    scope: "read extra",
  };
  const { server, login, home } = await guarded({ oauth }, { registration_endpoint: undefined });
  expect((await login({ SECRET: "hush-hush" })).code).toBe(0);
  expect(server.pages).toMatchObject([
    { scope: "read extra", redirect_uri: expect.stringMatching(/^http:\/\/localhost:\d+\/back$/) },
  ]);
  expect(server.grants[0].authorization).toBe(`Basic ${btoa("mine:hush-hush")}`);
  expect(home.read("agent/mcp-auth.json")).not.toContain("hush-hush");
});

test("where no client can be had, the error says what to configure", async () => {
  const { reprise } = await guarded({}, { registration_endpoint: undefined });
  expect(await reprise("mcp", "login", "s", "--no-browser")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("clientId"),
  });
});
