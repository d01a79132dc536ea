import { existsSync, readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { parseSource } from "../../actors/workspace/packages/source.ts";
import { startProgram } from "../support/program.ts";
import { homeWith, skill } from "./home.ts";
import { registryIn, repositoryIn } from "./package-sources.ts";

const USER = "agent/settings.json";
const KIT = { "kit/prompts/a.md": "a", "kit/prompts/b.md": "b", "kit/skills/s/SKILL.md": skill("s") };

const reprise = ({ cwd, agentDir }, ...args) =>
  startProgram(args, { cwd, env: { ...process.env, REPRISE_AGENT_DIR: agentDir } }).done;
const texts = async (home, options = { offline: false }) =>
  (await home.resources(options)).templates.map(({ content }) => content);

test.each([
  ["git:example.invalid/u/r@v1", "https://example.invalid/u/r", "v1"],
  ["https://Example.invalid/u/r.git/", "https://Example.invalid/u/r.git", undefined],
  ["git:git@example.invalid:u/r.git@feature/x", "git@example.invalid:u/r.git", "feature/x"],
  ["ssh://git@example.invalid:2222/u/r#abc123", "ssh://git@example.invalid:2222/u/r", "abc123"],
  ["git://example.invalid/u/r", "git://example.invalid/u/r", undefined],
])("%s is the same repository as its other spellings", (text, url, ref) => {
  expect(parseSource(text, "/s")).toMatchObject({
    url,
    ref,
    identity: "git:example.invalid/u/r",
    root: "/s/git/example.invalid/u/r",
  });
});

test.each([
  "npm:",
  "npm:../x",
  "npm:--flag",
  "git:host/../../x",
  "git:--upload-pack=x:y",
  "git:host/r@--flag",
  "git:nohost",
])("%s is refused", (text) => {
  expect(() => parseSource(text, "/s")).toThrow(/is not a/);
});

test("a manifest says what a package has, and a filter can only narrow that", async () => {
  const home = homeWith({
    ...KIT,
    "kit/prompts/c.md": "c",
    "kit/package.json": { pi: { prompts: ["./prompts/*.md", "!c.md"], skills: ["skills"] } },
    [USER]: { packages: [{ source: "../kit", skills: [], prompts: ["./prompts/a.md", "+prompts/c.md"] }] },
  });
  const { templates, skills } = await home.resources();
  expect([templates, skills]).toMatchObject([[{ name: "a", sourceInfo: { origin: "package", source: "../kit" } }], []]);
});

test("a project's entry replaces the user's, unless it only adjusts it", async () => {
  const home = homeWith({ ...KIT, [USER]: { packages: [{ source: "../kit", prompts: ["-prompts/a.md"] }] } });
  home.write({ "work/.pi/settings.json": { packages: ["../../kit"] } });
  expect(await texts(home)).toEqual(["a", "b"]);
  home.write({ "work/.pi/settings.json": { packages: [{ source: "../../kit", autoload: false, skills: ["!s"] }] } });
  expect(await home.resources()).toMatchObject({ templates: [{ name: "b" }], skills: [] });
});

test("a malformed manifest or a missing package is a warning, and the others load", async () => {
  const home = homeWith({
    ...KIT,
    "bad/package.json": { pi: { skills: "x" } },
    [USER]: { packages: ["../bad", "../gone", "npm:", "npm:far", "../kit"] },
  });
  const { templates, warnings } = await home.resources({ offline: true });
  expect(templates).toHaveLength(2);
  expect(warnings.join("\n")).toMatch(/not an npm package.*"pi\.skills" is wrong.*gone does not exist.*offline/s);
});

test("a path is installed once, listed, and removed without touching its files or the user's comments", async () => {
  const home = homeWith({ ...KIT, [USER]: "{\n  // mine\n}\n" });
  expect((await reprise(home, "install", "../kit", "~/kit/")).stdout).toContain("1 skill, 2 prompts");
  expect((await reprise(home, "list")).stdout).toBe(`User packages:\n  ${home.path("kit")}\n`);
  expect((await reprise(home, "uninstall", "../kit")).code).toBe(0);
  expect([await texts(home), home.read("kit/prompts/a.md")]).toEqual([[], "a"]);
  expect(home.read(USER)).toContain("// mine");
  expect(await reprise(home, "remove", "../kit")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("not installed"),
  });
  expect((await reprise(home, "install", "--bogus")).code).toBe(2);
});

test("a project's packages are relative, and are changed only once it is trusted", async () => {
  const home = homeWith(KIT);
  await reprise(home, "install", "-l", "../kit");
  expect(home.settings().project).toEqual({ packages: ["../../kit"] });
  expect(await reprise(home, "remove", "-l", "../kit")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("--approve"),
  });
  expect((await reprise(home, "remove", "-l", "-a", "../kit")).code).toBe(0);
});

test("npm: an update moves an open package, and leaves a pinned one", async () => {
  const home = homeWith();
  const { publish } = await registryIn(home);
  for (const name of ["open", "pinned"]) publish(name, "1.0.0");
  expect((await reprise(home, "install", "npm:open", "npm:pinned@1.0.0")).code).toBe(0);
  for (const name of ["open", "pinned"]) publish(name, "2.0.0");
  expect((await reprise(home, "update")).stdout).toBe("npm:open: 1.0.0 -> 2.0.0\nnpm:pinned@1.0.0 stays at 1.0.0\n");
  expect(await texts(home)).toEqual(["2.0.0", "1.0.0"]);
  expect(await reprise(home, "install", "npm:absent")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("404"),
  });
  await reprise(home, "remove", "open");
  expect([home.settings().user.packages, existsSync(home.path("agent/npm/node_modules/open"))]).toEqual([
    ["npm:pinned@1.0.0"],
    false,
  ]);
});

test("git: a start fetches the ref in the settings, with its dependencies, and a failure keeps the old checkout", async () => {
  const home = homeWith();
  (await registryIn(home)).publish("needed", "1.0.0");
  const { source, release } = repositoryIn(home);
  release("v1");
  release("v2", { "repo/package.json": { dependencies: { needed: "1" } } });
  home.write({ [USER]: { packages: [`${source}@v1`] } });
  expect(await texts(home)).toEqual(["v1"]);
  home.write({ [USER]: { packages: [{ source: `${source}@v2`, skills: [] }] } });
  expect(await texts(home)).toEqual(["v2"]);
  expect(readdirSync(`${parseSource(source, home.agentDir).root}/node_modules`)).toContain("needed");
  expect(await reprise(home, "install", `${source}@v9`)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('"v9"'),
  });
  expect(await texts(home, { offline: true })).toEqual(["v2"]);
  await reprise(home, "install", `${source}@v1`);
  expect(home.settings().user.packages).toEqual([{ source: `${source}@v1`, skills: [] }]);
});

test("git: an update follows the branch, but never overwrites the user's changes", async () => {
  const home = homeWith();
  const { source, release } = repositoryIn(home);
  release("v1");
  await reprise(home, "install", source);
  release("v2");
  expect(await texts(home)).toEqual(["v1"]);
  await reprise(home, "update", source);
  expect(await texts(home)).toEqual(["v2"]);
  home.write({ [`agent/git/localhost${home.path("repo")}/prompts/repo.md`]: "mine" });
  expect(await reprise(home, "update")).toMatchObject({ code: 1, stderr: expect.stringContaining("prompts/repo.md") });
  expect(await texts(home)).toEqual(["mine"]);
});

test("-e tries a package without saving it, and an untrusted project's is never fetched", async () => {
  const home = homeWith();
  const { source, release } = repositoryIn(home);
  release("v1");
  home.write({ "work/.pi/settings.json": { packages: [source] } });
  const { templates } = await home.resources({ extensions: [source], offline: false }, false);
  expect(templates).toMatchObject([{ content: "v1", sourceInfo: { scope: "temporary" } }]);
  expect([readdirSync(home.agentDir), readdirSync(home.path("work/.pi"))]).toEqual([["tmp"], ["settings.json"]]);
});

test("config switches one resource, for the user or only in the project", async () => {
  const home = homeWith({
    ...KIT,
    "agent/prompts/own.md": "own",
    [USER]: { packages: [{ source: "../kit", prompts: [] }] },
  });
  await reprise(home, "config", "enable", "prompts/a");
  await reprise(home, "config", "disable", "prompts/own", "builtin:mcp");
  expect(await texts(home)).toEqual(["a"]);
  await reprise(home, "config", "-l", "enable", "prompts/own", "prompts/b");
  expect(await texts(home)).toEqual(["own", "a", "b"]);
  expect((await reprise(home, "config")).stdout).toMatch(
    /\[ \] builtin:mcp.*\[ \] prompts\/own.*\[x\] prompts\/a .*\[ \] prompts\/b /s,
  );
  await reprise(home, "config", "enable", "builtin:mcp");
  expect(home.settings().user.extensions).toEqual(["+builtin:mcp"]);
});
