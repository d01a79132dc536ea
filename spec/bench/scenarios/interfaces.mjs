// The wire APIs, RPC and the SDK.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { createInterface } from "node:readline";
import { during, timed } from "../meters.mjs";
import { FINISHED } from "../model.mjs";
import { markdown, source } from "../texts.mjs";
import { readFiles } from "./core.mjs";

const wireApi = (api) => ({
  api,
  measure: (box, { scaled }) => readFiles(box, scaled(50), 36, { text: markdown(7), chunk: 8 }),
});

/** Times `count` exchanges, each begun when the last has ended, after one that waits out the start. */
async function roundTrips(box, count, command, isEnd) {
  const { child, ended } = box.launch(box.conversation("--mode", "rpc"));
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  async function exchange(id) {
    child.stdin.write(`${JSON.stringify({ id: `r${id}`, ...command })}\n`);
    for (;;) {
      const { value, done } = await lines.next();
      if (done) throw new Error(`It ended early: ${(await ended).stderr}`);
      const record = JSON.parse(value);
      assert.notEqual(record.success, false, value);
      if (isEnd(record, `r${id}`)) return;
    }
  }
  await exchange(0);
  const figures = await during(child.pid, async () => {
    for (let id = 1; id <= count; id++) await exchange(id);
  });
  child.stdin.end();
  await ended;
  return figures;
}

export const INTERFACES = {
  "api-chat": wireApi("openai-completions"),
  "api-responses": wireApi("openai-responses"),
  "api-anthropic": wireApi("anthropic-messages"),
  "api-gemini": wireApi("google-generative-ai"),
  "api-bedrock": wireApi("bedrock-converse-stream"),

  "rpc-state": {
    measure: (box, { scaled }) =>
      roundTrips(box, scaled(10_000), { type: "get_state" }, ({ id, data }, sent) => id === sent && data.model.id),
  },

  "rpc-prompts": {
    async measure(box, { scaled }) {
      const count = scaled(200);
      const prompt = { type: "prompt", message: "hello" };
      const figures = await roundTrips(box, count, prompt, ({ type }) => type === "agent_settled");
      assert.equal(box.model.last().messages.filter(({ text }) => text === "FINISHED").length, count);
      return figures;
    },
  },

  "sdk-sessions": {
    async measure(box, { scaled }) {
      const count = scaled(100);
      box.empty(box.sessionDir);
      box.write("a.ts", source(36, 0));
      box.model.script = ({ raw }) =>
        raw.includes("value0_35") ? FINISHED : { calls: [{ name: "read", args: { path: "a.ts" } }] };
      const figures = await timed(box, box.program("many-sessions.mjs", box.agentDir, box.sessionDir, count));
      assert.equal(figures.stdout, "FINISHED\n".repeat(count));
      assert.equal(readdirSync(box.sessionDir).filter((name) => name.endsWith(".jsonl")).length, count);
      return figures;
    },
  },
};
