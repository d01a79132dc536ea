import { parseArgs } from "node:util";
import { createAgent } from "../../actors/create-agent.ts";
import { DEMO_PROMPT, prepareDemo } from "../demo.ts";
import { Output, warn } from "../output.ts";
import { passagesOf } from "../passages.ts";

export const summary = "Watch a scripted model fix a failing test; needs no key";

export const help = `Usage: reprise demo

Copies a small project with a failing test to a temporary folder, and lets reprise fix it.
The model is a script. The loop, the tools and the log are the real ones.
`;

const WATCHABLE_DELAY_MS = 30;

export async function run(args: string[]): Promise<number> {
  parseArgs({ args });
  const output = new Output();
  const agent = await createAgent(prepareDemo(process.stdout.isTTY ? WATCHABLE_DELAY_MS : 0));
  const { session } = agent;
  await output.write(
    `The model's replies are scripted. The loop, the tools and the log are real.\nWorking in ${agent.cwd}\n\n`,
  );
  session.subscribe((event) => output.write(passagesOf(event)));
  const { outcome, reason } = await session.prompt(DEMO_PROMPT).finally(() => agent.close());
  if (reason) warn(reason);
  const reprise = process.env.npm_lifecycle_event === "start" ? "npm start --" : "reprise";
  await output.write(`That run is ${session.state.seq} records in a log. To go through it again, with no model and no effect:

  ${reprise} replay ${session.path}

Add --play to watch it, or put inspect in place of replay to see it on the statecharts.
`);
  await output.flush();
  return outcome === "completed" ? 0 : 1;
}
