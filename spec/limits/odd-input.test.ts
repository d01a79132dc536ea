import { execSync } from "node:child_process";
import { chmodSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { frontMatterOf } from "../../actors/workspace/resources/markdown-file.ts";
import { jsonLine } from "../../cli/output.ts";
import { Flow } from "../../cli/tui/markdown/flow.ts";
import { allRows } from "../../cli/tui/text/rows.ts";
import { gitBranch } from "../../cli/tui/transcript/git-branch.ts";
import { repair } from "../../tools/arguments/repair.ts";
import { bash, call, calling, isAlive } from "../support/helpers.ts";
import { inOrder, makeProject } from "../support/project.ts";

test("a pipe that never ends is refused as @file", async () => {
  const project = await makeProject();
  const run = await project.run(["-p", "@pipe"], { through: 'mkfifo pipe; yes >pipe 2>&- & exec "$@"' });
  expect(run).toMatchObject({ code: 1, stderr: expect.stringContaining("over the limit of 32 MB") });
});

test("arguments are repaired under a union that refers to itself", () => {
  const anyOf = [...Array.from({ length: 30 }, () => ({ $ref: "#/$defs/n" })), { type: "number" }];
  const schema = { type: "object", properties: { n: { $ref: "#/$defs/n" } }, $defs: { n: { anyOf } } };
  expect(repair({ n: "1" }, schema)).toEqual({ n: 1 });
});

test("front matter may have no-break spaces, and instructions with a broken character get a warning", async () => {
  expect(await frontMatterOf("---\na:\u00a0b\nc: d\n---\n", "a.md")).toEqual({ a: "b", c: "d" });
  const project = await makeProject();
  project.write("AGENTS.md", Buffer.from([...Buffer.from("café à la cr"), 0xe8]));
  expect((await project.run(["-p", "Go"])).stderr).toMatch(/AGENTS.md .*Save it as UTF-8/);
});

test("a rule with a no-break space still denies its command", async () => {
  const script = [{ calls: [{ name: "bash", args: { command: "touch ran" } }] }, { text: "Done" }];
  const project = await makeProject(script, { settings: { permissions: { deny: ["bash(touch\u00a0*)"] } } });
  await project.run(["-p", "Go"]);
  expect(project.results()).toEqual([expect.stringContaining("denied by the rule")]);
});

test("settings that are not UTF-8 are refused with their line", async () => {
  const project = await makeProject();
  project.write("../.reprise/settings.json", Buffer.from('{\n"permissions": { "deny": ["read(clé)"] }\n}', "latin1"));
  expect(await project.run(["-p", "Go"])).toMatchObject({ code: 1, stderr: expect.stringMatching(/line 2: .*UTF-8/) });
});

test("a pipe in the place of git's HEAD is no branch", async () => {
  const { cwd } = await makeProject();
  execSync("mkdir .git && mkfifo .git/HEAD", { cwd });
  expect(gitBranch(cwd)).toBeUndefined();
});

test("a table is not frozen apart from the line above it until it is certain", () => {
  for (const text of ["a\n    # \n|-|\n", "a\n|b|\n|-x\n"]) {
    const [whole, streamed] = [new Flow(40), new Flow(40)];
    whole.append(text);
    for (const character of text) streamed.append(character);
    expect(allRows(streamed.rows)).toEqual(allRows(whole.rows));
  }
});

test("JSON on a terminal holds no control", ({ onTestFinished }) => {
  const { isTTY } = process.stdout;
  onTestFinished(() => void Object.assign(process.stdout, { isTTY }));
  process.stdout.isTTY = true;
  expect(jsonLine("\x1b\x9b2J")).toBe('"\\u001b\\u009b2J"\n');
});

test("commands and jobs run and end by the means that macOS has", async () => {
  const project = await makeProject(
    inOrder(
      calling(bash("echo a; echo b >&2; echo c"), bash("set -m; sleep 1000 & echo $! >pid; wait", { timeout: 3 })),
      calling(bash("read word; echo $word$RC", { background: true })),
      calling(call("bash", { job: "job-1", command: "input", input: "job", timeout: 20 })),
    ),
  );
  project.write("../.bashrc", "RC=read");
  const darwin = project.write("darwin.cjs", 'Object.defineProperty(process, "platform", { value: "darwin" })');
  // Only the ps of macOS knows -E.
  const ps = project.write("bin/ps", '#!/bin/sh\nexec /bin/ps $(echo "$@" | sed "s/ -E//")');
  chmodSync(ps, 0o755);
  const env = { NODE_OPTIONS: `--require ${JSON.stringify(darwin)}`, PATH: `${dirname(ps)}:${process.env.PATH}` };
  await project.run(["-p", "Go"], { env });
  const [ordered, stopped, , job] = project.results();
  expect([ordered, stopped, job]).toEqual([
    "a\nb\nc\n",
    expect.stringMatching(/timed out/),
    expect.stringMatching(/^job\n/),
  ]);
  expect(isAlive(Number(project.read("pid")))).toBe(false);
});
