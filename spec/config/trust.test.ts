import { expect, test, vi } from "vitest";
import { resolveTrust, saveTrust } from "../../actors/workspace/config/trust.ts";
import { homeWith, skill } from "./home.ts";

const PROJECT = { "work/.pi/extensions/a.ts": "", "work/.pi/settings.json": { defaultProjectTrust: "always" } };
const answering = (answer) => vi.fn(async () => answer);
const trusts = async ({ cwd, agentDir }, more = {}) => (await resolveTrust({ cwd, agentDir, ...more })).trusted;

test("with nobody to ask, a project is not trusted, and what it loses is listed", async () => {
  const home = homeWith({ ...PROJECT, "work/.agents/skills/a/SKILL.md": skill("a") });
  const skipped = ["work/.pi/settings.json", "work/.pi/extensions", "work/.agents/skills"].map((name) =>
    home.path(name),
  );
  expect(await resolveTrust(home)).toEqual({ trusted: false, skipped });
});

test("nothing is asked, and nothing granted, where there is nothing to protect", async () => {
  const { cwd, agentDir } = homeWith({ "work/.pi/notes.txt": "", ".agents/skills/a/SKILL.md": skill("a") });
  const ask = answering({ trusted: true });
  expect(await resolveTrust({ cwd, agentDir, ask })).toEqual({ trusted: false, skipped: [] });
  expect(ask).not.toHaveBeenCalled();
});

test("an answer holds for one run unless it is remembered", async () => {
  const home = homeWith(PROJECT);
  expect([await trusts(home, { ask: answering({ trusted: true }) }), await trusts(home)]).toEqual([true, false]);
  await trusts(home, { ask: answering({ trusted: true, remember: "folder" }) });
  expect(JSON.parse(home.read("agent/trust.json"))).toEqual({ [home.cwd]: true });
  expect(await trusts(home)).toBe(true);
});

test("the flag beats an extension, which beats a saved refusal, which beats the default", async () => {
  const home = homeWith({ ...PROJECT, "agent/settings.json": { defaultProjectTrust: "always" } });
  expect(await trusts(home)).toBe(true);
  await saveTrust(home.agentDir, home.cwd, false);
  const yes = answering({ trusted: true });
  expect(await trusts(home, { ask: yes, decide: answering(undefined) })).toBe(false);
  expect(await trusts(home, { decide: yes })).toBe(true);
  expect(await trusts(home, { decide: yes, approve: false })).toBe(false);
});

test("the nearest saved folder decides, by its real path", async () => {
  const home = homeWith({ ...PROJECT, "agent/trust.json": {} });
  home.link("alias", "work");
  home.write({ "agent/trust.json": { [home.root]: true, [home.cwd]: false } });
  const viaLink = { agentDir: home.agentDir, cwd: home.path("alias") };
  expect(await trusts(viaLink)).toBe(false);
  await saveTrust(home.agentDir, viaLink.cwd, true, "parent");
  expect(await trusts(viaLink)).toBe(true);
});
