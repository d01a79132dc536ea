import { execSync } from "node:child_process";
import { renameSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { bash, calling, gate, jsonLines, until } from "../support/helpers.ts";
import type { SeenRequest } from "../support/model-server.ts";
import { needs } from "../support/needs.ts";
import { DONE, makeProject } from "../support/project.ts";

/** Runs each prompt as a command, and answers with its output. */
const obey = ({ messages }: SeenRequest) => {
  const { role, text } = messages.at(-1)!;
  return role === "tool" ? { text } : calling(bash(text));
};

async function repository(script: Parameters<typeof makeProject>[0] = obey) {
  const project = await makeProject(script);
  const sh = (command: string) => execSync(command, { cwd: project.cwd, encoding: "utf8" });
  project.write("a", "start\n");
  sh("git init -q; git config user.name T; git config user.email t@example.com; git add .; git commit -qm start");
  const inTree = (name: string, command: string) => project.run(["--worktree", name, "-p", command]);
  const listed = async (cwd = project.cwd) => jsonLines((await project.run(["worktrees", "--json"], { cwd })).stdout);
  return { ...project, sh, inTree, listed, worktrees: (...args: string[]) => project.run(["worktrees", ...args]) };
}

test("two tasks work apart, one comes home, and the other's conflict changes and loses nothing", async () => {
  const { inTree, sh, listed, worktrees } = await repository();
  await Promise.all([inTree("one", "echo one >a; git commit -qam one; echo new >b"), inTree("two", "echo two >a")]);
  expect(sh("cat a; git status --short")).toBe("start\n");
  expect(await listed()).toMatchObject([
    { name: "one", state: "unmerged", commits: 1, committed: ["a"], uncommitted: ["b"] },
    { name: "two", state: "unmerged", commits: 0, uncommitted: ["a"] },
  ]);
  expect(await worktrees("remove", "one")).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/1 commit and 1 unc/),
  });
  expect([(await worktrees("merge", "one")).code, (await worktrees("remove", "one")).code]).toEqual([0, 0]);
  expect(await worktrees("merge", "two")).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/conflicts .* in a,/),
  });
  expect(sh("cat a b; git status --short; git show reprise/two:a; git branch --list reprise/one")).toBe(
    "one\nnew\ntwo\n",
  );
  expect([(await worktrees("remove", "two")).code, (await worktrees("remove", "two", "--force")).code]).toEqual([1, 0]);
  expect(await listed()).toEqual([]);
});

test("commits off the branch count as work, and a deleted folder's branch is kept and opens again", async () => {
  const { inTree, listed, worktrees } = await repository();
  await inTree("loose", "git checkout -q --detach; echo x >a; git commit -qam x");
  await inTree("gone", "echo kept >a; git commit -qam x");
  rmSync((await listed())[0].path, { recursive: true });
  expect((await listed()).map(({ state }) => state)).toEqual(["missing", "unmerged"]);
  for (const name of ["loose", "gone"]) expect((await worktrees("remove", name)).code).toBe(1);
  expect((await inTree("gone", "cat a")).stdout).toMatch(/^kept/);
});

test("the project's trust, settings and attachments hold in a worktree, and resuming returns there", async () => {
  const { run, write, inTree, cwd, sh, texts } = await repository();
  write(".reprise/settings.json", { shellCommandPrefix: "echo trusted" });
  expect((await inTree("one", "true")).stderr).toMatch(/not trusted.*uncommitted changes/s);
  write("../.reprise/trust.json", { [cwd]: true });
  write("note", "# untracked");
  await run(["--worktree", "one", "-p", "@note", "true"]);
  expect(texts()[0]).toContain("# untracked");
  const branch = "git branch --show-current";
  const { session } = JSON.parse((await run(["--worktree", "one", "--json", branch])).stdout);
  for (const way of [["--session", session], ["-c"], ["--worktree", "one", "-c"]])
    expect((await run([...way, "-p", branch])).stdout).toMatch(/^trusted\nreprise\/one/);
  expect((await run(["sessions"])).stdout).toContain(session.slice(0, 8));
  expect(sh(branch)).not.toMatch(/reprise/);
});

test("a moved checkout keeps its worktrees", async () => {
  const { inTree, cwd, listed } = await repository();
  await inTree("one", "echo one >a");
  renameSync(cwd, `${cwd}-moved`);
  expect(await listed(`${cwd}-moved`)).toMatchObject([{ name: "one", uncommitted: ["a"] }]);
});

test("a second session in a folder is told so, a running worktree stays, and a crash leaves no trace", async () => {
  const held = gate();
  const { start, inTree, worktrees, server, run } = await repository(async ({ messages }) => {
    if (messages.at(-1)!.text === "wait") await held.opened;
    return DONE;
  });
  const first = start(["--worktree", "one", "-p", "wait"]);
  await until(() => server.requests.length);
  expect((await inTree("one", "hi")).stderr).toMatch(/Another reprise.*--worktree/);
  expect((await run(["-p", "hi"])).stderr).toBe("");
  expect((await worktrees("remove", "one", "--force")).stderr).toMatch(/is running/);
  await first.kill();
  held.open();
  expect((await inTree("one", "hi")).stderr).toBe("");
});

test("a bad name, or a folder that is no repository, is refused", async () => {
  const project = await makeProject();
  expect(await project.run(["--worktree", "a b", "-p", "Go"])).toMatchObject({ code: 2 });
  expect((await project.run(["--worktree", "a", "-p", "Go"])).stderr).toMatch(/not a git repository/);
});

test("in the sandbox, git can read a worktree's repository and not change it", async () => {
  needs("bubblewrap");
  const { run, sh } = await repository();
  const { stdout } = await run(["--worktree", "one", "-e", "sandbox", "-p", "git log --format=%s; git tag made"]);
  expect([stdout, sh("git tag")]).toEqual([expect.stringMatching(/^start\n/), ""]);
});

test("ignored files that were made in a worktree keep it from being removed, but dependencies and copies do not", async () => {
  const { inTree, sh, cwd, worktrees } = await repository();
  sh("printf '.env\\nnode_modules\\ndata\\n' >.gitignore; git add .; git commit -qm ignore; echo A=1 >.env");
  await inTree("own", "echo A=2 >.env; mkdir data; echo x >data/db");
  await inTree("copies", `cp '${cwd}/.env' .; mkdir -p node_modules/x; echo x >node_modules/x/y`);
  expect(await worktrees("remove", "own")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("ignored files (.env, data/)"),
  });
  expect([(await worktrees("remove", "copies")).code, (await worktrees("remove", "own", "--force")).code]).toEqual([
    0, 0,
  ]);
});
