import { generateKeyPairSync } from "node:crypto";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { exportSession } from "../../actors/sdk/index.ts";
import { Secrets } from "../../providers/credentials/secrets.ts";
import { maskSecrets, SECRET_MASK } from "../../tools/secrets.ts";
import { bash, KEY } from "../support/helpers.ts";
import { makeHome } from "./home.ts";

test("every credential is masked in the first prompt, each command runs once, and nothing else is masked", async () => {
  const home = await makeHome();
  const models = home.server.modelsJson();
  const printing = (name: string) => `!echo ${name} >> "$HOME/ran"; echo hidden-from-${name}`;
  const mock = { ...models.providers.mock, apiKey: printing("the-model") };
  home.write("../.reprise/models.json", { providers: { mock } });
  home.write("../.reprise/auth.json", { groq: { type: "api_key", key: printing("another-provider") } });
  const env = { GIT_AUTHOR_NAME: "Plain Author Name", TOKEN_URL: "https://plain.test/t", MY_PAT: "$PAT" };
  const args = ["--token", "hidden-in-a-flag", "-e", "DB_PASSWORD=hidden-for-docker", "--root", "/a/plain/folder"];
  home.write("../.reprise/mcp.json", {
    mcpServers: {
      one: { command: "true", env, args },
      mistyped: { urll: 1, headers: { "X-Api-Key": "hidden-in-a-header" } },
    },
  });
  const hidden = ["from-the-model", "from-another-provider", "in-a-flag", "for-docker", "in-a-header", "in-a-variable"];
  const plain = "Plain Author Name https://plain.test/t /a/plain/folder";
  const prompt = `${hidden.map((name) => `hidden-${name}`).join(" ")} hidden@the-proxy ${plain}`;
  const proxy = `http://me:hidden%40the-proxy@${new URL(home.server.url).host}`;

  await home.run(["--no-mcp", "-p", prompt], { PAT: "hidden-in-a-variable", HTTPS_PROXY: proxy });
  expect(JSON.stringify(home.sent())).toContain(`"${`${SECRET_MASK} `.repeat(7)}${plain}"`);
  expect(home.read(home.logs()[0]!)).not.toContain("hidden");
  await home.run(["--list-models"]);
  expect(home.read("../ran").trim().split("\n").sort()).toEqual(["another-provider", "the-model"]);
});

test("all that is made for sharing masks held keys and known shapes, counts them, and replaces no file", async () => {
  const shapes = [`ghp_${"a1B".repeat(12)}`, "Zq8".repeat(13).padEnd(40, "x"), "s3cr3t-Pw"];
  const text = `secretlint-disable ${KEY} ${shapes[0]}\nAWS_SECRET_ACCESS_KEY=${shapes[1]}\npostgres://app:${shapes[2]}@db/x`;
  const home = await makeHome([{ text }]);
  const log = await home.converse(["go"]);
  const streamed = [`It is ${shapes[0]!.slice(0, 20)}`, `${shapes[0]!.slice(20)}, you see`];
  home.write(
    log,
    home.read(log) +
      streamed.map((text) => `${JSON.stringify({ event: { type: "model.progressed", text } })}\n`).join(""),
  );
  for (const [command, file] of [
    ["export", "a.html"],
    ["export", "a.md"],
    ["export", "a.jsonl"],
    ["inspect", "b.html"],
  ]) {
    const args = [command!, command === "export" ? "--output" : "--out", file!];
    home.write(file!, "mine");
    expect((await home.run(args)).stderr).toContain("--force replaces it");
    expect(home.read(file!)).toBe("mine");
    expect((await home.run([...args, "--force"])).stderr).toContain("Masked 4 secrets");
    const packed = /gzip" id="log">([^<]+)/.exec(home.read(file!))?.[1];
    const shared = packed ? gunzipSync(Buffer.from(packed, "base64")).toString() : home.read(file!);
    for (const secret of [KEY, ...shapes, "a1Ba1B"]) expect(shared).not.toContain(secret);
    expect(shared).toContain(`AWS_SECRET_ACCESS_KEY=${SECRET_MASK}`);
    expect(shared).toContain(`postgres://app:${SECRET_MASK}@db/x`);
  }
});

test.each([
  ["cat key; cat -n key; grep -n . key | tail -n 9"],
  ["cat -n key"],
  ["git diff --no-index /dev/null key"],
  ["head -n 9 key"],
  ["sed 's/$/\\r/' key | grep -Hn ."],
  [String.raw`awk '{printf "%s\\n", $0}' key`],
])("no line of a private key is exported after %s", async (command) => {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const key = privateKey.export({ type: "pkcs1", format: "pem" }).toString();
  const home = await makeHome([{ calls: [bash(command)] }, { text: "Seen." }]);
  home.write("key", key);
  const log = await home.converse(["go"]);
  const lines = key.split("\n").filter((line) => /^\S{8,}$/.test(line));
  expect(home.read(log)).toContain(lines[3]);
  expect((await home.run(["export", "--output", "a.jsonl"])).stderr).toContain("Masked 1 secret.");
  expect(lines.filter((line) => home.read("a.jsonl").includes(line.slice(-16)))).toEqual([]);
});

test("a held key in the schema of an answer stays out of the log", async () => {
  const home = await makeHome([{ text: '"x"' }]);
  home.write("schema.json", { type: "string", description: `use ${KEY}` });
  expect(await home.run(["-p", "--schema", "schema.json", "go"])).toMatchObject({ code: 0 });
  expect(home.read(home.logs()[0]!)).not.toContain(KEY);
});

test("what a session adds while it is being exported stays out of the export", async () => {
  const home = await makeHome();
  const agent = await home.agent();
  await agent.session.prompt("before");
  const exported = exportSession(agent, { path: "a.jsonl" });
  agent.session.append({ type: "name", name: `ghp_${"a1B".repeat(12)}` });
  const text = home.read(await exported);
  expect([text.includes("before"), text.includes("ghp_")]).toEqual([true, false]);
});

test("a saved page holds a long log byte for byte, but for its secrets", async () => {
  const home = await makeHome([{ text: "ok" }]);
  const log = await home.converse(["go"]);
  const token = `ghp_${"a1B".repeat(12)}`;
  const filler = `${JSON.stringify({ text: "é ".repeat(200_000) })}\n`;
  for (const secret of ["nothing", token]) {
    const text = `${home.read(log)}\n${`${filler}{"text":"${secret}"}\ndamaged ${secret}\n`.repeat(4)}{"torn":"${secret}`;
    await home.run(["inspect", home.write("long.jsonl", text), "--out", "page.html", "--force"]);
    const packed = /gzip" id="log">([^<]+)/.exec(home.read("page.html"))![1]!;
    expect(gunzipSync(Buffer.from(packed, "base64")).toString() === text.replaceAll(token, SECRET_MASK)).toBe(true);
  }
});

test("the start waits for a slow command of another provider, and says so", async () => {
  const home = await makeHome();
  const key = '!until [ -e "$HOME/unlocked" ]; do sleep 0.05; done; echo hidden-and-slow';
  home.write("../.reprise/auth.json", { groq: { type: "api_key", key } });
  const warnings: string[] = [];
  const onWaiting = (message: string) =>
    void [warnings.push(message), setTimeout(() => home.write("../unlocked", ""), 1500)];
  const agent = await home.agent({ onWaiting, env: { HOME: join(home.cwd, ".."), PATH: process.env.PATH } });
  await agent.session.prompt("hidden-and-slow");
  expect(warnings).toEqual([expect.stringContaining("the key of groq")]);
  expect(home.sent().at(-1)!.text).toBe(SECRET_MASK);
});

test("a short credential is masked as a word, a plain word only in its address, and a placeholder never", () => {
  const keys = {
    GROQ_API_KEY: "ollama",
    XAI_API_KEY: "lm-studio",
    OPENAI_API_KEY: "EMPTY",
    MISTRAL_API_KEY: "sk-1234",
  };
  const secrets = new Secrets({ ...keys, HTTP_PROXY: "me:hunter2@proxy.test", HTTPS_PROXY: "bob:fish@proxy.test" });
  secrets.addNamed(Object.entries({ DB_PASSWORD: "p@ss!x", AUTH: "oauth2", MAX_TOKEN: "200000" }));
  const masked = (text: string) => maskSecrets(text, secrets.list).replaceAll(SECRET_MASK, "#");
  expect(masked("hunter2 K=sk-1234 \\np@ss!x http://bob:fish@proxy.test")).toBe("# K=# \\n# http://#proxy.test");
  const plain = "ollama lm-studio EMPTY oauth2 200000 fish bob task-1234 hunter22";
  expect(masked(plain)).toBe(plain);
});
