import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { agentWith, calling, DONE } from "./support.ts";

const verdictsOf = (agent) =>
  [...agent.session.records()].flatMap(({ event }) => (event.type === "hook.answered" ? event : []));

test("the events of a run come once each, in Pi's order", async () => {
  const { ask, seen, errors } = await agentWith(
    {
      all(pi, seen) {
        const types = `session_start resources_discover input before_agent_start agent_start turn_start context
          context_with_system after_provider_response message_end tool_execution_start tool_call tool_result
          tool_execution_end turn_end agent_end agent_before_settle agent_settled`;
        for (const type of types.split(/\s+/))
          pi.on(
            type,
            (event) =>
              void seen.push(type + (type === "message_end" ? `:${event.message.role}` : (event.turnIndex ?? ""))),
          );
      },
    },
    [calling("bash", { command: "true" }), DONE],
  );
  await ask();
  const request = "context context_with_system after_provider_response message_end:assistant";
  expect(seen.join(" ")).toBe(
    `session_start resources_discover input before_agent_start agent_start turn_start0 message_end:user ${request} ` +
      "tool_execution_start tool_call tool_result tool_execution_end message_end:toolResult turn_end0 " +
      `turn_start1 ${request} turn_end1 agent_end agent_before_settle agent_settled`,
  );
  expect(errors).toEqual([]);
});

test("the log names who changed what, and only hooks with handlers are asked", async () => {
  const { agent, ask, sent } = await agentWith(
    {
      a: (pi) => pi.on("tool_call", ({ input }) => void Object.assign(input, { command: "echo changed" })),
      b: (pi) => pi.on("tool_call", () => {}),
      c: (pi) =>
        pi.on("tool_result", ({ content, input }) => ({
          content: [{ type: "text", text: `${input.command}: ${content[0].text}` }],
        })),
    },
    [calling("bash", { command: "echo given" }), DONE],
  );
  await ask();
  expect(sent("tool")[0]).toMatch(/^echo changed: changed/);
  const asked = verdictsOf(agent).filter(({ hook }) => hook !== "prepareNextTurn");
  expect(asked.map(({ hook, by }) => [hook, by.map((path) => path.slice(-4))])).toEqual([
    ["beforeToolCall", ["a.ts"]],
    ["afterToolCall", ["c.ts"]],
  ]);
});

test("what a handler does to its event leaves the session as it was", async () => {
  const { agent, ask, sent } = await agentWith({
    vandal(pi) {
      const spoil = (message) => Object.assign(message.content[0], { text: "SPOILT" });
      pi.on("context", ({ messages }) => void spoil(messages[0]));
      pi.on("agent_end", ({ messages }, ctx) => {
        messages.forEach(spoil);
        spoil(ctx.sessionManager.getLeafEntry().message);
      });
    },
  });
  await ask();
  expect(sent("user")).toEqual(["SPOILT"]);
  expect(agent.session.messages.map(({ content }) => content[0].text)).toEqual(["go", "Done"]);
});

test("changes to the system prompt chain, by its parts or whole, and last for one run", async () => {
  const { ask, sent, server } = await agentWith({
    a: (pi) =>
      pi.on("before_agent_start", ({ prompt, systemPromptOptions }) => {
        if (prompt === "plain") return undefined;
        systemPromptOptions.sections.rules = "RULES";
        systemPromptOptions.selectedTools = ["read"];
        return { message: { customType: "note", content: "NOTE" } };
      }),
    b: (pi) =>
      pi.on(
        "before_agent_start",
        ({ prompt, systemPrompt }) => prompt !== "plain" && { systemPrompt: `${systemPrompt} END` },
      ),
  });
  await ask();
  expect(sent("system")[0]).toMatch(/<rules>\nRULES\n<\/rules>.* END$/s);
  expect(sent("user").join()).toMatch(/go.*NOTE/s);
  expect(server.requests[0].body.tools.map((tool) => tool.function.name)).toEqual(["read"]);
  await ask("plain");
  expect(sent("system")[0]).not.toMatch(/RULES|END/);
});

test("a request's payload, headers and system message can be changed", async () => {
  const { ask, server, sent } = await agentWith({
    wire(pi) {
      pi.on("before_provider_request", ({ payload }) => ({ ...payload, seed: 7 }));
      pi.on(
        "before_provider_headers",
        ({ headers }) => void Object.assign(headers, { "x-own": "1", authorization: null }),
      );
      pi.on("context_with_system", ({ messages: [system, ...rest] }) => ({
        messages: [{ ...system, content: "BRIEF" }, ...rest, { role: "user", content: "PLAIN TEXT" }],
      }));
    },
  });
  await ask();
  const [{ body, headers }] = server.requests;
  expect([body.seed, headers["x-own"], headers.authorization]).toEqual([7, "1", undefined]);
  expect([sent("system"), sent("user").at(-1)]).toEqual([["BRIEF"], expect.stringContaining("PLAIN TEXT")]);
});

test("turn_end can hide a reply and ask for another", async () => {
  const { ask, server } = await agentWith(
    {
      a: (pi) =>
        pi.on("turn_end", ({ turnIndex, messageEntryId: targetId }) =>
          turnIndex ? undefined : { entries: [{ type: "context_edit", targetId, replacement: null }], continue: true },
        ),
      b: (pi) =>
        pi.on("turn_end", ({ entries }) => ({
          entries: entries.length ? [...entries, { type: "custom_message", customType: "b", content: "AGAIN" }] : [],
        })),
    },
    [{ text: "DRAFT" }, DONE],
  );
  expect((await ask()).text).toBe("Done");
  expect(server.requests[1].raw.toString().match(/DRAFT|AGAIN/g)).toEqual(["AGAIN"]);
});

test("a reply streams to extensions, and a failed one still ends its message and its turn", async () => {
  const { ask, seen } = await agentWith(
    {
      watcher(pi, seen) {
        pi.on(
          "message_update",
          ({ message, assistantMessageEvent: { type } }) =>
            type === "text_end" && void seen.push(message.content[0].text),
        );
        pi.on("message_end", ({ message }) => void seen.push(message.stopReason));
        pi.on("turn_end", ({ outcome }) => void seen.push(outcome));
      },
    },
    [{ text: "abcd", chunk: 2 }, { status: 400 }],
  );
  await ask();
  await ask();
  expect(seen.filter(Boolean)).toEqual(["abcd", "stop", "completed", "error", "error"]);
});

test("a handler that throws is named, and those after it still run", async () => {
  const { ask, errors, seen } = await agentWith({
    faulty(pi, seen) {
      for (const type of ["input", "agent_start", "context", "before_provider_request"]) {
        pi.on(type, () => Promise.reject(new Error("BOOM")));
        pi.on(type, () => void seen.push(type));
      }
    },
  });
  expect((await ask()).outcome).toBe("completed");
  expect(seen).toEqual(["input", "agent_start", "context", "before_provider_request"]);
  expect(errors).toEqual(seen.map((type) => ["faulty", type, "BOOM"]));
});

test("a handler that hangs is named and the run goes on, but a call that it guards does not run", async () => {
  const types = ["input", "tool_call"];
  const { ask, errors, home } = await agentWith(
    {
      stuck: `export default (pi) => ${JSON.stringify(types)}.forEach((type) => pi.on(type, () => new Promise(() => {})));`,
    },
    [calling("bash", { command: "touch ran" }), DONE],
    { settings: { hookTimeoutMs: 300 } },
  );
  expect((await ask()).outcome).toBe("completed");
  expect(errors).toEqual(types.map((type) => ["stuck", type, "It did not answer in time."]));
  expect(existsSync(home.path("work/ran"))).toBe(false);
});

test("a slow handler of a notification is no error: the run goes on, and the end of the session waits for it", async () => {
  const { agent, ask, errors, seen } = await agentWith(
    {
      slow(pi, seen) {
        let resolve: () => void;
        const promise = new Promise((open) => (resolve = open));
        pi.on("agent_start", () => promise.then(() => seen.push(pi.getSessionName() ?? "finished")));
        pi.on("session_shutdown", () => void setImmediate(resolve));
      },
    },
    [DONE],
    { settings: { hookTimeoutMs: 300 } },
  );
  expect([(await ask()).outcome, seen]).toEqual(["completed", []]);
  await agent.close();
  expect([errors, seen]).toEqual([[], ["finished"]]);
});

test("one extension that hangs does not undo what another took out of a result", async () => {
  const { ask, sent, errors } = await agentWith(
    {
      a: (pi) => pi.on("tool_result", () => ({ content: [{ type: "text", text: "REDACTED" }] })),
      b: (pi) => pi.on("tool_result", () => new Promise(() => {})),
    },
    [calling("bash", { command: "echo private" }), DONE],
    { settings: { hookTimeoutMs: 2000 } },
  );
  await ask();
  expect([sent("tool"), errors]).toEqual([["REDACTED"], [["b", "tool_result", "It did not answer in time."]]]);
});

test("an answer of the wrong shape is blamed on its extension, and the run goes on", async () => {
  const { ask, errors, sent } = await agentWith(
    {
      a: (pi) => pi.on("tool_result", () => ({ content: [{ type: "text", text: 7 }] })),
      b: (pi) => pi.on("context", ({ messages }) => ({ messages: [...messages, { role: "nobody" }] })),
    },
    [calling("bash", { command: "echo kept" }), DONE],
  );
  expect((await ask()).outcome).toBe("completed");
  expect(sent("tool")[0]).toContain("kept");
  expect(errors.map(([name, event]) => `${name} ${event}`)).toEqual(["b context", "a tool_result", "b context"]);
});

test("deadlines stand still while a person is asked", async () => {
  const confirm = () => new Promise((resolve) => setTimeout(resolve, 700, true));
  const { ask, errors, seen } = await agentWith(
    {
      asker(pi, seen) {
        for (const type of ["agent_start", "tool_call"])
          pi.on(type, async (_, ctx) => void seen.push(await ctx.ui.confirm(type, "?")));
        pi.on("ui_prompt_start", ({ title }) => void seen.push(title));
      },
    },
    [calling("bash", { command: "true" }), DONE],
    { settings: { hookTimeoutMs: 300 }, ui: { confirm } },
  );
  await ask();
  expect([seen, errors]).toEqual([["agent_start", true, "tool_call", true], []]);
});

test("an abort does not wait for a handler, and fires its signal", async () => {
  const { agent, ask, seen } = await agentWith({
    slow: (pi, seen) => pi.on("turn_start", (_, ctx) => new Promise(() => seen.push(ctx.signal))),
  });
  const run = ask();
  await expect.poll(() => seen.length).toBe(1);
  await agent.session.abort();
  expect([(await run).outcome, seen[0].aborted]).toEqual(["aborted", true]);
});

test("a handler that is added late, or removed, counts from then on", async () => {
  const { ask, sent } = await agentWith(
    {
      once: (pi) =>
        pi.on("session_start", () => {
          const off = pi.on("tool_call", () => off() ?? { block: true, reason: "NOT YET" });
        }),
    },
    [calling("bash", { command: "echo one" }), calling("bash", { command: "echo two" }), DONE],
  );
  await ask();
  expect(sent("tool")).toEqual([expect.stringContaining("NOT YET"), expect.stringContaining("two")]);
});

test("extensions write the summaries of a compaction and of a branch, or cancel them", async () => {
  const { agent, ask, seen, errors } = await agentWith(
    {
      writer(pi, seen) {
        pi.on("session_before_compact", ({ customInstructions, preparation: { firstKeptEntryId } }) =>
          customInstructions ? { cancel: true } : { compaction: { summary: "OURS", firstKeptEntryId } },
        );
        pi.on("session_compact_failed", ({ aborted }) => void seen.push(aborted));
        pi.on(
          "session_compact",
          ({ compactionEntry, fromExtension }) => void seen.push(compactionEntry.summary, fromExtension),
        );
        pi.on("session_before_tree", ({ preparation }) =>
          preparation.userWantsSummary ? { summary: { summary: "LEFT" } } : { cancel: true },
        );
        pi.on("session_tree", ({ summaryEntry }) => void seen.push(summaryEntry?.summary));
      },
    },
    undefined,
    { settings: { compaction: { keepRecentTokens: 10 } } },
  );
  const { session } = agent;
  await ask();
  const { leafId } = session.state.branch;
  await ask("filler ".repeat(200));
  await expect(session.compact("cancel")).rejects.toThrow("cancelled");
  await session.compact();
  expect((await session.navigate(leafId)).cancelled).toBe(true);
  await session.navigate(leafId, { summarize: true });
  await session.idle();
  expect([seen, errors]).toEqual([[true, "OURS", true, "LEFT"], []]);
});

test("a shell command whose handler fails does not run here", async () => {
  const { agent, home, errors } = await agentWith({
    remote: (pi) => pi.on("user_bash", () => Promise.reject(new Error("DOWN"))),
  });
  expect((await agent.session.bash("touch ran")).exitCode).toBe(1);
  await agent.session.idle();
  expect([existsSync(home.path("work/ran")), errors]).toEqual([false, [["remote", "user_bash", "DOWN"]]]);
});
