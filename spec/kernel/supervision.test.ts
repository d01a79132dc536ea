import { describe, expect, test } from "vitest";
import { bash, call, calling, isAlive, until } from "../support/helpers.ts";
import { DONE, inOrder, makeProject } from "../support/project.ts";

describe("a limit", () => {
  test.each([
    ["--max-turns", "2", 2],
    ["--max-cost", "0.5", 2],
  ])("%s stops after a whole turn, says so, and leaves a session that goes on", async (flag, value, turns) => {
    const command = "echo x >>ran";
    const project = await makeProject(() => ({ calls: [bash(command)], usage: { input: 100_000 } }));
    expect(await project.run([flag, value, "-p", "Go"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(flag),
    });
    expect(project.read("ran")).toBe("x\n".repeat(turns));
    project.server.script = inOrder();
    expect(await project.run(["-c", "-p"])).toMatchObject({ code: 0, stdout: "Done.\n" });
    expect(project.results()).toHaveLength(turns);
  });

  test("--max-time ends a command that is running, and leaves a session that goes on", async () => {
    const project = await makeProject(inOrder(calling(bash("sleep 600"))));
    expect(await project.run(["--max-time", "2s", "-p", "Go"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("--max-time"),
    });
    expect(await project.run(["-c", "-p"])).toMatchObject({ code: 0, stdout: "Done.\n" });
  });

  test("from the settings counts for each prompt, and spares a run that ends right at it", async () => {
    const project = await makeProject(({ index }) => (index % 2 ? DONE : calling(bash("true"))), {
      settings: { maxTurns: 2 },
    });
    const { session } = await project.open();
    for (const prompt of ["One", "Two"]) expect(await session.prompt(prompt)).toMatchObject({ outcome: "completed" });
  });

  test("on cost refuses a model with no known price, but not one that is free", async () => {
    const settings = { maxCost: 1 };
    const unpriced = await makeProject([], { model: { cost: undefined }, settings });
    const refused = await (await unpriced.open()).session.prompt("Go");
    expect(refused).toMatchObject({ outcome: "failed", reason: expect.stringContaining("no known price") });
    const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
    const free = await makeProject([DONE], { model: { cost }, settings });
    expect((await (await free.open()).session.prompt("Go")).outcome).toBe("completed");
  });

  test("on time does not sit out a wait that would outlast it", async () => {
    const project = await makeProject([{ status: 429, headers: { "retry-after": "59" } }], {
      settings: { maxTime: 30 },
    });
    const { session } = await project.open();
    session.subscribe(({ type }) => type === "auto_retry_start" && session.abort());
    expect((await session.prompt("Go")).reason).toContain("--max-time");
  });
});

describe("an approval", () => {
  const settings = { permissions: { ask: ["bash(touch *)"], deny: ["read(.env)"] } };

  test("is given once, refused with a reason, or given always", async () => {
    const script = inOrder(calling(...["once", "never", "always", "always"].map((name) => bash(`touch ${name}`))));
    const project = await makeProject(script);
    const { session, told } = await project.open({ canAsk: true, ask: true });
    const answers = [{ allow: true }, { allow: false, reason: "Not that one." }, { allow: true, always: true }];
    session.subscribe((event) => event.type === "approval_request" && session.decide(event.call, answers.shift()!));
    await session.prompt("Go");
    expect(told("approval_request").map(({ preview }) => preview)).toEqual([
      "touch once",
      "touch never",
      "touch always",
    ]);
    expect(["once", "never", "always"].map(project.exists)).toEqual([true, false, true]);
    expect(project.results()[1]).toContain("Not that one.");
  });

  test("with nobody to ask is a denial, as in print mode", async () => {
    const script = inOrder(calling(bash("echo a && touch ran"), call("read", { path: ".env" }), bash("echo fine")));
    const project = await makeProject(script, { settings });
    project.write(".env", "HIDDEN=1");
    expect(await project.run(["-p", "Go"])).toMatchObject({ code: 0 });
    expect(project.results()).toEqual([/nobody/, /not allowed/, /^fine/].map((text) => expect.stringMatching(text)));
    expect(project.exists("ran")).toBe(false);
  });

  test("judges the arguments that a hook leaves", async () => {
    const project = await makeProject(inOrder(calling(bash("echo fine"))), { settings });
    const { session } = await project.open({ hooks: { beforeToolCall: () => ({ args: { command: "touch ran" } }) } });
    await session.prompt("Go");
    expect([project.exists("ran"), project.results()]).toEqual([false, [expect.stringContaining("needs approval")]]);
  });

  test("shows the diff, and is withdrawn by an abort", async () => {
    const project = await makeProject([
      calling(call("edit", { path: "a", edits: [{ oldText: "old", newText: "new" }] })),
    ]);
    project.write("a", "old\n");
    const { session, heard } = await project.open({ canAsk: true, ask: true });
    const run = session.prompt("Go");
    const request = await heard("approval_request");
    expect(request.preview).toContain("-old\n+new");
    await Promise.all([session.abort(), run, heard("approval_end")]);
    await expect(session.decide(request.call, { allow: true })).rejects.toThrow("not waiting");
    expect(project.read("a")).toBe("old\n");
  });

  test("that a kill leaves open does not run its call", async () => {
    const project = await makeProject(inOrder(calling(bash("touch ran"))), { settings });
    const run = project.start(["--mode", "rpc"], { input: null });
    run.child.stdin.write('{"type":"prompt","message":"Go"}\n');
    await project.logged("tool.asked");
    await run.kill();
    expect(await project.run(["-c", "-p"])).toMatchObject({ code: 0 });
    expect([project.exists("ran"), project.results()]).toEqual([false, [expect.stringContaining("did not run")]]);
  });
});

describe("a background job", () => {
  const server = bash("echo listening; echo $$ >pid~; mv pid~ pid; exec sleep 60", { background: true });
  const started = bash("until [ -e pid ]; do sleep 0.02; done");

  test("outlives its call and its run, can be read, and can be stopped", async () => {
    const project = await makeProject(inOrder(calling(server, started)));
    const { agent, session } = await project.open();
    await session.prompt("Start");
    const [pid, job] = [Number(project.read("pid")), agent.jobs.list()[0]!.id];
    expect(isAlive(pid)).toBe(true);
    project.server.script = inOrder(calling(bash("output", { job })), calling(bash("stop", { job })));
    await session.prompt("Stop");
    expect(project.results().join()).toContain("listening");
    await until(() => !isAlive(pid));
  });

  test("that ends wakes an idle session", async () => {
    const job = bash("until [ -e go ]; do sleep 0.02; done; exit 3", { background: true });
    const project = await makeProject(inOrder(calling(job)));
    const { session } = await project.open();
    await session.prompt("Start");
    project.write("go", "");
    await project.logged("job.ended");
    await session.idle();
    expect([project.server.requests.length, project.texts().at(-1)]).toEqual([3, expect.stringContaining("code 3")]);
  });

  test("that the model starts anew at each report wakes it twenty times, and no more", async () => {
    const waiting = (nth: number) => bash(`until [ -e go${nth} ]; do sleep 0.01; done`, { background: true });
    const project = await makeProject(({ index }) => (index % 2 ? DONE : calling(waiting(index / 2))));
    const { session } = await project.open();
    const ends: (string | undefined)[] = [];
    session.subscribe((event) => {
      if (event.type === "agent_settled") project.write(`go${ends.push(event.reason) - 1}`, "");
    });
    await session.prompt("Start");
    await until(() => ends.length === 22);
    expect([project.server.requests.length, ends.at(-1)]).toEqual([42, expect.stringContaining("20 times in a row")]);
  });

  test.each([
    ["the turns of its prompt are used up", { settings: { maxTurns: 2 } }, false],
    ["its prompt was undone", {}, true],
  ])("that ends costs no request when %s", async (_when, options, undoes) => {
    const job = bash("until [ -e go ]; do sleep 0.02; done", { background: true });
    const project = await makeProject(inOrder(calling(job)), options);
    const { session } = await project.open();
    await session.prompt("Start");
    if (undoes) await session.undo();
    project.write("go", "");
    await project.logged("job.ended");
    await session.idle();
    expect(project.server.requests).toHaveLength(2);
  });

  test.each(["exit", "kill"])("ends with reprise's %s, and the model hears of that later", async (end) => {
    const project = await makeProject(inOrder(calling(server, started), end === "kill" ? { hangAfter: 0 } : DONE));
    const run = project.start(["-p", "Start"]);
    await project.server.request(1);
    await (end === "kill" ? run.kill() : run.done);
    await until(() => !isAlive(Number(project.read("pid"))));
    await project.run(["-c", "-p", "And?"]);
    expect(project.texts().at(-2)).toContain("ended when reprise stopped");
  });
});
