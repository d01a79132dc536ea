import { cpSync, mkdirSync, realpathSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import type { AgentOptions } from "../actors/sdk/index.ts";
import type { ModelRequest } from "../events/model.ts";
import { type ScriptedReply, scriptedModel } from "../providers/scripted.ts";
import { temporaryPath } from "../tools/files/temporary.ts";
import { shippedPath } from "../tools/shipped-path.ts";

export const DEMO_PROMPT = "A test fails. Find out why, and fix it.";

const RUN_TESTS = { name: "bash", args: { command: "node --test --test-reporter=spec" } };
const FIX = { oldText: "sum + item.cents", newText: "sum + item.cents * item.quantity" };

const STEPS: ScriptedReply[] = [
  { text: "I'll run the tests to see what fails.", calls: [RUN_TESTS] },
  {
    text: "Four items at 250 came to 250. I'll look at how the total is made.",
    calls: [{ name: "read", args: { path: "basket.js" } }],
  },
  {
    text: "`total` adds each price once and ignores `quantity`. I'll fix that and run the tests again.",
    calls: [{ name: "edit", args: { path: "basket.js", edits: [FIX] } }, RUN_TESTS],
  },
];

function replyTo({ messages }: ModelRequest): ScriptedReply {
  const last = messages.at(-1);
  const step = STEPS[messages.filter(({ role }) => role === "assistant").length];
  if (step) return step;
  if (last?.role !== "toolResult")
    return { text: "This model is a script, and the script is over. Add a key to talk to a real one." };
  return {
    text: last.isError
      ? "The tests still fail, and the script has no other idea."
      : "Fixed: `total` now multiplies each price by its quantity, and both tests pass.",
  };
}

/** Copies the demo's project to a temporary folder, and gives the options for an agent that touches nothing else. */
export function prepareDemo(delayMs: number): AgentOptions {
  const folder = temporaryPath("demo");
  mkdirSync(folder, { mode: 0o700 });
  const root = realpathSync(folder);
  const cwd = join(root, "basket");
  cpSync(shippedPath("examples/demo"), cwd, { recursive: true });
  // The project's tests run on the Node that runs reprise.
  process.env.PATH = `${dirname(process.execPath)}${delimiter}${process.env.PATH}`;
  const resources = { noContextFiles: true, noSkills: true };
  return {
    ...scriptedModel(replyTo, { id: "demo", delayMs }),
    cwd,
    agentDir: join(root, "agent"),
    sessionDir: root,
    resources,
  };
}
