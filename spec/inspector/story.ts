// One session with parallel calls, a retry, an approval, a hook, a compaction and a branch.
// `pace` stretches it to the speed of a real one, for pictures.

import { bash } from "../support/helpers.ts";
import type { ScriptedReply } from "../support/model-server.ts";
import { agentWith } from "./support.ts";

const read = (path: string) => ({ name: "read", args: { path } });
const edit = (oldText: string, newText: string) => ({
  name: "edit",
  args: { path: "basket.js", edits: [{ oldText, newText }] },
});
const TEST = bash("node --test --test-reporter=spec");

const REPLIES: ScriptedReply[] = [
  {
    thinking: "I should see the failure and the code at once.",
    text: "I'll run the tests and read the code.",
    calls: [TEST, bash("node --check basket.js && grep -n quantity *.js"), read("basket.js"), read("basket.test.js")],
  },
  { status: 529, message: "Overloaded" },
  {
    text: "`total` adds each price once and ignores `quantity`. I'll fix that.",
    calls: [edit("sum + item.cents", "sum + item.cents * item.quantity"), TEST],
  },
  { text: "Fixed: `total` now multiplies each price by its quantity, and both tests pass." },
  {
    text: "I'll round inside `total`.",
    calls: [edit("item.cents * item.quantity", "Math.round(item.cents * item.quantity)")],
  },
  { text: "Each line is now rounded to a whole cent." },
  { text: "I'll look for other callers first.", calls: [bash("grep -n 'total(' *.js"), bash("cat package.json")] },
  { text: "Only the tests call `total`, and they all pass a quantity, so nothing else needs to change." },
  {
    text: "## Goal\nMake the basket's tests pass.\n\n## Done\n`total` in basket.js multiplies by `quantity`. Only the tests call it.",
  },
  { text: "Multiply each price by its quantity in `total`" },
];

export async function recordStory({
  pace = 0,
  isHooked = true,
  cwd = undefined as string | undefined,
  api = "anthropic-messages",
} = {}) {
  let cached = 0;
  const { session, agent, server } = await agentWith(
    async ({ index, raw }) => {
      await new Promise((resolve) => setTimeout(resolve, pace * (350 + ((index * 173) % 400))));
      const tokens = Math.round(raw.length / 4);
      const cacheRead = tokens >= cached ? cached : 0;
      cached = tokens;
      const usage = {
        input: tokens - cacheRead,
        cacheRead,
        output: Math.round(JSON.stringify(REPLIES[index]).length / 3),
      };
      return { ...REPLIES[index], usage, chunk: 24, delayMs: pace * 25 };
    },
    {
      cwd,
      api,
      canAsk: true,
      settings: {
        retry: { baseDelayMs: pace * 1000 },
        compaction: { keepRecentTokens: 20 },
        permissions: { ask: ["edit(basket.js)"] },
      },
    },
  );
  if (isHooked)
    session.addHooks({
      name: "short-logs",
      afterToolCall: ({ result: { content } }) =>
        content[0]?.type === "text" && /\n\s+at /.test(content[0].text)
          ? { content: [{ type: "text", text: content[0].text.replace(/\n\s+at .*/g, "") }] }
          : undefined,
    });
  session.subscribe((event) => {
    if (event.type === "approval_request") setTimeout(() => session.decide(event.call, { allow: true }), pace * 900);
  });
  await session.prompt("A test fails. Find out why, and fix it.");
  await session.prompt("Round each line to whole cents.");
  await session.undo();
  await session.prompt("Does anything else call total?");
  await session.compact();
  await session.prompt("Suggest a commit message.");
  await agent.close();
  return { path: session.path!, cwd: agent.cwd, agentDir: agent.agentDir, server, session };
}
