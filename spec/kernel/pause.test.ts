import { expect, test } from "vitest";
import { chartOf } from "../../events/actor-names.ts";
import { bash, calling, until } from "../support/helpers.ts";
import { inOrder, makeProject } from "../support/project.ts";

async function pausedAt(breakpoints: { states?: string[]; tools?: string[] }) {
  const project = await makeProject(inOrder(calling(bash("echo x >>ran"))));
  const { session, agent } = await project.open({ canAsk: true });
  session.setBreakpoints(breakpoints);
  const run = session.prompt("Go");
  await until(() => session.pause);
  return { project, agent, session, run };
}

test("a run stands before a request, and each step does one more piece of work", async () => {
  const { project, session, run } = await pausedAt({ states: ["turn.calling"] });
  expect([session.pause?.state, project.server.requests.length]).toEqual(["turn.calling.requesting", 0]);
  session.proceed({ step: true });
  await until(() => session.pause);
  expect([session.pause?.state, project.server.requests.length]).toEqual(["tool.checking.preparing", 1]);
  session.setBreakpoints({});
  session.proceed();
  expect([(await run).outcome, project.read("ran")]).toEqual(["completed", "x\n"]);
  expect((await project.run(["replay"])).code).toBe(0);
});

test("an abort lifts a pause, and the call that waited does not run", async () => {
  const { project, session, run } = await pausedAt({ tools: ["bash"] });
  await session.abort();
  expect([(await run).outcome, session.pause, project.exists("ran")]).toEqual(["aborted", undefined, false]);
});

test("after a crash in a pause the call counts as not run, and the breakpoints hold only where somebody can lift them", async () => {
  const { project, agent } = await pausedAt({ tools: ["bash"] });
  const asAtCrash = project.read(project.log());
  await agent.close();
  project.write(project.log(), asAtCrash);
  project.server.script = inOrder(calling(bash("echo y >>ran")));
  expect((await project.run(["-c", "-p"])).code).toBe(0);
  expect([project.results()[0], project.read("ran")]).toEqual([expect.stringContaining("did not run"), "y\n"]);
  expect((await project.open({ continue: true })).session.breakpoints.tools).toEqual(["bash"]);
});

test("a reply's only call stops at each state that a batch of calls would stop at", async () => {
  const statesOf = async (calls: number, states: string[]) => {
    const project = await makeProject(inOrder(calling(...Array.from({ length: calls }, () => bash("true")))));
    const { session } = await project.open({ canAsk: true });
    const [entered, paused] = [new Set<string>(), [] as string[]];
    session.onRecord(({ moves = [], facts = [] }) => {
      for (const [actor, , to] of moves) if (/^(turn|tool)/.test(actor)) entered.add(`${chartOf(actor)}.${to}`);
      for (const fact of facts) if (fact.type === "pause.began") paused.push(fact.state);
      if (facts.some(({ type }) => type === "pause.began")) setImmediate(() => session.proceed());
    });
    session.setBreakpoints({ states });
    await session.prompt("Go");
    return { entered, paused };
  };
  const states = new Set([...(await statesOf(2, [])).entered, ...(await statesOf(1, [])).entered]);
  expect(states).toContain("tool.queued");
  for (const state of states) expect((await statesOf(1, [state])).paused, state).toContain(state);
});

test.each(["tool.queued", "tool.finished", "tool.ended"])(
  "so it does at %s if that is set in a pause",
  async (state) => {
    const project = await makeProject(inOrder(calling(bash("true"))));
    const { session } = await project.open({ canAsk: true });
    const paused: string[] = [];
    session.onRecord(({ facts = [] }) => {
      for (const fact of facts) if (fact.type === "pause.began") paused.push(fact.state);
      if (!facts.some(({ type }) => type === "pause.began")) return;
      setImmediate(() => {
        session.setBreakpoints({ states: [state] });
        session.proceed();
      });
    });
    session.setBreakpoints({ states: ["turn.runningTool", "tool.finished"] });
    await session.prompt("Go");
    expect(paused).toEqual(["turn.runningTool", state]);
  },
);
