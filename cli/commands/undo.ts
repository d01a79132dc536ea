import { parseArgs } from "node:util";
import { readLog } from "../../actors/kernel/index.ts";
import { UsageError } from "../../events/common/errors.ts";
import { findLog } from "../find-log.ts";
import { movedText } from "../moved-text.ts";
import { warn } from "../output.ts";
import { say } from "../say.ts";
import type { CommandContext } from "../subcommand.ts";

export const summary = "Put files and conversation back to before the last prompt";

export const help = `Usage: reprise undo [log|id] [--redo]

Takes back the last prompt of a session, by default this folder's latest, with what write and
edit did for it. Run it again to go further back. --redo reverses the last undo.

A file that has been changed since is left alone and named, and the exit code is then 1.
Shell commands cannot be taken back, and are listed.
`;

export async function run(args: string[], context: CommandContext): Promise<number> {
  const { values, positionals } = parseArgs({ args, options: { redo: { type: "boolean" } }, allowPositionals: true });
  if (positionals.length > 1) throw new UsageError("reprise undo takes one session.");
  const session = await findLog(positionals[0], context);
  // An agent would start a new session from a path that holds none.
  readLog(session, () => {});
  const { createAgent } = await import("../../actors/create-agent.ts");
  const resources = { noExtensions: true, offline: true };
  const agent = await createAgent({ ...context, session, noMcp: true, noKeyCommands: true, resources });
  try {
    for (const warning of agent.session.warnings) warn(warning);
    await agent.session.idle();
    const action = values.redo ? "redo" : "undo";
    const moved = await agent.session[action]();
    say(movedText(action, moved, context.cwd));
    return moved.skipped.length ? 1 : 0;
  } finally {
    await agent.close();
  }
}
