import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { afterEach, expect, test } from "vitest";
import { createAgent } from "../../actors/create-agent.ts";
import { rerun } from "../../actors/sdk/rerun/rerun.ts";
import type { Session } from "../../actors/sdk/session/session.ts";
import { textResult } from "../../events/content.ts";
import { until } from "../support/helpers.ts";
import { agentWith, cleanUp, scratch } from "./support.ts";

afterEach(cleanUp);

/** Its result follows from its arguments alone. How long it takes differs from run to run. */
function echo(pauses: number[]) {
  let calls = 0;
  return {
    name: "echo",
    description: "Says it back.",
    parameters: { type: "object", properties: { word: { type: "string" } } },
    execute: ({ word }) => sleep(pauses[calls++ % pauses.length], textResult(word)),
  };
}

const ACTIONS: Record<string, (session: Session) => unknown> = {
  prompt: (session) => session.prompt("go", { whileBusy: "followUp" }),
  steer: (session) => session.steer("also"),
  followUp: (session) => session.followUp("then"),
  clear: (session) => session.clearQueue(),
  abort: (session) => session.abort(),
  abortRetry: (session) => session.abortRetry(),
  resume: (session) => session.resume(),
  compact: (session) => session.compact(),
  undo: (session) => session.undo(),
  redo: (session) => session.redo(),
  branch: (session) => session.navigate(session.branch.at(-2)?.id ?? null, { summarize: true }),
  model: (session) => session.setModel({ ...session.model!, id: "scripted-2" }),
};

const call = fc.string({ maxLength: 3 }).map((word) => ({ name: "echo", args: { word } }));
const reply = fc.oneof(
  { weight: 4, arbitrary: fc.record({ calls: fc.array(call, { minLength: 1, maxLength: 3 }) }) },
  { weight: 2, arbitrary: fc.constant({ text: "Said." }) },
  { weight: 1, arbitrary: fc.constantFrom({ status: 529 }, { status: 400 }, { text: "Cu", length: true }) },
);
const pauses = fc.array(fc.nat(8), { minLength: 1 });
const action = fc.record({
  name: fc.constantFrom("prompt", "prompt", ...Object.keys(ACTIONS)),
  afterRecords: fc.nat(14),
});

test("whatever the user did and whenever, an unchanged rerun finds no difference", async () => {
  let compared = 0;
  const sessions = fc.record({
    replies: fc.array(reply, { minLength: 4, maxLength: 14 }),
    actions: fc.array(action, { minLength: 3, maxLength: 10 }),
    approvals: fc.option(fc.array(fc.boolean(), { minLength: 1 })),
    first: pauses,
    second: pauses,
  });
  const property = fc.asyncProperty(sessions, async ({ replies, actions, approvals, first, second }) => {
    const settings = {
      compaction: { keepRecentTokens: 1 },
      fallbackModels: ["mock/scripted-2"],
      retry: { maxRetries: 1, baseDelayMs: 3 },
    };
    const { session, agent } = await agentWith(
      ({ index, body }) => (body.tools && replies[index]) || { text: "Done." },
      {
        ...{ cwd: scratch(), customTools: [echo(first)], settings, ask: approvals !== null, canAsk: true },
      },
    );
    let asked = 0;
    session.subscribe((event) => {
      if (event.type !== "approval_request") return;
      sleep(2)
        .then(() => session.decide(event.call, { allow: approvals![asked++ % approvals!.length] }))
        .catch(() => {});
    });
    const started = [session.prompt("go")];
    await sleep(0);
    for (const { name, afterRecords } of actions) {
      for (const due = session.state.seq + afterRecords; session.state.seq < due && !session.isIdle; ) await sleep(0);
      started.push((async () => ACTIONS[name](session))().catch(() => {}));
      await sleep(0);
    }
    await Promise.all(started);
    await session.idle();
    await agent.close();
    const { same, difference } = await rerun(
      session.path!,
      {
        cwd: scratch(),
        agentDir: scratch(),
        customTools: [echo(second)],
      },
      createAgent,
    );
    expect(difference).toBeUndefined();
    compared += same;
  });
  await fc.assert(property, { seed: 5, numRuns: 12, endOnFailure: true });
  expect(compared).toBeGreaterThan(0);
});

test("a compaction that cut a running call short does so in the rerun too", async () => {
  const { session, agent } = await agentWith(
    ({ index }) => (index === 1 ? { calls: [{ name: "echo", args: { word: "a" } }] } : { text: "## Goal\nDone." }),
    { cwd: scratch(), customTools: [echo([200])], settings: { compaction: { keepRecentTokens: 1 } } },
  );
  await session.prompt("first");
  const run = session.prompt("go");
  await until(() => session.state.activity.calls[0]?.stage === "launched");
  await sleep(20);
  await Promise.all([run, session.compact()]);
  await agent.close();
  const options = { cwd: scratch(), agentDir: scratch(), customTools: [echo([200])] };
  expect((await rerun(session.path!, options, createAgent)).difference).toBeUndefined();
});

test("a prompt that was typed during an undo does not hold up a follow-up in the rerun", async () => {
  const { session, agent } = await agentWith(
    ({ index }) => (index === 1 ? { calls: [{ name: "echo", args: { word: "a" } }] } : { text: "Done." }),
    { cwd: scratch(), customTools: [echo([200])] },
  );
  await session.prompt("first");
  const work = [session.undo(), session.prompt("go", { whileBusy: "followUp" })];
  await until(() => session.state.activity.calls[0]?.stage === "launched");
  await Promise.all([...work, session.followUp("then")]);
  await agent.close();
  const options = { cwd: scratch(), agentDir: scratch(), customTools: [echo([1])] };
  expect(await rerun(session.path!, options, createAgent)).toEqual({ same: 1 });
});
