import { expect, test } from "vitest";
import { call, calling, gate } from "../support/helpers.ts";
import { inOrder, makeProject, tool } from "../support/project.ts";

/** A session that is held in a tool call until `finish`. */
async function inACall(settings = {}, ...replies: object[]) {
  const project = await makeProject(inOrder(calling(call("wait")), ...replies), { settings });
  const { open, opened } = gate();
  const handle = await project.open({ customTools: [tool("wait", () => opened)] });
  const run = handle.session.prompt("Go");
  await handle.heard("tool_execution_start");
  const finish = () => {
    open();
    return run;
  };
  return { project, ...handle, finish, said: () => project.texts().slice(3).join(" ") };
}

test.each([
  ["one-at-a-time", "one-at-a-time", "s1 Done. s2 Done. f1 Done. f2"],
  ["all", "one-at-a-time", "s1 s2 Done. f1 Done. f2"],
  ["one-at-a-time", "all", "s1 Done. s2 Done. f1 f2"],
])(
  "steering (%s) enters before the next call, follow-ups (%s) at the end",
  async (steeringMode, followUpMode, order) => {
    const { session, finish, said, told } = await inACall({ steeringMode, followUpMode });
    await Promise.all([session.followUp("f1"), session.steer("s1"), session.followUp("f2"), session.steer("s2")]);
    expect(session.queue).toEqual({ steering: ["s1", "s2"], followUp: ["f1", "f2"] });
    await finish();
    expect([said(), told("agent_settled").length]).toEqual([order, 1]);
    expect(told("queue_update").at(-1)).toMatchObject({ steering: [], followUp: [] });
  },
);

test("messages keep their order while one of them takes longer to prepare", async () => {
  const { session, finish, said } = await inACall({ steeringMode: "all" });
  const onInput = async ({ text }: { text: string }) => void (text === "s1" && (await new Promise(setImmediate)));
  session.inputs.handlers.add({ name: "slow", onInput });
  await Promise.all([session.steer("s1"), session.steer("s2")]);
  await finish();
  expect(said()).toBe("s1 s2");
});

test("an input handler may queue a message of its own", async () => {
  const project = await makeProject();
  const { session } = await project.open();
  const onInput = async ({ text }: { text: string }) =>
    void (text === "Go" && (await session.followUp("f", { source: "extension" })));
  session.inputs.handlers.add({ name: "eager", onInput });
  await session.prompt("Go");
  expect(project.texts()).toEqual(["Go", "Done.", "f"]);
});

test("an abort frees the session of an input handler that never answers", async () => {
  const { session } = await (await makeProject()).open();
  const onInput = async ({ text }: { text: string }) => void (text === "Stuck" && (await gate().opened));
  session.inputs.handlers.add({ name: "stuck", onInput });
  const stuck = session.prompt("Stuck");
  await session.abort();
  expect(await session.prompt("Go")).toMatchObject({ outcome: "completed" });
  expect(await stuck).toMatchObject({ outcome: "aborted" });
});

test("queued messages can be taken back", async () => {
  const { session, finish, said } = await inACall();
  await session.steer("s");
  await session.followUp("f");
  expect(session.clearQueue()).toEqual({ steering: ["s"], followUp: ["f"] });
  await finish();
  expect(said()).toBe("");
});

test("a prompt during a run is refused, unless it says how to queue", async () => {
  const { session, finish, said } = await inACall();
  await expect(session.prompt("Refused")).rejects.toThrow("under way");
  expect(await session.prompt("f", { whileBusy: "followUp" })).toMatchObject({ outcome: "queued" });
  await finish();
  expect(said()).toBe("Done. f");
});

test("a retry delivers steering once", async () => {
  const { session, finish, said } = await inACall({}, { status: 503 });
  await session.steer("s");
  await finish();
  expect(said()).toBe("s");
});

test("a run that fails keeps its follow-up for resume", async () => {
  const { session, finish, said } = await inACall({}, { status: 401 });
  await session.followUp("f");
  expect([(await finish()).outcome, session.queue.followUp]).toEqual(["failed", ["f"]]);
  await session.resume();
  expect(said()).toBe("Done. f");
});

test("a follow-up that is queued at agent_end still belongs to the run", async () => {
  const { session, finish, said, told } = await inACall();
  const texts = ["f"];
  session.subscribe(({ type }) => type === "agent_end" && texts.length && session.followUp(texts.pop()!));
  await finish();
  expect([said(), told("agent_settled").length]).toEqual(["Done. f", 1]);
});

test("the user's command during a call enters after that call's result", async () => {
  const { session, finish, said } = await inACall();
  await session.bash("echo seen");
  await session.bash("echo unseen", { excludeFromContext: true });
  await finish();
  expect(said()).toBe("Ran `echo seen`\n```\nseen\n\n```");
});
