import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { call } from "../support/helpers.ts";
import { benchWith, odd, until } from "./support.ts";

const properties = {
  age: { type: "integer", minimum: 1 },
  city: { type: "string", default: "Oslo" },
  note: { type: "string" },
  size: { type: "string", oneOf: [{ const: "s", title: "Small" }] },
  tags: { type: "array", items: { type: "string", enum: ["a", "b"] } },
  sure: { type: "boolean" },
};
const asking = call("mcp__s__ask", {
  ask: { message: "Who\u001b[2J?", requestedSchema: { type: "object", properties, required: ["age"] } },
});

async function agentWith(answer?: (title: string, options: unknown, dialog: any) => unknown, timeout = 60) {
  const bench = await benchWith({ s: odd({ tools: ["ask"] }, { exposure: "direct", timeout }) });
  return bench.open({ ui: answer && { select: answer, input: answer } });
}

test("a person fills in a server's form, is asked again for a wrong value, and may take longer than the timeout", async () => {
  const answers = ["Continue", "0", "41", "", "", "Small", "b", "(that is all)", "No"];
  const titles: string[] = [];
  const agent = await agentWith(async (title) => {
    if (titles.push(title) === 1) await sleep(3200);
    return answers.shift();
  }, 3);
  const [result] = await agent.run(asking);
  expect(JSON.parse(result)).toEqual({
    action: "accept",
    content: { age: 41, city: "Oslo", size: "s", tags: ["b"], sure: false },
  });
  expect(titles.slice(0, 3)).toEqual([
    "The MCP server s asks: Who?",
    "age",
    expect.stringMatching(/^age\n.*less than 1/),
  ]);
});

test.each([
  ["declines", () => "Decline", "decline"],
  ["closes the dialog", () => undefined, "cancel"],
  ["is not there", undefined, "cancel"],
])("nothing is agreed to when the person %s", async (_, answer, action) => {
  expect(await (await agentWith(answer)).run(asking)).toEqual([JSON.stringify({ action })]);
});

test("an abort closes the question", async () => {
  let signal: AbortSignal | undefined;
  const agent = await agentWith((_title, _options, dialog) => new Promise(() => (signal = dialog.signal)));
  const run = agent.run(asking);
  await until(() => expect(signal).toBeDefined());
  await agent.session.abort();
  await run;
  await until(() => expect(signal?.aborted).toBe(true));
});
