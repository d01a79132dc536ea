import { expect, test } from "vitest";
import { exec } from "../../actors/pi/extensions/exec.ts";
import { skill } from "../config/home.ts";
import { agentWith, calling, DONE } from "./support.ts";

const declared = (request) => request.body.tools.map((tool) => tool.function.name);

test("exposure decides which tools the model sees and which other tools may call", async () => {
  const { ask, server, sent } = await agentWith(
    {
      tools(pi) {
        const parameters = { type: "object", properties: {} };
        const add = (name, exposure, execute = async () => ({ content: [{ type: "text", text: name }] })) =>
          pi.registerTool({ name, description: name, parameters, exposure, execute });
        add("read");
        add("scripted", "codemode");
        add("gone", "hidden");
        add("outer", "model-only", async (_id, _args, _signal, _update, ctx) => {
          const outcomes = await Promise.all(
            ["read", "scripted", "gone", "outer"].map((name) => ctx.executeTool(name, {})),
          );
          return outcomes.map(({ isError, result }) => (isError ? "no" : result.content[0].text)).join();
        });
      },
    },
    [calling("outer"), DONE],
    { resources: { extensions: [] }, excludeTools: ["codemode", "tool_search"] },
  );
  await ask();
  expect(declared(server.requests[0])).toEqual(["read", "bash", "edit", "write", "outer"]);
  expect(sent("tool")).toEqual(["read,scripted,no,no"]);
});

test("a tool that is registered during a run is declared in its next request", async () => {
  const { ask, server } = await agentWith(
    {
      late: (pi) =>
        pi.on("tool_result", () =>
          pi.registerTool({ name: "late", description: "", parameters: { type: "object" }, execute() {} }),
        ),
    },
    [calling("bash", { command: "true" }), DONE],
  );
  await ask();
  expect(server.requests.map((request) => declared(request).includes("late"))).toEqual([false, true]);
});

test("a tool that ignores an abort is left behind, and its late result is dropped", async () => {
  const { agent, ask, seen } = await agentWith(
    {
      deaf: (pi, seen) =>
        pi.registerTool({
          name: "deaf",
          description: "",
          parameters: { type: "object" },
          execute: () => new Promise((end) => seen.push(end)),
        }),
    },
    [calling("deaf")],
  );
  const run = ask();
  await expect.poll(() => seen.length).toBe(1);
  await agent.session.abort();
  seen[0]("LATE");
  expect((await run).outcome).toBe("aborted");
  expect(agent.session.messages.at(-1).isError).toBe(true);
  expect(JSON.stringify([...agent.session.records()])).not.toContain("LATE");
});

test("commands of one name are numbered, and flags reach their extension", async () => {
  const review = (pi, seen) => {
    pi.registerFlag("depth", { type: "string", default: "1" });
    pi.registerFlag("quiet", { type: "boolean", default: false });
    pi.registerCommand("review", {
      handler: (args) =>
        seen.push(
          args,
          pi.getFlag("depth"),
          pi.getFlag("quiet"),
          pi.getCommands().map(({ name }) => name),
        ),
    });
  };
  const { ask, seen } = await agentWith({ a: review, b: review }, [], {
    flags: new Map([["depth", "3"]]),
    noMcp: true,
  });
  await ask("/review:2 all of it");
  expect(seen).toEqual(["all of it", "3", false, expect.arrayContaining(["review:1", "review:2"])]);
});

test("messages wait in the lane that they ask for", async () => {
  const { ask, server, sent, errors } = await agentWith({
    sender(pi) {
      const send = (content, options) => pi.sendMessage({ customType: "note", content }, options);
      pi.registerCommand("send", {
        handler() {
          send("NEXT", { deliverAs: "nextTurn" });
          send("STORED");
        },
      });
      const off = pi.on("agent_end", () => off() ?? pi.sendUserMessage("AFTER"));
    },
  });
  await ask("/send");
  expect(server.requests).toEqual([]);
  await ask("GO");
  expect([
    sent("user")
      .join()
      .match(/[A-Z]{2,}/g),
    server.requests.length,
    errors,
  ]).toEqual([["STORED", "GO", "NEXT", "AFTER"], 2, []]);
});

test("extensions talk over the bus, and a listener that throws is named", async () => {
  const { ask, seen, errors } = await agentWith({
    a: (pi) => pi.registerCommand("ping", { handler: () => pi.events.emit("news", 1) }),
    b: (pi) => pi.events.on("news", () => JSON.parse("")),
    c: (pi, seen) => pi.events.on("news", (data) => seen.push(data)),
  });
  await ask("/ping");
  expect([seen, errors]).toEqual([[1], [["b", "news", expect.stringContaining("JSON")]]]);
});

test("a skill that an extension finds is listed in the prompt", async () => {
  const { ask, sent } = await agentWith(
    { finder: (pi) => pi.on("resources_discover", () => ({ skillPaths: ["found"] })) },
    undefined,
    {
      files: { "work/found/SKILL.md": skill("found") },
    },
  );
  await ask();
  expect(sent("system")[0]).toContain("About found");
});

test("an extension lists, calls and chooses models", async () => {
  const { ask, seen, server } = await agentWith({
    chooser(pi, seen) {
      pi.on("model_select", ({ model, previousModel }) => void seen.push(`${previousModel.id} to ${model.id}`));
      pi.registerCommand("other", {
        async handler(_, { modelRegistry: models }) {
          const other = models.find("mock", "mock-2");
          const reply = await models.complete(other, {
            systemPrompt: "BRIEF",
            messages: [{ role: "user", content: "hi" }],
          });
          const [keyless] = models.getAll().filter(({ provider }) => provider === "anthropic");
          seen.push(
            models.getAvailable().map(({ id }) => id),
            reply.content[0].text,
            await pi.setModel(keyless),
          );
          await pi.setModel(other);
        },
      });
    },
  });
  await ask("/other");
  expect(seen).toEqual([["mock-1", "mock-2"], "Done", false, "mock-1 to mock-2"]);
  expect(server.requests[0].messages.map(({ text }) => text)).toEqual(["BRIEF", "hi"]);
});

test("a provider's own stream serves its models alone, and its failures are retried", async () => {
  const own = `import { createAssistantMessageEventStream, getCurrentTools } from "@mariozechner/pi-ai";
    const usage = { input: 1, output: 1, cacheRead: 0, cacheWrite: 0, totalTokens: 2, cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 0 } };
    let attempts = 0;
    function streamSimple({ api, provider, id }, { messages }, { apiKey }) {
      const stream = createAssistantMessageEventStream();
      const content = [{ type: "text", text: apiKey + " " + getCurrentTools(messages)[0].name }];
      const message = { role: "assistant", content, api, provider, model: id, usage, stopReason: "stop", timestamp: 0 };
      const error = { ...message, content: [], stopReason: "error", errorMessage: "529 overloaded" };
      stream.push(attempts++ ? { type: "done", message } : { type: "error", error });
      return stream;
    }
    export default (pi) => pi.registerProvider("own", { api: "openai-completions", baseUrl: "http://own.invalid", apiKey: "KEY", models: [{ id: "m" }], streamSimple });`;
  const { agent, ask } = await agentWith({ own }, undefined, {
    model: "own/m",
    settings: { retry: { baseDelayMs: 1 } },
  });
  expect((await ask()).text).toBe("KEY read");
  await agent.newSession();
  expect((await ask()).text).toBe("KEY read");
  agent.session.setModel(await agent.models.find("mock", "mock-1"));
  expect((await ask()).text).toBe("Done");
});

test.each(["router", "mock"])("a virtual model under %s routes each request and keeps its state", async (provider) => {
  const router = `export default (pi) => pi.registerVirtualModel({ provider: "${provider}", id: "auto", name: "Auto",
    route({ reason, previous, state = 0 }, ctx) {
      seen.push([reason, previous?.model.id, state]);
      return { model: ctx.modelRegistry.find("mock", reason === "user" ? "mock-2" : "mock-1"), state: state + 1 };
    } });`;
  const { ask, seen, server } = await agentWith({ router }, [calling("bash", { command: "true" }), DONE], {
    model: `${provider}/auto`,
  });
  expect((await ask()).text).toBe("Done");
  expect(server.requests.map(({ body }) => body.model)).toEqual(["mock-2", "mock-1"]);
  expect(seen).toEqual([
    ["user", undefined, 0],
    ["continuation", "mock-2", 1],
  ]);
});

test("exec reports how a program ended, whatever it leaves running", async () => {
  const sh = (script, options = {}) => exec("sh", ["-c", script], options);
  expect(await sh("echo out; echo err >&2; sleep 5 & exit 3")).toMatchObject({
    stdout: "out\n",
    stderr: "err\n",
    code: 3,
    killed: false,
  });
  expect(await sh("exec sleep 60", { timeout: 10 })).toMatchObject({ code: 143, killed: true });
  expect(await sh("exec yes", { maxBuffer: 4 })).toMatchObject({ stdout: "y\ny\n", truncated: true, killed: true });
  expect(await exec("no-such-program", [], {})).toMatchObject({ code: 1, stderr: expect.stringContaining("ENOENT") });
});
