import { execFileSync } from "node:child_process";
import { chmodSync, lstatSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { policyOf } from "../../actors/workspace/config/policy.ts";
import { SettingsStore } from "../../actors/workspace/config/settings.ts";
import { DEFAULT_POLICY } from "../../events/default-policy.ts";
import { homeWith } from "./home.ts";

const USER = "agent/settings.json";

test("the project's settings lie over the user's, field by field, and overrides over both", () => {
  const store = homeWith({
    [USER]: { theme: "a", retry: { enabled: false, maxRetries: 1 }, enabledModels: ["x"], mine: { kept: 1 } },
    "work/.pi/settings.json": { retry: { maxRetries: 2 }, enabledModels: ["y"] },
  }).settings();
  store.override({ theme: "b" });
  expect(store.current).toEqual({
    theme: "b",
    retry: { enabled: false, maxRetries: 2 },
    enabledModels: ["y"],
    mine: { kept: 1 },
  });
});

test("a project cannot lift a deny, trust itself or set the proxy", () => {
  const { current } = homeWith({
    [USER]: { permissions: { deny: ["a"] } },
    "work/.reprise/settings.json": {
      permissions: { deny: ["b"] },
      defaultProjectTrust: "always",
      httpProxy: "http://p",
    },
  }).settings();
  expect(current).toEqual({ permissions: { deny: ["a", "b"] } });
});

test("an untrusted project's file is not even parsed, and .reprise hides .pi", () => {
  const home = homeWith({ "work/.pi/settings.json": "{broken" });
  expect(home.settings(false).current).toEqual({});
  expect(() => home.settings()).toThrow(/\.pi\/settings\.json, line 1/);
  home.write({ "work/.reprise/settings.json": { theme: "own" } });
  expect(home.settings().current).toEqual({ theme: "own" });
});

test("in the home folder the agent directory is not also a project", () => {
  const home = homeWith({ ".reprise/settings.json": { theme: "a" } });
  const store = SettingsStore.load({ cwd: home.root, agentDir: home.path(".reprise"), trusted: true });
  expect([store.user, store.project]).toEqual([{ theme: "a" }, {}]);
});

test("a change keeps comments, layout and an edit made meanwhile", async () => {
  const home = homeWith({ [USER]: '{\r\n\t// why\r\n\t"theme": "a",\r\n}\r\n' });
  const store = home.settings();
  const seen = [];
  store.changes$.subscribe((settings) => seen.push(settings));
  home.write({ [USER]: home.read(USER).replace('"a"', '"by hand"') });
  await store.set(["retry", "enabled"], false);
  expect(home.read(USER)).toBe(
    '{\r\n\t// why\r\n\t"theme": "by hand",\r\n\t"retry": {\r\n\t\t"enabled": false\r\n\t},\r\n}\r\n',
  );
  expect(seen).toEqual([{ theme: "by hand", retry: { enabled: false } }]);
});

test("writers that race all land", async () => {
  const home = homeWith();
  const names = ["a", "b", "c", "d", "e", "f"];
  await Promise.all(names.map((name) => home.settings().set([name], true)));
  expect(Object.keys(home.settings().current).sort()).toEqual(names);
});

test("a broken file or a bad value changes nothing", async () => {
  const home = homeWith({ [USER]: { theme: "a" } });
  const store = home.settings();
  await expect(store.set(["maxTurns"], -1)).rejects.toThrow(/"maxTurns" is wrong/);
  home.write({ [USER]: '{"theme": "half' });
  await expect(store.set(["theme"], "b")).rejects.toThrow(/settings\.json, line 1/);
  expect(() => store.reload()).toThrow(/line 1/);
  expect([home.read(USER), store.current]).toEqual(['{"theme": "half', { theme: "a" }]);
});

test("a linked file stays a link and keeps its mode", async () => {
  const home = homeWith({ "dotfiles/s.json": {} });
  home.link(USER, "dotfiles/s.json");
  chmodSync(home.path("dotfiles/s.json"), 0o640);
  await home.settings().set(["theme"], "a");
  expect(lstatSync(home.path(USER)).isSymbolicLink()).toBe(true);
  expect(statSync(home.path(USER)).mode & 0o777).toBe(0o640);
  expect(JSON.parse(home.read("dotfiles/s.json"))).toEqual({ theme: "a" });
});

test("a pipe in place of the file is refused rather than waited for", () => {
  const home = homeWith({ "agent/x": "" });
  execFileSync("mkfifo", [home.path(USER)]);
  expect(() => home.settings()).toThrow(/not a regular file/);
});

test("saving a field ends its override, and a store in memory just keeps it", async () => {
  const store = homeWith().settings();
  store.override({ compaction: { enabled: false, reserveTokens: 5 } });
  const inMemory = SettingsStore.inMemory(store.current);
  for (const each of [store, inMemory]) {
    await each.set(["compaction", "enabled"], true);
    expect(each.current).toEqual({ compaction: { enabled: true, reserveTokens: 5 } });
  }
});

test("the policy has the defaults, the settings and the model's own compaction figures", () => {
  expect(policyOf({}, undefined)).toEqual(DEFAULT_POLICY);
  const compaction = { reserveTokens: 1, keepRecentTokens: 2, modelOverrides: { "p/m": { reserveTokens: 3 } } };
  const settings = { compaction, httpIdleTimeoutMs: "disabled", maxTime: 1.5, retry: { maxAgentDelayMs: 7 } };
  expect(policyOf(settings, { provider: "p", id: "m", cost: { input: 0 } } as any)).toMatchObject({
    compaction: { reserveTokens: 3, keepRecentTokens: 2 },
    deadlines: { modelIdleMs: 0 },
    limits: { maxTimeMs: 1500 },
    retry: { maxDelayMs: 7 },
  });
});

test.each([
  [
    { permissions: { deny: ["bash", "bash(rm"] } },
    /line 5: "permissions\.deny\[1\]" is wrong: "bash\(rm" is not a rule/,
  ],
  [{ fallbackModels: ["sonnet"] }, /line 3: "fallbackModels\[0\]" is wrong: write "sonnet" as provider\/id/],
])("%j is refused at once, from a file or from the SDK", (settings, message) => {
  expect(() => homeWith({ [USER]: JSON.stringify(settings, null, 2) }).settings()).toThrow(message);
  expect(() => SettingsStore.inMemory(settings)).toThrow(/is wrong/);
});
