import { parseArgs } from "node:util";
import { readLog } from "../../actors/kernel/index.ts";
import { UsageError, UserError } from "../../events/common/errors.ts";
import { agrees } from "../agrees.ts";
import { findLog } from "../find-log.ts";
import { isPartial, movedText } from "../moved-text.ts";
import { warn } from "../output.ts";
import { say } from "../say.ts";
import type { CommandContext } from "../subcommand.ts";

export const summary = "Put files and conversation back to before the last prompt";

export const help = `Usage: reprise undo [log|id] [options]

Takes back the last prompt of a session, by default this folder's latest, with all that it did
to files. Run it again to go further back. At a terminal it shows what will change, and asks.

  --redo     Reverse the last undo
  --dry-run  Only show what would change
  --yes      Do not ask

A file that somebody else has changed since is left alone and named, and the exit code is then 1.
Commands are listed, since what they did outside the project's files stays.
`;

const OPTIONS = {
  redo: { type: "boolean" },
  "dry-run": { type: "boolean" },
  yes: { type: "boolean", short: "y" },
} as const;

export async function run(args: string[], context: CommandContext): Promise<number> {
  const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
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
    const { finishedRestoring } = agent.session;
    if (finishedRestoring)
      say(`The last ${finishedRestoring.cause ?? "restoring of files"} had been cut short, and is now finished.`);
    if (finishedRestoring?.cause === action) return 0;
    const plan = await agent.session.preview(action);
    const asks =
      process.stdin.isTTY && process.stdout.isTTY && !values.yes && (plan.restored.length > 0 || isPartial(plan));
    if (asks || values["dry-run"]) say(movedText(action, plan, context.cwd, true));
    if (values["dry-run"]) return Number(isPartial(plan));
    if (asks && !(await agrees("\nGo ahead?", false))) throw new UserError("Nothing has changed.");
    const moved = await agent.session[action]();
    const isAsShown = asks && movedText(action, moved, context.cwd) === movedText(action, plan, context.cwd);
    say(isAsShown ? "Done." : movedText(action, moved, context.cwd));
    return Number(isPartial(moved));
  } finally {
    await agent.close();
  }
}
