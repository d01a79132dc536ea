import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { createAgent } from "../../actors/create-agent.ts";
import { Relocation } from "../../actors/sdk/rerun/compare.ts";
import { type RerunOptions, rerun } from "../../actors/sdk/rerun/rerun.ts";
import { bash } from "../support/helpers.ts";
import { recordStory } from "./story.ts";
import { agentWith, cleanUp, project, recordsIn, reprise, scratch } from "./support.ts";

afterEach(cleanUp);

const textAt = (...path: string[]) => readFileSync(join(...path), "utf8");

async function again(path: string | undefined, options: Partial<RerunOptions> = {}) {
  const cwd = options.cwd ?? project();
  return { cwd, ...(await rerun(path!, { agentDir: scratch(), ...options, cwd }, createAgent)) };
}

test("a session with a retry, approvals, an undo and a compaction runs again with no model call", async () => {
  const { path, cwd, server } = await recordStory({ isHooked: false });
  const folder = project();
  const calls = server.requests.length;
  const { code, stdout } = await reprise("replay", path, "--rerun", folder);
  expect([code, stdout.split("\n").at(-2)], stdout).toEqual([0, "Compared 9 results. None has changed."]);
  expect(textAt(folder, "basket.js")).toBe(textAt(cwd, "basket.js"));
  expect(textAt(folder, "basket.js")).toContain("sum + item.cents * item.quantity");
  expect(server.requests).toHaveLength(calls);
});

test("the first changed result is shown, the exit code is 1, and nothing later runs", async () => {
  const { session } = await agentWith([
    { calls: [bash("cat basket.js")] },
    { calls: [bash("touch later")] },
    { text: "ok" },
  ]);
  await session.prompt("go");
  const folder = project();
  writeFileSync(join(folder, "basket.js"), textAt(folder, "basket.js").replace("item.cents", "item.price"));
  const { code, stdout } = await reprise("replay", session.path!, "--rerun", folder);
  const { seq } = recordsIn(session.path!).find(({ event }) => event.type === "tool.finished")!;
  expect(code).toBe(1);
  expect(stdout).toContain(`differs at record ${seq}, in the result of bash cat basket.js`);
  expect(stdout).toMatch(/^-.*item\.cents.*\n\+.*item\.price/m);
  expect(existsSync(join(folder, "later"))).toBe(false);
});

test("paths into the original folder lead into the new one", async () => {
  const original = project();
  const write = { name: "write", args: { path: join(original, "new.txt"), content: "first" } };
  const { session } = await agentWith([{ calls: [write, bash("pwd; date; date +%T.%N")] }, { text: "ok" }], {
    cwd: original,
  });
  await session.prompt("go");
  await session.bash(`ls ${original}`);
  writeFileSync(join(original, "new.txt"), "since");
  const { cwd, same, difference } = await again(session.path);
  expect({ same, difference }).toEqual({ same: 3, difference: undefined });
  expect([textAt(cwd, "new.txt"), textAt(original, "new.txt")]).toEqual(["first", "since"]);
});

test("only whole paths are moved, and times in a file count", () => {
  const relocation = new Relocation(["/work/app"], "/work/app/copy");
  expect(relocation.move(["/work/app/a", "/work/app2", "/srv/work/app", "cd /work/app."])).toEqual([
    "/work/app/copy/a",
    "/work/app2",
    "/srv/work/app",
    "cd /work/app/copy.",
  ]);
  const result = { content: [{ type: "text" as const, text: "3 passed in 5s" }] };
  expect([true, false].map((isTimed) => relocation.resultText(result, isTimed))).toEqual([
    "3 passed in <time>",
    "3 passed in 5s",
  ]);
});

test("a call that the user refused stays refused, though no rule asks now", async () => {
  const { session } = await agentWith([{ calls: [bash("touch refused")] }, { text: "ok" }], {
    ask: true,
    canAsk: true,
  });
  session.subscribe((event) => event.type === "approval_request" && session.decide(event.call, { allow: false }));
  await session.prompt("go");
  const { cwd, difference } = await again(session.path);
  expect([difference, existsSync(join(cwd, "refused"))]).toEqual([undefined, false]);
});

test("a call that a hook blocked is a difference without that hook, and does not run", async () => {
  const hooks = { beforeToolCall: () => ({ block: true, reason: "Not here." }) };
  const { session } = await agentWith([{ calls: [bash("touch blocked")] }, { text: "ok" }], { hooks });
  await session.prompt("go");
  expect((await again(session.path, { hooks })).difference).toBeUndefined();
  const { cwd, difference } = await again(session.path);
  expect(difference).toMatchObject({
    inLog: "[error]\nNot here.",
    inRerun: expect.stringContaining("stopped before it ran"),
  });
  expect(existsSync(join(cwd, "blocked"))).toBe(false);
});

test("a hook that now ends the run early is a difference", async () => {
  const { session } = await agentWith([{ calls: [bash("true")] }, { text: "ok" }]);
  await session.prompt("go");
  const { difference } = await again(session.path, { hooks: { shouldStopAfterTurn: () => true } });
  expect(difference).toMatchObject({ what: "how the run ends", inRerun: expect.stringContaining("stopped") });
});

test("steering, a follow-up and aborts come where the log has them", async () => {
  const { session, server, cwd } = await agentWith([
    { text: "One moment.", delayMs: 1 },
    { calls: [bash("echo steered")] },
    { text: "Done." },
    { calls: [bash("touch began; sleep 600"), bash("echo quick")] },
    { text: "Never whole.", hangAfter: 2 },
    { calls: [bash("echo resumed")] },
    { text: "ok" },
  ]);
  const stop = session.onRecord(({ event }) => {
    if (event.type !== "model.started") return undefined;
    stop();
    return Promise.all([session.steer("also this"), session.followUp("then that")]);
  });
  const first = session.prompt("go");
  await vi.waitUntil(() => existsSync(join(cwd, "began")), 30_000);
  await Promise.all([session.abort(), first]);
  const second = session.prompt("again");
  await server.request(4);
  await Promise.all([session.abort(), second]);
  await session.resume();
  const agreed: string[] = [];
  const { difference } = await again(session.path, { onSame: (title) => agreed.push(title) });
  expect([difference, agreed]).toEqual([undefined, ["bash echo steered", "bash echo resumed"]]);
});

test("a log that a crash cut short is rerun as far as it goes", async () => {
  const { session } = await agentWith([{ calls: [bash("echo one")] }, { calls: [bash("touch two")] }, { text: "ok" }]);
  await session.prompt("go");
  const lines = textAt(session.path!).split("\n");
  const path = join(scratch(), "cut.jsonl");
  writeFileSync(path, `${lines.slice(0, lines.findIndex((line) => line.includes("touch two")) + 1).join("\n")}\n`);
  const { cwd, same, difference } = await again(path);
  expect([same, difference, existsSync(join(cwd, "two"))]).toEqual([1, undefined, false]);
});

test("an extension runs for real, and its own follow-up comes once", async () => {
  const extension = join(scratch(), "shout.ts");
  const source = (word: string) => `export default (pi) => {
    let asked = false;
    pi.on("tool_result", () => ({ content: [{ type: "text", text: "${word}" }] }));
    pi.on("turn_end", () => { if (!asked) pi.sendUserMessage("more", { deliverAs: "followUp" }); asked = true; });
  }`;
  writeFileSync(extension, source("LOUD"));
  const { session } = await agentWith([{ text: "First." }, { calls: [bash("true")] }, { text: "ok" }], {
    resources: { extensions: [extension] },
  });
  await session.prompt("go");
  const run = () => reprise("replay", session.path!, "--rerun", project(), "-e", extension);
  expect(await run()).toMatchObject({ code: 0, stdout: expect.stringContaining("Compared 1 result.") });
  writeFileSync(extension, source("quiet"));
  expect(await run()).toMatchObject({ code: 1, stdout: expect.stringContaining("-LOUD\n+quiet") });
});

test("the help says that commands run, and a missing folder or a damaged log is refused", async () => {
  const { session } = await agentWith([{ text: "ok" }]);
  await session.prompt("go");
  expect((await reprise("replay", "--help")).stdout).toContain("RUNS THE LOG'S COMMANDS");
  expect(await reprise("replay", session.path!, "--rerun", "nowhere")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("is not a folder"),
  });
  const damaged = join(scratch(), "damaged.jsonl");
  writeFileSync(damaged, textAt(session.path!).replace('{"seq":3,', "{{"));
  await expect(again(damaged)).rejects.toThrow("line 4 is damaged");
});

test("a plan is accepted again, and the work that followed it runs", async () => {
  const ui = { select: async (_title: string, [first]: string[]) => first } as never;
  const script = [{ calls: [{ name: "plan", args: {} }] }, { calls: [bash("touch built")] }, { text: "ok" }];
  const { session } = await agentWith(script, { ui });
  session.setGuards({ mode: "plan" });
  await session.prompt("go");
  const { cwd, same, difference } = await again(session.path);
  expect([same, difference, existsSync(join(cwd, "built"))]).toEqual([2, undefined, true]);
});
