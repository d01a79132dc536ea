import { parseArgs } from "node:util";
import { createAgent } from "../../actors/create-agent.ts";
import { agrees } from "../agrees.ts";
import { DEMO_PROMPT, prepareDemo } from "../demo.ts";
import { Output, warn } from "../output.ts";
import { passagesOf } from "../passages.ts";
import type { CommandContext } from "../subcommand.ts";

export const summary = "Watch a scripted model fix a failing test; needs no key";

export const help = `Usage: reprise demo

Copies a small project with a failing test to a temporary folder, and lets reprise fix it.
The model is a script. The loop, the tools and the log are the real ones.
`;

const WATCHABLE_DELAY_MS = 30;

export async function run(args: string[], context: CommandContext): Promise<number> {
  parseArgs({ args });
  const output = new Output();
  const agent = await createAgent(prepareDemo(process.stdout.isTTY ? WATCHABLE_DELAY_MS : 0, context.cwd));
  const { session } = agent;
  await output.write(
    `The model's replies are scripted. The loop, the tools and the log are real.\nWorking in ${agent.cwd}\n\n`,
  );
  session.subscribe((event) => output.write(passagesOf(event)));
  const { outcome, reason } = await session.prompt(DEMO_PROMPT).finally(() => agent.close());
  if (reason) warn(reason);
  const reprise = process.env.npm_lifecycle_event === "start" ? "npm start --" : "reprise";
  await output.write(`That run is ${session.state.seq} records in ${session.path}

  ${reprise} replay    goes through it again, with no model and no effect; add --play to watch
  ${reprise} inspect   shows it in the debugger: its time, its files and its statecharts

`);
  await output.flush();
  if (process.stdin.isTTY && process.stdout.isTTY && session.path && (await agrees("Open the debugger now?", true)))
    await (await import("./inspect.ts")).run([session.path], context);
  return outcome === "completed" ? 0 : 1;
}
