import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { dirname, join } from "node:path";
import { PhotonImage } from "@silvia-odwyer/photon-node";
import { expect, onTestFinished, test } from "vitest";
import { deleteSession } from "../../actors/archive/manage.ts";
import { bash } from "../support/helpers.ts";
import { converse, desk, editorHolds } from "./harness.ts";

const [FOCUS_IN, FOCUS_OUT] = ["\x1b[I", "\x1b[O"];
const bells = (output: string) => output.replace(/\x1b\][^\x07]*\x07/g, "").split("\x07").length - 1;

test("/help, /clear and /init work, and the user's own /review goes before ours", async () => {
  const { open, write, prompts } = await desk();
  write("../.reprise/prompts/review.md", "My own review of $1");
  const terminal = await open([], { rows: 60 });
  terminal.submit("/help");
  await terminal.shows(/\/init \[wishes\] +Have the model/, /\/review +My own/, /ctrl\+r +Search earlier prompts/);
  await converse(terminal, "/init in French", "Done.");
  expect(await prompts(0)).toEqual([expect.stringMatching(/^Draft an AGENTS.md.*in French$/s)]);
  terminal.submit("/clear");
  await terminal.hides("Done.");
  await converse(terminal, "/review this", "Done.");
  expect(await prompts(1)).toEqual(["My own review of this"]);
});

test("Up and Ctrl+R reach the prompts of earlier sessions, but not those of a deleted one", async () => {
  const { open, logs } = await desk();
  const first = await open();
  await converse(first, "paint the Fence green", "Done.");
  await converse(first, "!echo shed", "│ shed");
  const [log] = logs();
  const second = await open();
  for (const text of ["!echo shed", "paint the Fence green"]) {
    second.press("Up");
    await editorHolds(second, text);
  }
  second.press("C-c", "C-r");
  await second.shows("Earlier prompts");
  second.type("green fence");
  await second.shows("❯ paint the Fence", { not: "shed" });
  second.press("Enter");
  await editorHolds(second, "paint the Fence green");

  first.press("C-d");
  await first.exited();
  deleteSession(log!, join(dirname(log!), "../.."));
  expect(readFileSync(join(dirname(log!), "prompts.cache"), "utf8")).not.toContain("Fence");
  second.press("C-r");
  await second.shows("No prompt in this folder");
});

test("/review asks for a review of what is named", async () => {
  const { open, prompts } = await desk();
  (await open()).submit("/review src/pay.ts");
  expect(await prompts(0)).toEqual([expect.stringMatching(/^Review src\/pay.ts. Change no file/)]);
});

test("the title tells the state, and only someone who is away is called", async () => {
  const { open, write } = await desk([
    { text: "One." },
    { calls: [bash("touch a; while [ ! -e go ]; do sleep 0.05; done")] },
    { status: 400, message: "No such thing" },
  ]);
  const terminal = await open(["--ask"]);
  terminal.type(FOCUS_IN);
  await converse(terminal, "first", "One.");
  await terminal.has("pane_title", "reprise - project");
  expect(bells(await terminal.written())).toBe(0);

  terminal.type(`second\x1b[13u${FOCUS_OUT}`);
  await terminal.has("pane_title", "Waiting for you: reprise - project");
  await terminal.shows("touch a", "❯ ", /Yes/);
  expect(bells(await terminal.written())).toBe(1);
  terminal.press("Enter");
  await terminal.has("pane_title", "Working: reprise - project");
  write("go", "");
  await terminal.has("pane_title", "Failed: reprise - project");
  expect(bells(await terminal.written())).toBe(2);
  terminal.type(FOCUS_IN);
  await terminal.has("pane_title", "reprise - project");
  await editorHolds(terminal, "");
});

test.each([
  [
    "kitty",
    { TERM: "xterm-kitty" },
    /\x1b_Ga=T,U=1,f=100,i=1,c=10,r=3,q=2,m=0;iVBOR.*?\u{10eeee}\u030e\u0305\u{10eeee}{9}\x1b/su,
    "]99;;Done",
  ],
  [
    "iTerm2",
    { TERM: "xterm", TERM_PROGRAM: "iTerm.app" },
    /\]1337;File=inline=1;width=10;height=1;[^:]*:iVBOR/,
    "]9;Done",
  ],
])("a dropped image gets a marker, is sent, and is drawn in %s, which also notifies", async (_, env, drawn, notice) => {
  const { open, cwd, server } = await desk();
  writeFileSync(join(cwd, "a shot.png"), new PhotonImage(new Uint8Array(120 * 72 * 4).fill(200), 120, 72).get_bytes());
  const terminal = await open([], { env });
  terminal.type("see");
  terminal.paste(`${cwd}/a\\ shot.png `);
  terminal.type(`\x7fnow${FOCUS_OUT}`);
  await terminal.shows(" see[image #1]now", "1 image attached: a shot.png");
  terminal.submit("");
  expect(JSON.stringify((await server.request(0)).body)).toContain("data:image/png;base64");
  await terminal.until("the image", () => drawn.test(terminal.output()) && terminal.output().includes(notice));
});

test("/login adds a gateway by its address, with the models that it lists", async () => {
  const { open, server, read, write } = await desk();
  const gateway = createServer((incoming, response) => {
    if (incoming.headers.authorization !== "Bearer gateway-key-0123") return response.writeHead(401).end("Who?");
    if (incoming.url === "/v1/models")
      return response.end(
        JSON.stringify({ data: [{ id: "big", context_length: 64_000 }, { id: "anthropic/claude-haiku-4-5" }] }),
      );
    const { method, headers } = incoming;
    return incoming.pipe(
      request(server.url + incoming.url, { method, headers }, (reply) =>
        reply.pipe(response.writeHead(200, reply.headers)),
      ),
    );
  });
  await once(gateway.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void gateway.close());
  const address = `127.0.0.1:${(gateway.address() as AddressInfo).port}`;
  write("../.reprise/models.json", `// Mine\n${read("../.reprise/models.json")}`);
  const before = read("../.reprise/models.json");
  const terminal = await open();
  const answer = async (question: string, text: string) => {
    await terminal.shows(question);
    terminal.submit(text);
  };
  terminal.submit(`/login http://${address}`);
  await answer("API key for", "wrong");
  await terminal.shows(/status 401:\s+Who\?/);
  expect(read("../.reprise/models.json")).toBe(before);

  terminal.submit("/login");
  await answer("Choose a provider", "another server");
  await answer("Address of the gateway", address);
  await answer("API key for", "gateway-key-0123");
  await answer("Which API", "");
  await answer("A name for it", "mock");
  await answer("is taken", "work");
  await terminal.shows("work is set up");
  terminal.submit("/model work/big");
  await converse(terminal, "hello", "Done.", /\/64k +big/);
  expect(read("../.reprise/models.json")).toMatch(/^\/\/ Mine.*claude-haiku-4-5",\s*"reasoning": ?true.*"cost"/s);
  expect(read("../.reprise/models.json")).not.toContain("gateway-key");
});

test("/changelog breaks its lines at the screen's width, not where the file does", async () => {
  const { open } = await desk();
  const terminal = await open([], { columns: 200, rows: 300 });
  terminal.submit("/changelog");
  await terminal.shows(/• [^\n]*\S.{150}\S/);
});
