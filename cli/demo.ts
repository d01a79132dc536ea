import { cpSync, mkdirSync, realpathSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import type { AgentOptions } from "../actors/sdk/index.ts";
import type { ModelRequest } from "../events/model.ts";
import { messageTokens, textTokens } from "../projections/estimates.ts";
import { type ScriptedReply, scriptedModel } from "../providers/scripted.ts";
import { temporaryPath } from "../tools/files/temporary.ts";
import { shippedPath } from "../tools/shipped-path.ts";
import { demoAgentDir, noteDemoStart } from "./demo-log.ts";

export const DEMO_PROMPT = "A test fails. Find out why, and fix it.";

const RUN_TESTS = { name: "bash", args: { command: "node --test --test-reporter=spec" } };
const FIX = { oldText: "sum + item.cents", newText: "sum + item.cents * item.quantity" };
const BUMP = `node -e 'const p = require("./package.json"); p.version = "1.0.1"; fs.writeFileSync("package.json", JSON.stringify(p, null, 2) + "\\n")'`;
const RETRY_DELAY_MS = 800;

const STEPS: ScriptedReply[] = [
  { text: "I'll run the tests to see what fails.", calls: [RUN_TESTS] },
  {
    text: "Four items at 250 came to 250. I'll look at how the total is made.",
    calls: [{ name: "read", args: { path: "basket.js" } }],
  },
  { error: "529 Overloaded. The script fails here once, to show a retry." },
  {
    text: "`total` adds each price once and ignores `quantity`. I'll fix that and run the tests again.",
    calls: [{ name: "edit", args: { path: "basket.js", edits: [FIX] } }, RUN_TESTS],
  },
  {
    text: "I'll raise the version with a command. Its change is recorded too, and can be undone.",
    calls: [{ name: "bash", args: { command: BUMP } }],
  },
];

function replyTo({ messages }: ModelRequest, nth: number): ScriptedReply {
  const step = STEPS[nth];
  if (step) return step;
  if (messages.at(-1)?.role !== "toolResult")
    return { text: "This model is a script, and the script is over. Add a key to talk to a real one." };
  const [tests] = messages.filter((message) => message.role === "toolResult").slice(-2);
  return {
    text: tests?.isError
      ? "The tests still fail, and the script has no other idea."
      : "Fixed: `total` now multiplies each price by its quantity, and both tests pass.",
  };
}

/** With estimated counts, so that the debugger has a context to plot. */
function script(): (request: ModelRequest) => ScriptedReply {
  let nth = 0;
  return (request) => {
    const reply = replyTo(request, nth++);
    const head = textTokens(request.systemPrompt + JSON.stringify(request.tools));
    const input = request.messages.reduce((sum, message) => sum + messageTokens(message), head);
    const usage = { input: Math.round(input), output: Math.round(textTokens(JSON.stringify(reply))) };
    return reply.error ? reply : { ...reply, usage };
  };
}

/** Copies the demo's project to a temporary folder, and gives the options for an agent that touches nothing else. */
export function prepareDemo(delayMs: number, startedIn: string): AgentOptions {
  const folder = temporaryPath("demo");
  mkdirSync(folder, { mode: 0o700 });
  const root = realpathSync(folder);
  noteDemoStart(root, startedIn);
  const cwd = join(root, "basket");
  cpSync(shippedPath("examples/demo"), cwd, { recursive: true });
  // The project's tests run on the Node that runs reprise.
  process.env.PATH = `${dirname(process.execPath)}${delimiter}${process.env.PATH}`;
  const resources = { noContextFiles: true, noSkills: true };
  return {
    ...scriptedModel(script(), { id: "demo", delayMs }),
    cwd,
    agentDir: demoAgentDir(root),
    sessionDir: root,
    resources,
    settings: { retry: { baseDelayMs: delayMs && RETRY_DELAY_MS } },
  };
}
