import { join } from "node:path";
import { Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";
import { expect, test } from "vitest";
import { type Home, makeHome } from "../sessions/home.ts";
import { bash } from "../support/helpers.ts";

const edit = { name: "edit", args: { path: "a.txt", edits: [{ oldText: "old", newText: "new" }] } };

/** An editor, made of the protocol's own client. It picks these options in turn, and leaves further requests open. */
async function openEditor(home: Home, args: string[] = [], picks: acp.PermissionOptionKind[] = []) {
  const { child, done } = home.start(["--mode", "acp", ...args]);
  const updates: any[] = [];
  const questions: acp.RequestPermissionRequest[] = [];
  const { agent } = acp
    .client({ name: "test" })
    .onNotification("session/update", ({ params }) => void updates.push(params.update))
    .onRequest("session/request_permission", ({ params }) => {
      const kind = picks[questions.push(params) - 1];
      const option = params.options.find((offered) => offered.kind === kind);
      return option ? { outcome: { outcome: "selected", optionId: option.optionId } } : new Promise(() => {});
    })
    .connect(acp.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout) as ReadableStream));
  await agent.request("initialize", { protocolVersion: acp.PROTOCOL_VERSION });
  const place = { cwd: home.cwd, mcpServers: [] };
  const of = (kind: string) => updates.filter(({ sessionUpdate }) => sessionUpdate === kind);
  return {
    ...{ child, done, agent, updates, questions, place, of },
    said: (kind = "agent_message_chunk") => of(kind).reduce((text, { content }) => text + content.text, ""),
    start: async () => (await agent.request("session/new", place)).sessionId,
    prompt: async (sessionId: string, text: string, ...more: acp.ContentBlock[]) =>
      (await agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }, ...more] })).stopReason,
  };
}

test("a prompt streams thoughts, text and diffs, and a later process loads it all", async () => {
  const home = await makeHome([{ thinking: "Hmm.", calls: [edit] }, { text: "Edited it." }, { text: "Still here." }]);
  const path = home.write("a.txt", "keep\nold\n");
  const editor = await openEditor(home);
  const sessionId = await editor.start();
  const resource = { uri: `file://${path}`, text: "unsaved buffer" };
  expect(await editor.prompt(sessionId, "fix", { type: "resource", resource })).toBe("end_turn");
  expect(home.sent()[0]!.text).toBe(`fix ${path}\n\n<file name="${path}">\nunsaved buffer\n</file>`);
  const expectTheStory = ({ said, of }: typeof editor) => {
    expect([said(), said("agent_thought_chunk")]).toEqual(["Edited it.", "Hmm."]);
    expect(of("tool_call")).toMatchObject([{ kind: "edit", title: "edit a.txt", locations: [{ path }] }]);
    expect(of("tool_call_update").at(-1)).toMatchObject({
      toolCallId: of("tool_call")[0].toolCallId,
      status: "completed",
      content: [{ type: "diff", path, oldText: "keep\nold\n", newText: "keep\nnew\n" }],
    });
  };
  expectTheStory(editor);
  editor.child.stdin.end();
  expect(await editor.done).toMatchObject({ code: 0, stderr: "" });

  const later = await openEditor(home);
  expect((await later.agent.request("session/list", { cwd: home.cwd })).sessions).toMatchObject([{ sessionId }]);
  await later.agent.request("session/load", { ...later.place, sessionId });
  expectTheStory(later);
  expect(later.said("user_message_chunk")).toMatch(/^fix/);
  expect(await later.prompt(sessionId, "/undo")).toBe("end_turn");
  expect(home.read("a.txt")).toBe("keep\nold\n");
});

test("permission requests show the change, and a cancel ends one that is open", async () => {
  const home = await makeHome([{ calls: [edit, bash("touch denied"), bash("touch cancelled")] }, { text: "Next." }]);
  home.write("a.txt", "old\n");
  const editor = await openEditor(home, ["--ask"], ["allow_once", "reject_once"]);
  const sessionId = await editor.start();
  const stopped = editor.prompt(sessionId, "go");
  await expect.poll(() => editor.questions.length, { timeout: 30_000 }).toBe(3);
  expect(editor.questions.map(({ toolCall }) => toolCall)).toMatchObject([
    { content: [{ type: "diff", path: join(home.cwd, "a.txt"), oldText: "old\n", newText: "new\n" }] },
    { title: "touch denied", kind: "execute" },
    { toolCallId: editor.of("tool_call")[2].toolCallId },
  ]);
  await editor.agent.notify("session/cancel", { sessionId });
  expect(await stopped).toBe("cancelled");
  expect(["denied", "cancelled"].map(home.exists)).toEqual([false, false]);
  expect(await editor.prompt(sessionId, "again")).toBe("end_turn");
});

test("the editor sets the mode, hears of it, and a question that the new mode does not ask goes away", async () => {
  const home = await makeHome([{ calls: [edit] }, { text: "Edited it." }]);
  home.write("a.txt", "old\n");
  const editor = await openEditor(home, ["--ask"]);
  const { sessionId, modes } = await editor.agent.request("session/new", editor.place);
  expect(modes?.currentModeId).toBe("ask");
  const ended = editor.prompt(sessionId, "go");
  await expect.poll(() => editor.questions.length, { timeout: 30_000 }).toBe(1);
  await expect(editor.agent.request("session/set_mode", { sessionId, modeId: "all" })).rejects.toThrow();
  await editor.agent.request("session/set_mode", { sessionId, modeId: "edits" });
  expect([await ended, home.read("a.txt")]).toEqual(["end_turn", "new\n"]);
  expect(editor.of("current_mode_update")).toMatchObject([{ currentModeId: "edits" }]);
});

test("sessions run side by side, each with its model, and a cancel stops only its own", async () => {
  const home = await makeHome(({ body }) => ({ text: body.model, hangAfter: body.model === "mock-1" ? 1 : undefined }));
  const editor = await openEditor(home);
  const [slow, quick] = [await editor.start(), await editor.start()];
  const choice = { sessionId: quick, configId: "model", value: "mock/mock-2" };
  expect((await editor.agent.request("session/set_config_option", choice)).configOptions).toMatchObject([
    { currentValue: "mock/mock-2" },
    { category: "thought_level" },
    { category: "mode", currentValue: "open" },
  ]);
  const stopped = editor.prompt(slow, "wait");
  expect(await editor.prompt(quick, "go")).toBe("end_turn");
  await editor.agent.notify("session/cancel", { sessionId: slow });
  expect(await stopped).toBe("cancelled");
});

test("failures reach the editor with their cause", async () => {
  const home = await makeHome([{ status: 401, message: "That key is wrong" }]);
  const editor = await openEditor(home);
  await expect(editor.prompt(await editor.start(), "hi")).rejects.toThrow("That key is wrong");
  await expect(editor.prompt("unknown", "hi")).rejects.toThrow(/not found/i);
  await expect(editor.agent.request("session/load", { ...editor.place, sessionId: "../x" })).rejects.toThrow(
    /not found/i,
  );
  await expect(editor.agent.request("session/new", { ...editor.place, cwd: "work" })).rejects.toThrow("absolute path");
  home.write("../.reprise/models.json", {});
  await expect(editor.start()).rejects.toThrow("reprise auth login");
});

test("the editor's MCP servers are started, with their values taken literally", async () => {
  const home = await makeHome();
  const editor = await openEditor(home);
  const script = 'require("fs").writeFileSync(process.argv[1], process.env.WORD)';
  const args = ["-e", script, join(home.cwd, "started")];
  const server = { name: "my server", command: process.execPath, args, env: [{ name: "WORD", value: "!echo $HOME" }] };
  await editor.agent.request("session/new", { cwd: home.cwd, mcpServers: [server] });
  await expect.poll(() => home.read("started"), { timeout: 30_000 }).toBe("!echo $HOME");
});

test("a session that was killed in a call loads with that call failed, and goes on", async () => {
  const home = await makeHome([
    { calls: [{ name: "bash", args: { command: "echo up; sleep 600" } }] },
    { text: "Ok." },
  ]);
  const editor = await openEditor(home);
  const sessionId = await editor.start();
  editor.prompt(sessionId, "go").catch(() => {});
  await expect.poll(() => JSON.stringify(editor.of("tool_call_update")), { timeout: 30_000 }).toContain("up\\n");
  editor.child.kill("SIGKILL");
  await editor.done;
  const later = await openEditor(home);
  await later.agent.request("session/load", { ...later.place, sessionId });
  expect(await later.prompt(sessionId, "and now?")).toBe("end_turn");
  expect([later.of("tool_call"), later.of("tool_call_update")]).toMatchObject([[{}], [{ status: "failed" }]]);
});

test("a declined prompt ends as a refusal, and a later failure is an error again", async () => {
  const home = await makeHome([
    { status: 400, message: "Stopped by the content filter" },
    { status: 400, message: "Unknown parameter" },
  ]);
  const editor = await openEditor(home);
  const sessionId = await editor.start();
  expect(await editor.prompt(sessionId, "one")).toBe("refusal");
  expect(editor.said()).toContain("content filter");
  await expect(editor.prompt(sessionId, "two")).rejects.toThrow(/Unknown parameter/);
});
