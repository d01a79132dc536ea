import * as fs from "node:fs";
import { describe, expect, test } from "vitest";
import { hiddenPathsOf, judgeCall } from "../../tools/permissions/judge.ts";
import { type Rules, ruleProblem } from "../../tools/permissions/rules.ts";
import type { Subjects } from "../../tools/tool.ts";
import { scratchFolder } from "../support/home.ts";
import { workspace } from "./workspace.ts";

const FILES = { ".env": "KEY=1\n", "app/.env": "KEY=2\n", "src/a.ts": "KEY\nold\n", "secrets/k": "KEY=3\n" };

function court(rules: Rules | Rules[], askBeforeChanges = false) {
  const box = workspace(FILES);
  const judge = (name: string, args: Record<string, unknown>, layers = [rules].flat()) => {
    const access = ["read", "grep", "find", "ls"].includes(name) ? "read" : "any";
    return judgeCall({ tool: { name, access }, args, cwd: box.cwd, rules: layers, askBeforeChanges });
  };
  const verdict = async (name: string, args: Record<string, unknown>) => (await judge(name, args)).verdict;
  return { ...box, judge, verdict, bash: (command: string) => verdict("bash", { command }) };
}

describe("with git push denied", () => {
  const rules = { allow: ["bash(git *)"], deny: ["bash(git push *)"] };

  test.each([
    "git push",
    "git  'push' origin",
    "g\\it pu''sh",
    "ls && git push",
    "ls | git push &",
    "ls\ngit push",
    "echo $(git push)",
    'echo "`git push`"',
    "echo ${x:-$(git push)}",
    "x=$(git push)",
    "cat <(git push)",
    "cat <<E\n$(git push)\nE",
    "if true; then (git push); fi",
    "f() { git push; }",
    "A=1 /usr/bin/git -C . push",
    "sudo -Eu me env A=1 timeout -s 9 5 nice -n5 git push",
    "time git push",
    "xargs -n 1 git push",
    "find . -exec git push {} ';'",
    "bash -lc 'ls; eval \"git push\"'",
    "trap 'git push' EXIT",
    "flock lock git push",
    "flock -xw 5 lock sh -c 'git push'",
    "flock lock -c 'ls; git push'",
    "taskset -c 0 chrt -i 0 git push",
    "strace -f -o log uv run git push",
  ])("%j is denied", async (command) => expect(await court(rules).bash(command)).toBe("deny"));

  test.each([
    "$GIT push",
    "git $verb",
    "git {push,x}",
    'eval "$x"',
    "echo x | sh",
    "echo push | xargs git",
    "ls 'open",
  ])("%j cannot be told, so it asks", async (command) => expect(await court(rules).bash(command)).toBe("ask"));

  test.each([
    "git pushed",
    "echo git push",
    "git commit -m 'git push'",
    'git log "$range"',
    "ls # git push",
    "cat <<'E'\n$(git push)\nE",
    "command -v git push",
    "flock lock echo git push",
    "uv run pytest tests/*.py $more",
    "[ -f x ] && bash build.sh",
  ])("%j is allowed", async (command) => expect(await court(rules).bash(command)).toBe("allow"));
});

test.each([
  ["npm test", "allow"],
  ["cd app && timeout 5 npm test -- x 2>&1 >/dev/null | tail", "allow"],
  ["for PATH in .; do ls; done; npm test", "ask"],
  ["flock lock npm test", "ask"],
  ["npm test > src/log", "allow"],
  ["npm test > log", "ask"],
  ["npm test > src/../log", "ask"],
  ["npm test; rm x", "ask"],
  ["npm test $(rm x)", "ask"],
  ["PATH=. npm test", "ask"],
  ["env PATH=. npm test", "ask"],
  ["sudo npm test", "ask"],
  ["./timeout 5 npm test", "ask"],
  ["'npm test /../x'", "ask"],
])("when changes need consent, every part of %j must be allowed: %s", async (command, verdict) => {
  const allow = ["bash(npm test *)", "bash(head *)", "edit(src/**)"];
  expect(await court({ allow }, true).bash(command)).toBe(verdict);
});

test("nothing asks without rules, and reading never needs consent", async () => {
  expect(await court([]).bash("$x > $y")).toBe("allow");
  const { verdict } = court([], true);
  const calls = ["read", "write", "deploy"].map((name) => verdict(name, { path: "f", content: "" }));
  expect(await Promise.all(calls)).toEqual(["allow", "ask", "ask"]);
  expect(await verdict("bash", { job: "job-1", command: "stop" })).toBe("allow");
  expect(await verdict("bash", { job: "job-1", command: "rm x" })).toBe("ask");
});

test("deny wins, and allow beats ask only by being narrower", async () => {
  expect(await court({ allow: ["bash(rm x)"], deny: ["bash(rm *)"] }).bash("rm x")).toBe("deny");
  expect(await court({ allow: ["bash(git *)"], ask: ["bash(git push *)"] }).bash("git push")).toBe("ask");
  expect(await court({ allow: ["bash(git log *)"], ask: ["bash(git *)"] }).bash("git log")).toBe("allow");
  expect(await court({ allow: ["bash(ls *)"], ask: ["Bash"] }).bash("cd src; ls")).toBe("allow");
  expect(await court({ deny: ["bash(git push:*)"] }).bash("git push x")).toBe("deny");
  expect(await court({ deny: ["mcp__db__*"] }).verdict("mcp__db__drop", {})).toBe("deny");
  const docs = court({ allow: ["edit(src/**)"], ask: ["edit(**)"] });
  expect([await docs.verdict("write", { path: "src/b" }), await docs.verdict("write", { path: "b" })]).toEqual([
    "allow",
    "ask",
  ]);
});

test("a project can tighten the user's rules but not loosen them", async () => {
  const project = { allow: ["bash(rm x)"], deny: ["bash(ls *)"] };
  expect(await court([{ ask: ["bash(rm *)"] }, project]).bash("rm x")).toBe("ask");
  expect(await court([{}, project], true).bash("rm x")).toBe("ask");
  expect(await court([{ allow: ["bash"] }, project]).bash("ls")).toBe("deny");
});

test("a denied file is refused under every name, by every tool", async () => {
  const { judge, verdict, bash, path } = court({ deny: ["read(.env)", "read(secrets/**)"] });
  fs.symlinkSync(".env", path("alias"));
  fs.symlinkSync("secrets", path("door"));
  for (const name of [".env", "app/.env", "src/../.env", path(".env"), "@.env", "alias", "door/k", "/elsewhere/.env"])
    for (const tool of ["read", "grep", "edit"])
      expect([name, await verdict(tool, { path: name })]).toEqual([name, "deny"]);
  for (const command of ["cat .env", "wc <alias", "cd secrets && cat k"]) expect(await bash(command)).toBe("deny");
  expect(await verdict("ls", { path: "secrets" })).toBe("deny");
  expect(await verdict("read", { path: ".env.example" })).toBe("allow");
  expect(await bash("echo .env >>.gitignore")).toBe("allow");
  expect((await judge("read", { path: ".env" })).reason).toBe("Reading `.env` is denied by the rule read(.env).");
});

test("an edit rule covers write, redirections and the usual commands", async () => {
  const { verdict, bash } = court({ deny: ["edit(src/**)"] });
  expect(await verdict("write", { path: "src/new/b.ts" })).toBe("deny");
  for (const command of ["{ ls; } >src/x", "cd src; ls &>>x", "ls | tee src/x", "sed -i s/a/b/ src/a.ts"])
    expect(await bash(command)).toBe("deny");
  expect([await bash("ls >$out"), await bash("cp src/a.ts b")]).toEqual(["ask", "allow"]);
});

test("parentheses in a rule are plain characters", async () => {
  const { verdict } = court({ deny: ["edit(app/(shop)/**)", "read(**/(.)photo/[id]/*)", "read(*.@(pem|key))"] });
  for (const path of ["app/(shop)/a/page.tsx", "app/@modal/(.)photo/[id]/page.tsx", "a.key"])
    expect([path, await verdict("write", { path, content: "" })]).toEqual([path, "deny"]);
  expect(await verdict("write", { path: "app/shop/page.tsx", content: "" })).toBe("allow");
});

test("rules go by what a tool declares, whatever its name", async () => {
  const rules = [{ allow: ["fetch(docs.test)"], deny: ["read(.env)", "bash(rm *)", "fetch(bad.docs.test)", "banned"] }];
  const { cwd } = workspace(FILES);
  const verdictOn = async (subjects: Subjects, name = "own") =>
    (await judgeCall({ tool: { name, subjects: () => subjects }, args: {}, cwd, rules, askBeforeChanges: true }))
      .verdict;
  const fetching = (url: string) => verdictOn({ urls: [url], effect: "looks" });
  expect(await verdictOn({ reads: ["src/a.ts", "app/.env"], effect: "looks" })).toBe("deny");
  expect(await verdictOn({ command: "cat .env", folder: "app" })).toBe("deny");
  expect(await verdictOn({ reads: ["src/a.ts"], effect: "looks" }, "banned")).toBe("deny");
  expect(await verdictOn({ reads: ["src/a.ts"], effect: "looks" })).toBe("allow");
  expect([await verdictOn({ reads: ["src/a.ts"] }), await verdictOn({ command: "ls" })]).toEqual(["ask", "ask"]);
  for (const url of ["https://docs.test/a", "http://API.docs.test.:81"]) expect(await fetching(url)).toBe("allow");
  for (const url of ["https://mydocs.test", "https://docs.test@x.test/docs.test"])
    expect(await fetching(url)).toBe("ask");
  expect(await fetching("https://a.bad.docs.test")).toBe("deny");
});

test("only the project's own files are within the reach of edits", async () => {
  const { judge, path } = court([]);
  fs.symlinkSync(scratchFolder(), path("out"));
  fs.symlinkSync(".git", path("door"));
  const reachOf = async (name: string) => [name, (await judge("write", { path: name, content: "" })).reach];
  for (const name of ["src/b.ts", ".gitignore"]) expect(await reachOf(name)).toEqual([name, "edits"]);
  for (const name of ["../a", "out/a", ".git/config", "door/config", "app/.git", ".reprise/settings.json", "app/HEAD"])
    expect(await reachOf(name)).toEqual([name, "anything"]);
});

test("a search that may show a denied file is asked about", async () => {
  const { bash } = court({ deny: ["read(.env)"] }, true);
  for (const command of ["cat .e*", "grep -r KEY .", 'cat "$f"']) expect(await bash(command)).toBe("ask");
  for (const command of ["ls *", "grep KEY src/a.ts"]) expect(await bash(command)).toBe("allow");
});

test.each([
  ["npm run build --watch && pytest -x a.py", ["bash(npm run build *)", "bash(pytest *)"]],
  ["python3 -c 'print(1)'", undefined],
  ["rm -rf build", undefined],
  ["git push origin", undefined],
])("the prefix that is offered for %j is %j", async (command, rules) => {
  expect((await court({ ask: ["bash(git push *)"] }, true).judge("bash", { command })).widerRules).toEqual(rules);
});

test("a link cannot carry an allowance out of its directory", async () => {
  const { verdict, path, bash } = court({ allow: ["edit(src/**)", "edit(*.md)", "bash(ls)"] }, true);
  fs.symlinkSync(scratchFolder(), path("src/out"));
  fs.symlinkSync("../new", path("src/dangling"));
  const calls = ["src/b", "app/b.md", "src/out/b", "src/dangling", "../b.md"].map((name) =>
    verdict("write", { path: name }),
  );
  expect(await Promise.all(calls)).toEqual(["allow", "allow", "ask", "ask", "ask"]);
  expect([await bash("ls >src/b"), await bash("ls >src/out/../b")]).toEqual(["allow", "ask"]);
});

test.each([
  ["bash", { command: "git push && rm *.o >log" }],
  ["bash", { command: 'cd src && $TOOL "a\\b" >"$out" 2>err' }],
  ["bash", { command: "ls 'open" }],
  ["write", { path: "app/[id] (1).ts", content: "" }],
  ["write", { path: "/elsewhere/f", content: "" }],
  ["read", { path: ".env" }],
  ["grep", { pattern: "x" }],
  ["deploy", {}],
])("after always, %s %j no longer asks, and other calls still do", async (tool, args) => {
  const ask = ["bash(git push *)", "bash(rm *)", "edit(**)", "read(.env)", "grep", "deploy"];
  for (const [user, project] of [
    [{ ask }, {}],
    [{}, { ask }],
  ]) {
    const { judge } = court([user!, project!], true);
    const first = await judge(tool, args);
    const layers = [{ ...user, allow: first.rules }, project!];
    expect([first.verdict, (await judge(tool, args, layers)).verdict]).toEqual(["ask", "allow"]);
    expect((await judge("bash", { command: "rm x.o" }, layers)).verdict).toBe("ask");
    expect((await judge("write", { path: "app/i (1).ts" }, layers)).verdict).toBe("ask");
    expect((await judge("read", { path: "app/.env" }, layers)).verdict).toBe("ask");
  }
});

test("the preview is the command or a diff, and changes nothing", async () => {
  const { judge, text } = court([], true);
  const patch = "--- src/a.ts\n+++ src/a.ts\n@@ -1,2 +1,2 @@\n KEY\n-old\n+new\n";
  expect((await judge("edit", { path: "src/a.ts", edits: [{ oldText: "old", newText: "new" }] })).preview).toBe(patch);
  expect((await judge("write", { path: "src/a.ts", content: "KEY\nnew\n" })).preview).toBe(patch);
  expect((await judge("edit", { path: "later", edits: [{ oldText: "a", newText: "b" }] })).preview).toMatch(/-a\n\+b/);
  expect((await judge("bash", { command: "a | b" })).preview).toBe("a | b");
  expect(text("src/a.ts")).toBe("KEY\nold\n");
});

test("grep and find leave out what read would not show", async () => {
  const cwd = scratchFolder();
  const rules = [{ deny: ["read(secrets/k)"], ask: ["read(.env)"] }];
  const { call, path } = workspace(FILES, { cwd, hiddenPaths: () => hiddenPathsOf(rules, cwd) });
  fs.symlinkSync("secrets", path("door"));
  expect((await call("grep", { pattern: "KEY" })).text).toBe("src/a.ts:1: KEY");
  expect((await call("grep", { pattern: "KEY", path: "door" })).text).toBe("No matches.");
  expect((await call("find", { pattern: "{.env,k,a.ts}" })).text).toBe("src/a.ts");
  expect((await call("grep", { pattern: "KEY", path: ".env" })).text).toBe(".env:1: KEY=1");
});

test("bad rules are named, and stop the judging", async () => {
  for (const rule of ["bash(ls", "git push", "bash()", "grep(x)", ""]) expect(ruleProblem(rule)).toContain(`"${rule}"`);
  for (const rule of ["bash", "Bash(echo (a))", "mcp__a__*", "read(~/.ssh/**)"])
    expect(ruleProblem(rule)).toBeUndefined();
  await expect(court({ deny: ["bash(ls"] }).bash("ls")).rejects.toThrow(/not a rule/);
});
