import { expect, test } from "vitest";
import { MAX_LINE_BYTES } from "../../cli/rpc/lines.ts";
import { makeHome } from "../sessions/home.ts";
import { connect } from "./client.ts";

test("lines split on LF alone, across reads, and a response precedes its events", async () => {
  const home = await makeHome();
  const client = connect(home);
  const bytes = Buffer.from(
    '\ufeff{"id":"a","type":"get_state"}\n\r\n{"id":"b","type":"prompt","message":"x\u2028é"}\r\n',
  );
  client.child.stdin.write(bytes.subarray(0, -5));
  await client.next({ id: "a" });
  client.child.stdin.write(bytes.subarray(-5));
  await client.next({ type: "agent_settled" });
  expect(home.sent()[0]!.text).toBe("x\u2028é");
  const order = client.records.map(({ id, type }) => id ?? type);
  expect(order.indexOf("b")).toBeLessThan(order.indexOf("agent_start"));
});

test("each bad line gets one error that names the cause, and the next line works", async () => {
  const client = connect(await makeHome());
  client.child.stdin.write(`{oops\nnull\n[]\n${"x".repeat(MAX_LINE_BYTES + 1)}\n`);
  client.write(
    { type: "constructor" },
    { type: "prompt" },
    { type: "prompt", message: "a", images: [{ type: "image", data: 1, mimeType: "image/png" }] },
    { type: "set_thinking_level", level: "loud" },
    { type: "get_entries", since: "nope" },
    { type: "set_model", provider: "mock", modelId: "nope" },
    { type: "set_limits", maxTurns: 1.5 },
  );
  await client.call("get_entries", { since: null });
  const causes = ["Failed to parse", '"type"', '"type"', "64 MB", "Unknown command: constructor", '"message"'];
  expect(client.records.filter(({ success }) => success === false).map(({ error }) => error)).toEqual(
    [...causes, '"images[0].data"', '"level"', "nope", "mock/nope", '"maxTurns"'].map((cause) =>
      expect.stringContaining(cause),
    ),
  );
});

test("commands in one write take effect in order, one run at a time, and a shutdown answers them all", async () => {
  const home = await makeHome(() => ({ text: "slow", hangAfter: 1 }));
  const client = connect(home);
  client.write(
    { id: 1, type: "new_session" },
    { id: 2, type: "prompt", message: "one" },
    { id: 3, type: "prompt", message: "two" },
    { id: 4, type: "prompt", message: "three", streamingBehavior: "followUp" },
    { id: 5, type: "bash", command: "echo started; sleep 600" },
  );
  await Promise.all([client.next({ type: "bash_execution_update", id: 5 }), home.server.request(0)]);
  client.child.stdin.end();
  client.child.kill("SIGTERM");
  expect([0, 143]).toContain((await client.done).code);
  expect(client.records.filter(({ type }) => type === "response")).toMatchObject([
    { id: 1, success: true },
    { id: 2, data: { disposition: "started" } },
    { id: 3, success: false },
    { id: 4, data: { disposition: "queued" } },
    { id: 5, data: { cancelled: true } },
  ]);
  expect(client.records.filter(({ type }) => type === "agent_settled")).toMatchObject([{ aborted: true }]);
  expect([home.server.requests.length, home.exists(`${home.logs()[0]}.lock`)]).toEqual([1, false]);
});

test("a last line without a newline is answered, and an agent that cannot start says why", async () => {
  const home = await makeHome();
  const client = connect(home, ["-c"]);
  client.child.stdin.end('{"type":"get_state"}');
  expect(await client.done).toMatchObject({ code: 0, stderr: expect.stringContaining("no session to continue") });
  expect(client.records.at(-1)).toMatchObject({ command: "get_state", success: true });
  expect(await connect(home, ["--model", "nope/nope"]).done).toMatchObject({ stderr: expect.stringContaining("nope") });
});

test("an extension reaches the client through dialogs, and its prints go to standard error", async () => {
  const home = await makeHome();
  const extension = home.write(
    "ask.js",
    `export default (pi) => {
      console.log("loaded");
      pi.on("session_start", async (_, { ui }) => ui.setTitle(await ui.input("Name?")));
      pi.registerCommand("ask", { async handler(_, { ui }) {
        ui.setWidget("w", ["line"], { placement: "belowEditor" });
        ui.notify(JSON.stringify([await ui.select("Pick", ["a", "b"]), await ui.confirm("Sure?", "", { timeout: 1 })]));
      } });
      pi.registerCommand("bye", { handler: async (_, ctx) => ctx.shutdown() });
    };`,
  );
  const client = connect(home, ["-e", extension]);
  const answer = async (method: string, value: string) =>
    client.write({ type: "extension_ui_response", id: (await client.next({ method })).id, value });
  await answer("input", "Ada");
  await client.next({ method: "setTitle", title: "Ada" });
  const asked = client.call("prompt", { message: "/ask" });
  expect((await client.call("get_commands")).commands[0]).toMatchObject({ name: "ask", source: "extension" });
  await answer("select", "b");
  expect(await asked).toEqual({ disposition: "handled" });
  await client.next({ method: "setWidget", widgetKey: "w", widgetPlacement: "belowEditor" });
  await client.next({ method: "notify", message: '["b",false]' });
  await client.call("prompt", { message: "/bye" });
  expect(await client.done).toMatchObject({ code: 0, stderr: "loaded\n" });
});
