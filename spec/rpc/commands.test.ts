import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { COMMANDS } from "../../cli/rpc/server.ts";
import { makeHome } from "../sessions/home.ts";
import { chain, header, jsonl, user } from "../sessions/pi-files.ts";
import { connect } from "./client.ts";

const write = (path: string) => ({ name: "write", args: { path, content: "new\n" } });

test("choices hold for the process, and leave the settings file alone", async () => {
  const home = await makeHome();
  const settings = home.read("../.reprise/settings.json");
  const { call } = connect(home);
  expect(await call("cycle_thinking_level")).toBeNull();
  expect(await call("cycle_model")).toMatchObject({ model: { id: "mock-2" }, isScoped: false });
  await call("set_thinking_level", { level: "low" });
  expect(await call("cycle_thinking_level")).toEqual({ level: "medium" });
  await call("set_steering_mode", { mode: "all" });
  await call("set_auto_compaction", { enabled: false });
  await call("set_permission_mode", { mode: "edits" });
  await call("new_session");
  await call("steer", { message: "later" });
  expect(await call("get_state")).toMatchObject({
    ...{ model: { id: "mock-2" }, thinkingLevel: "medium", steeringMode: "all", autoCompactionEnabled: false },
    pendingMessageCount: 1,
    permissionMode: "edits",
  });
  expect(await call("clear_queue")).toEqual({ steering: ["later"], followUp: [] });
  expect(JSON.stringify(await call("get_available_models"))).not.toContain("mock-key");
  expect(home.read("../.reprise/settings.json")).toBe(settings);
});

test("a client can stop at a limit, resume, see the diff, undo, label, move, fork and come back", async () => {
  const home = await makeHome(({ index }) => (index ? { text: `reply ${index}` } : { calls: [write("a.txt")] }));
  const { call, prompt, next } = connect(home);
  await call("set_limits", { maxTurns: 1 });
  expect(await prompt("first")).toMatchObject({ outcome: "stopped" });
  expect(await call("resume")).toEqual({ disposition: "started" });
  await next({ type: "agent_settled", outcome: "completed" });
  expect((await call("get_diff")).files).toMatchObject([{ path: "a.txt", status: "created" }]);
  expect(await call("undo")).toMatchObject({ editorText: "first" });
  expect(home.exists("a.txt")).toBe(false);
  await call("redo");

  const { leafId } = await call("get_entries");
  await prompt("second");
  expect((await call("get_entries", { since: leafId })).entries).toMatchObject([
    { message: { role: "user" } },
    { message: { role: "assistant" } },
  ]);
  await call("set_label", { entryId: leafId, label: "good" });
  await call("navigate", { entryId: leafId });
  await prompt("third");
  let [node] = (await call("get_tree")).tree;
  while (node.children.length === 1) [node] = node.children;
  expect(node).toMatchObject({ entry: { id: leafId }, label: "good", children: [{}, {}] });

  const { sessionFile } = await call("get_state");
  const { messages } = await call("get_fork_messages");
  expect(await call("fork", { entryId: messages[2].entryId })).toEqual({ cancelled: false, text: "third" });
  expect(await call("get_last_assistant_text")).toEqual({ text: "reply 1" });
  expect((await call("list_sessions", { query: "third" })).sessions).toMatchObject([{ path: sessionFile }]);
  await call("switch_session", { sessionPath: sessionFile });
  expect(await call("get_session_stats")).toMatchObject({ userMessages: 3, toolCalls: 1 });
  expect(home.read((await call("export_html")).path)).toContain("reply 3");
});

test("a tree deeper than the call stack is sent whole", async () => {
  const home = await makeHome();
  const entries = chain(...Array.from({ length: 8000 }, () => user("x")));
  const { call } = connect(home, ["--fork", home.write("pi.jsonl", jsonl([header(home.cwd), ...entries]))]);
  let depth = 0;
  for (let [node] = (await call("get_tree")).tree; node; [node] = node.children) depth++;
  expect(depth).toBeGreaterThanOrEqual(8000);
});

test("an approval takes a dialog's answer or a direct one, and a cancelled dialog denies", async () => {
  const home = await makeHome([{ calls: ["a", "b", "c"].map(write) }, { text: "Done." }]);
  const client = connect(home, ["--ask"]);
  const settled = client.prompt("write");
  const dialog = (nth: number) => client.next({ method: "select" }, nth);
  expect((await dialog(0)).title).toContain("+new");
  client.write({ type: "extension_ui_response", id: (await dialog(0)).id, value: "Allow once" });
  const { call } = await client.next({ type: "approval_request" }, 1);
  expect((await client.call("get_approvals")).approvals).toMatchObject([{ call }]);
  await client.call("decide", { call, allow: false, reason: "not that one" });
  client.write({ type: "extension_ui_response", id: (await dialog(1)).id, value: "Allow once" });
  client.write({ type: "extension_ui_response", id: (await dialog(2)).id, cancelled: true });
  await settled;
  expect(["a", "b", "c"].map(home.exists)).toEqual([true, false, false]);
  expect(JSON.stringify(home.sent())).toContain("not that one");
});

test("background jobs are listed, read and stopped", async () => {
  const start = { name: "bash", args: { command: "echo up; sleep 600", background: true } };
  const { call, prompt } = connect(await makeHome([{ calls: [start] }, { text: "Started." }]));
  await prompt("serve");
  const [{ id: job, status }] = (await call("get_jobs")).jobs;
  expect(status).toBe("running");
  await expect.poll(async () => (await call("get_job_output", { job })).output, { timeout: 30_000 }).toContain("up");
  expect(await call("stop_job", { job })).toMatchObject({ status: "stopped" });
});

test("the manual names every command", () => {
  const manual = readFileSync(new URL("../../docs/rpc.md", import.meta.url), "utf8");
  expect([...COMMANDS.keys()].filter((name) => !manual.includes(`\`${name}\``))).toEqual([]);
});
