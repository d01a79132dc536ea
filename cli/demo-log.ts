// A demo writes nothing outside its temporary folder. A note there says where it was started, so that it can be found.
import { existsSync, lstatSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { latestSession } from "../actors/archive/index.ts";
import { findLog, storeFor } from "./find-log.ts";
import { warn } from "./output.ts";
import type { CommandContext } from "./subcommand.ts";

const PREFIX = "reprise-demo-";
const NOTE = "started-in";

export function noteDemoStart(root: string, cwd: string): void {
  writeFileSync(join(root, NOTE), cwd);
}

export function demoAgentDir(root: string): string {
  return join(root, "agent");
}

/** A demo keeps the versions of its files beside its log. */
export function contextFor(log: string, context: CommandContext): CommandContext {
  const root = dirname(log);
  const isDemo = basename(root).startsWith(PREFIX) && existsSync(join(root, NOTE));
  return isDemo ? { ...context, agentDir: demoAgentDir(root) } : context;
}

function demoLogsOf(cwd: string): string[] {
  try {
    return readdirSync(tmpdir()).flatMap((name) => {
      const root = join(tmpdir(), name);
      const stats = name.startsWith(PREFIX) ? lstatSync(root, { throwIfNoEntry: false }) : undefined;
      // The temporary folder is shared with other users.
      const files = stats?.isDirectory() && stats.uid === (process.getuid?.() ?? stats.uid) ? readdirSync(root) : [];
      if (!files.includes(NOTE) || readFileSync(join(root, NOTE), "utf8") !== cwd) return [];
      return files.filter((file) => file.endsWith(".jsonl")).map((file) => join(root, file));
    });
  } catch {
    return [];
  }
}

/** As `findLog`, but a demo that was started in this folder counts among its sessions. */
export async function findLogOrDemo(given: string | undefined, context: CommandContext): Promise<string> {
  const demos = given === undefined && !context.sessionDir ? demoLogsOf(context.cwd) : [];
  const own = demos.length ? latestSession(await storeFor(context), context.cwd) : undefined;
  const [latest] = demos.concat(own ?? []).sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs);
  if (latest && latest !== own) warn(`The latest session here is a demo's: ${latest}`);
  return latest ?? findLog(given, context);
}
