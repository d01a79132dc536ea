import * as fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import type { Session } from "../../actors/sdk/session/session.ts";
import { bash, call, calling, jsonLines } from "../support/helpers.ts";
import type { ScriptedReply } from "../support/model-server.ts";
import { DONE, entryOf, makeProject } from "../support/project.ts";
import { converse, desk } from "../tui/harness.ts";
import { filesOf, sh } from "./shell.ts";

const COMMIT = "git add -A; git commit -qm start";

const notesOfChanges = (texts: string[]) => texts.join("\n").match(/Changed on disk.*/g);

/** A repository, and the way to have the model run commands in it, each prompt in a new session unless it says `-c`. */
async function repository(setUp: string) {
  let replies: ScriptedReply[] = [];
  const project = await makeProject(() => replies.shift() ?? DONE);
  sh(project.cwd, `git init -q; ${setUp}; ${COMMIT}`);
  const script = (...steps: (string | ScriptedReply)[]) => {
    replies = steps.map((step) => (typeof step === "string" ? calling(bash(step)) : step));
  };
  const ask = async (args: string[], ...steps: (string | ScriptedReply)[]) => {
    script(...steps);
    expect((await project.run(["-p", ...args])).code).toBe(0);
  };
  /** Compacts so that nothing which was said before is kept. */
  const compactPast = async (session: Session) => {
    await session.prompt("word ".repeat(30_000));
    await session.prompt("go on");
    script({ text: "## Goal\nLook." });
    await session.compact();
  };
  return { ...project, script, ask, compactPast };
}

test("a patch holds any bytes, names, modes and links, and no ignored file", async () => {
  const { ask, run, cwd } = await repository(
    "printf 'caf\\xe9\\r\\nend' >latin; printf '\\0one' >bin; echo x >kind; echo x >gone; : >empty; echo .env >.gitignore",
  );
  await ask(
    ["go"],
    "printf 'th\\xe9\\r\\nend' >latin; head -c 999 /dev/urandom >bin; printf '\\0' >'new bin'; rm gone empty; : >blank",
    "ln -sf latin kind; chmod +x latin; echo x >$'a \"b\"\\té'; echo SECRET >.env",
  );
  const after = filesOf(cwd);
  expect(await run(["diff"], { through: '"$@" >../patch' })).toMatchObject({ code: 0, stderr: "" });
  expect(sh(cwd, "cat ../patch")).not.toMatch(/SECRET|\.env/);
  sh(cwd, "git checkout -q .; git clean -fdq; git apply ../patch");
  expect(filesOf(cwd)).toEqual(after);
});

test("blame follows a line through sessions, an undo, a move, a commit and the user's edits", async () => {
  const { ask, run, cwd } = await repository("printf 'one\\ntwo\\n' >a");
  await ask(["translate"], "sed -i s/two/zwei/ a");
  await ask(["regretted"], "sed -i 1d a; echo three >>a");
  await run(["undo"]);
  await ask(["move it"], "mkdir d; mv a d/b", "echo three >>d/b");
  sh(cwd, `git add -A; git mv d/b c; ${COMMIT}; cp c ../moved`);
  await ask(["add four"], "echo four >>c");
  sh(cwd, "sed -i '1i zero' c");
  const lines = jsonLines((await run(["blame", "c", "--json"])).stdout);
  expect(lines.map(({ prompt }) => prompt)).toEqual([undefined, undefined, "translate", "move it", "add four"]);
  expect(lines[2]).toMatchObject({ line: 3, text: "zwei", model: "mock/mock-1", tool: "bash" });
  expect((await run(["blame", "c"])).stdout).toMatch(/^\[1\] 3 {2}zwei$.*^\[1\] translate$/ms);
  expect(await run(["blame", "nothing"])).toMatchObject({ code: 1, stderr: expect.stringContaining("no such file") });
});

test("bisect finds the call, in copies with the ignored dependencies, and passes over those that cannot be tested", async () => {
  const { ask, run, cwd, root } = await repository(
    "echo node_modules >.gitignore; echo good >a; mkdir node_modules; echo 'touch node_modules/ran; [ -e half ] && exit 125; grep good a' >node_modules/check",
  );
  const culprit = { text: "This is harmless.", ...calling(bash("echo bad >a")) };
  await ask(["tidy up"], "touch b", "touch half", "rm half", culprit, "touch c");
  const before = filesOf(cwd);
  const found = await run(["bisect", "--", "sh", "node_modules/check"]);
  expect(found.stdout).toMatch(/bash echo bad >a.*tidy up.*This is harmless.*-good\n {2}\+bad.*inspect \S+ --at \d+/s);
  expect(found.stderr).toMatch(/skipped at record/);
  expect(filesOf(cwd)).toEqual(before);
  expect(fs.readdirSync(root).filter((name) => name.includes("scratch"))).toEqual([]);
  expect(await run(["bisect", "--", "true"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("does not fail"),
  });
  expect((await run(["bisect", "--", "cat nothing"])).stderr).toMatch(/does not pass at the start.*No such file/s);
});

test("each copy of a bisection is fresh, whatever the command did to the one before", async () => {
  const { ask, run } = await repository(
    "mkdir d e; echo good >a; echo 1 >d/b; echo 1 >e/c; seq 100000 >long; for n in $(seq 70); do echo $n >d/$n; done",
  );
  await ask(["go"], "touch f", "mkdir g; touch g/h", "echo bad >a", "rm -r g");
  const isFresh = `[ "$(cat d/b e/c d/70; tail -1 long)" = "$(printf '1\\n1\\n70\\n100000')" -a ! -e d/made -a ! -L e -a ! -x d/1 ]`;
  const spoil = "echo 2 >d/b; mkdir d/made; chmod +x d/1; mv e moved; ln -s moved e; rm d/70";
  const found = await run(["bisect", "--", `${isFresh} || exit 125; ${spoil}; grep good a`]);
  expect(found.stderr).not.toContain("skipped");
  expect(found.stdout).toContain("bash echo bad >a");
});

test("a rerun with no folder starts from the files that the session found", async () => {
  const { ask, run, cwd, read } = await repository("echo one >a");
  sh(cwd, "echo uncommitted >>a");
  await ask(["go"], "git status --short; echo more >>a; cat a");
  sh(cwd, "echo later >a; git commit -qam later");
  expect(await run(["replay", "--rerun"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("None has changed"),
  });
  expect(read("a")).toBe("later\n");
});

test("checkout refuses a folder that holds something, and names what is gone", async () => {
  const { ask, run, cwd, read } = await repository("echo one >a; echo kept >b");
  await ask(["go"], "echo two >a");
  expect(await run(["checkout", "."])).toMatchObject({ code: 1, stderr: expect.stringContaining("is not empty") });
  expect((await run(["checkout", "--at", "9999", "../x"])).stderr).toContain("has no record 9999");
  sh(cwd, "rm -rf .git");
  expect(await run(["checkout", "../then"])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/commit \w+ of .* is gone/),
  });
  expect(read("../then/a")).toBe("two\n");
});

test("a session that moved with its project is undone there, and is not the latest of the old place", async () => {
  const { ask, run, script, root, log, read } = await repository("echo 0 >a");
  await ask(["hello"]);
  sh(root, "mv work moved");
  script("echo 1 >a");
  await run(["--session", log(), "-p", "go"], { cwd: join(root, "moved") });
  sh(root, "cp -a moved work");
  expect((await run(["undo"])).stderr).toContain("has no session yet");
  expect((await run(["undo", log()])).code).toBe(0);
  expect([read("../moved/a"), read("a")]).toEqual(["0\n", "1\n"]);
});

test("a moved project finds its sessions, and no other folder does", async () => {
  const { ask, run, root, read, texts } = await repository("echo 0 >a");
  await ask(["first"], "echo 1 >a");
  sh(root, "mv work moved; mkdir other");
  const inFolder = (name: string, ...args: string[]) => run(args, { cwd: join(root, name) });
  expect((await inFolder("other", "sessions")).stdout).not.toContain("first");
  expect((await inFolder("moved", "diff")).stdout).toContain("+1");
  await inFolder("moved", "-p", "second");
  expect((await inFolder("moved", "sessions")).stdout).toMatch(/second.*first/s);
  expect(JSON.parse((await inFolder("moved", "stats", "--here", "--json")).stdout).total.requests).toBe(3);

  sh(root, "mv moved again");
  const [id = ""] = /^\w+(?=.*first)/m.exec((await inFolder("again", "sessions")).stdout) ?? [];
  await inFolder("again", "-p", "third");
  await inFolder("again", "--session", id, "-p", "more");
  await inFolder("again", "-c", "-p", "last");
  expect(texts()).toEqual(expect.arrayContaining(["first", "more", "last"]));
  for (const _ of [1, 2, 3]) await inFolder("again", "undo", "--yes");
  expect(read("../again/a")).toBe("0\n");

  sh(root, "rm -r again; mkdir fresh");
  expect((await inFolder("fresh", "sessions")).stdout).not.toContain("first");
});

test("a moved project goes on by id, and with no session of a worktree or of the next folder at its old path", async () => {
  const { ask, run, root, texts } = await repository("echo 0 >a");
  await ask(["--session-id", "mine", "first"]);
  sh(root, "mv work moved; mkdir work");
  await ask(["of another project"]);
  sh(root, "mv work other");
  const sent = async (folder: string, ...args: string[]) => {
    await run(["-p", ...args], { cwd: join(root, folder) });
    return texts().filter((text) => text !== DONE.text);
  };
  expect(await sent("moved", "-c", "second")).toEqual(["first", "second"]);
  expect(await sent("moved", "--session-id", "mine", "third")).toEqual(["first", "second", "third"]);
  await sent("moved", "new");
  await sent("moved", "--worktree", "apart", "in a worktree");
  expect(await sent("moved", "-c", "last")).toEqual(["new", "last"]);
  expect(await sent("other", "-c", "more")).toEqual(["of another project", "more"]);
});

test("the model is told once of a file that it has read and somebody else has changed", async () => {
  const { script, open, write, texts } = await repository("echo 1 | tee a b c");
  const { session } = await open();
  script(calling(call("read", { path: "a" }), call("read", { path: "b" })), "echo 2 >b");
  await session.prompt("look");
  write("a", "the user's");
  write("c", "never read");
  await session.prompt("again");
  await session.prompt("and again");
  expect(notesOfChanges(texts())).toEqual([expect.stringMatching(/: a\.$/)]);
});

test("it is told again each time that an undo takes the note away", async () => {
  const { script, open, write, texts } = await repository("echo 1 >a");
  const { session } = await open();
  script(calling(call("read", { path: "a" })));
  await session.prompt("look");
  write("a", "the user's");
  await sleep(50);
  for (const _ of [1, 2, 3]) {
    await session.prompt("try");
    expect(notesOfChanges(texts())).toHaveLength(1);
    await session.undo();
  }
});

test("so it is at the next request while it only reads, however long ago it read that file", async () => {
  const { server, open, write, texts } = await repository("echo 1 | tee a b c d e f g");
  const { session } = await open();
  server.script = ({ index }) => {
    if (index === 7) write("a", "the user's");
    return index < 8 ? calling(call("read", { path: "abcdefgg"[index] })) : { text: "Done." };
  };
  await session.prompt("look");
  expect(texts().at(-1)).toMatch(/^Changed on disk.*: a\.$/);
});

test("after a compaction it is told only of what has changed since", async () => {
  const { script, open, write, texts, compactPast } = await repository("echo 1 | tee a b");
  const { session } = await open();
  script(calling(call("read", { path: "a" }), call("read", { path: "b" })), "echo 2 >b");
  await session.prompt("look");
  await compactPast(session);
  write("a", "the user's");
  await session.prompt("again");
  expect(notesOfChanges(texts())).toEqual([expect.stringMatching(/: a\.$/)]);
});

test("its own change is no news after a compaction, where the log names read files by whole paths as format 1 does", async () => {
  const { script, open, cwd, texts, compactPast } = await repository("echo 1 >a");
  const earlier = await open();
  script(calling(call("read", { path: "a" })), "echo 2 >a");
  await earlier.session.prompt("look");
  const path = earlier.session.path!;
  await earlier.agent.close();
  const log = fs.readFileSync(path, "utf8");
  expect(log).toContain('"seen":{"path":"a"');
  fs.writeFileSync(path, log.replaceAll('"seen":{"path":"a"', `"seen":{"path":${JSON.stringify(join(cwd, "a"))}`));

  const { agent, session } = await open({ continue: true });
  await compactPast(session);
  await agent.close();
  await (await open({ continue: true })).session.prompt("again");
  expect(notesOfChanges(texts())).toBeNull();
});

test.each([
  ["its folder was swapped afterwards", "", "mv d old; mv e d", 1],
  ["it was saved during the last reply", "echo 3 >d/a", "", 1],
  ["it was only touched", "touch d/a", "", 0],
])("of a file read before a compaction, it is told the truth when %s", async (_, duringReply, afterwards, notes) => {
  const { server, script, open, cwd, texts } = await repository("mkdir d e; echo 1 >d/a; echo 2 >e/a");
  const { agent, session } = await open();
  script(calling(call("read", { path: "d/a" })));
  await session.prompt("look");
  await session.prompt("word ".repeat(30_000));
  const usual = server.script;
  server.script = () => {
    sh(cwd, duringReply);
    server.script = usual;
    return { text: "long ".repeat(20_000) };
  };
  await session.prompt("go on");
  script({ text: "## Goal\nLook." });
  await session.compact();
  await agent.close();
  sh(cwd, afterwards);
  await (await open({ continue: true })).session.prompt("again");
  expect(notesOfChanges(texts()) ?? []).toHaveLength(notes);
});

test("it is told when somebody brings back its own change, after it has read another version", async () => {
  const { script, open, write, texts } = await repository("echo 1 >a");
  const { session } = await open();
  script("echo 2 >a");
  await session.prompt("change");
  write("a", "3\n");
  script(calling(call("read", { path: "a" })));
  await session.prompt("look");
  write("a", "2\n");
  await session.prompt("again");
  expect(notesOfChanges(texts())).toHaveLength(1);
});

test("so it is when somebody moves the folder of a file that it has read", async () => {
  const { server, open, cwd, texts } = await repository("mkdir d; echo 1 | tee d/a b");
  const { session } = await open();
  server.script = ({ index }) => {
    if (index === 2) sh(cwd, "mv d e");
    return index < 3 ? calling(call("read", { path: index ? "b" : "d/a" })) : DONE;
  };
  await session.prompt("look");
  expect(texts().at(-1)).toMatch(/^Changed on disk.*: d\/a \(deleted\)\.$/);
});

test("a fork can bring its files, and both sessions can still be undone", async () => {
  const { script, open, read, cwd } = await repository("echo 0 >a");
  const { agent, session } = await open();
  for (const n of [1, 2]) {
    script(`echo ${n} | tee a new${n}`);
    await session.prompt(`step ${n}`);
  }
  const { files } = await agent.fork(entryOf(session, "step 2"), "before", { withFiles: true });
  expect(files?.restored.sort()).toEqual([join(cwd, "a"), join(cwd, "new2")]);
  expect(read("a")).toBe("1\n");
  await agent.session.undo();
  expect([...filesOf(cwd).keys(), read("a")]).toEqual(["a", "0\n"]);
});

test("/diff switches to the last prompt and takes one file back, but not one that the user has changed", async () => {
  const replies = [
    calling(bash("echo 1 >a.ts")),
    { text: "First." },
    calling(bash("echo 2 | tee a.ts b c")),
    { text: "Second." },
  ];
  const { open, read, write, prompts } = await desk([...replies, { text: "Third." }]);
  const terminal = await open();
  await converse(terminal, "one", "First.");
  await converse(terminal, "two", "Second.");
  write("b", "mine\n");
  terminal.submit("/diff");
  await terminal.shows(/whole branch.*3 files \+3 -0/, /b .*somebody else too/);
  terminal.press("Tab");
  await terminal.shows(/of the last prompt.*3 files \+3 -1/);
  terminal.type("u");
  await terminal.shows("Take back a.ts?");
  terminal.press("Enter");
  await terminal.shows("2 files +2 -0");
  terminal.type("u");
  await terminal.shows("Take back b?");
  terminal.press("Enter");
  await terminal.shows("b was left alone: it has been changed since");
  expect([read("a.ts"), read("b")]).toEqual(["1\n", "mine\n"]);
  terminal.press("Escape");
  await terminal.hides("last prompt");
  await converse(terminal, "three", "Third.");
  expect((await prompts(4)).join()).toContain("a.ts");
});

test("/undo during a run asks first, and leaves the run alone if the answer is no", async () => {
  const { open, cwd } = await desk([calling(bash("touch made")), calling(bash("echo be$((1))gun; sleep 100"))]);
  const terminal = await open();
  terminal.submit("go");
  await terminal.shows("be1gun");
  terminal.submit("/undo");
  await terminal.shows(/To remove:\s+made/, "Stop the run and undo");
  terminal.press("Down", "Enter");
  await terminal.hides("Stop the run");
  terminal.submit("/undo");
  await terminal.shows("Stop the run and undo");
  terminal.press("Enter");
  await terminal.shows("Undone;");
  expect(fs.readdirSync(cwd)).toEqual([]);
});

test("blame knows what came home from a worktree, and a session is found where it went on after a move", async () => {
  const { ask, run, cwd } = await repository("git config user.name T; git config user.email t@example.com; seq 9 >a");
  await ask(["--worktree", "one", "apart"], "sed -i s/1/one/ a");
  await ask(["--worktree", "two", "never merged"], "sed -i s/5/five/ a");
  await ask(["--session-id", "here", "at home"], "sed -i s/9/nine/ a");
  sh(cwd, COMMIT);
  await run(["worktrees", "merge", "one"]);
  await run(["worktrees", "remove", "one"]);
  sh(cwd, "echo mine >>a");
  const promptsIn = async (folder: string) =>
    jsonLines((await run(["blame", "a", "--json"], { cwd: folder })).stdout).flatMap(({ line, prompt }) =>
      prompt ? `${line} ${prompt}` : [],
    );
  expect(await promptsIn(cwd)).toEqual(["1 apart", "9 at home"]);
  const moved = `${cwd}-moved`;
  fs.renameSync(cwd, moved);
  await run(["--session", "here", "-p", "go on"], { cwd: moved });
  expect(await promptsIn(moved)).toContain("9 at home");
  expect(JSON.parse((await run(["-c", "--json", "more"], { cwd: moved })).stdout).session).toBe("here");
  expect((await run(["diff"], { cwd: moved })).stdout).toContain("+nine");
});
