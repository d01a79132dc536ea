import { parseArgs } from "node:util";
import {
  deleteSession,
  listSessions,
  renameSession,
  type SessionMatch,
  searchSessions,
} from "../../actors/archive/index.ts";
import { UsageError } from "../../events/common/errors.ts";
import { age } from "../../events/common/wording.ts";
import { findLog, storeFor } from "../find-log.ts";
import { jsonLine } from "../output.ts";
import { say } from "../say.ts";
import type { CommandContext } from "../subcommand.ts";
import { table } from "../table.ts";
import { shortPath } from "../tui/transcript/format.ts";

export const summary = "List, search, rename or delete sessions";

export const help = `Usage: reprise sessions [words] [options]
       reprise sessions --rename <log|id> <name>
       reprise sessions --delete <log|id>

Lists this folder's sessions, the latest first. With words, it lists those whose name, prompts
and replies hold them all. Open one with: reprise --session <id>

  -a, --all         The sessions of every folder
  -n, --limit <n>   At most this many. A terminal shows 20, and 0 means all
  --json            One JSON object a line
`;

const OPTIONS = {
  all: { type: "boolean", short: "a" },
  limit: { type: "string", short: "n" },
  json: { type: "boolean" },
  rename: { type: "string" },
  delete: { type: "string" },
} as const;

/** Each id cut to what tells it from the others. Pi's ids start with their time, so they often share eight characters. */
function shortIds(ids: string[]): Map<string, string> {
  const sorted = [...new Set(ids)].sort();
  const cut = (id: string, index: number): string => {
    let length = /^[\da-f]{8}-/.test(id) ? 8 : id.length;
    const isShared = (other?: string): boolean => other?.startsWith(id.slice(0, length)) ?? false;
    while (length < id.length && (isShared(sorted[index - 1]) || isShared(sorted[index + 1]))) length++;
    return id.slice(0, length);
  };
  return new Map(sorted.map((id, index) => [id, cut(id, index)]));
}

async function tableOf(sessions: SessionMatch[], ids: Map<string, string>, withFolders: boolean): Promise<string> {
  const rows = [["ID", "AGE", "MESSAGES", ...(withFolders ? ["FOLDER"] : []), "SESSION"]];
  for (const { id, changedAt, messageCount, cwd, name, firstMessage, isInterrupted, excerpt } of sessions) {
    const title = `${isInterrupted ? "(unfinished) " : ""}${name ?? firstMessage}`;
    const cells = [
      ids.get(id) ?? id,
      age(Date.now() - changedAt),
      String(messageCount),
      ...(withFolders ? [shortPath(cwd)] : []),
    ];
    rows.push([...cells, title]);
    if (excerpt) rows.push([...cells.map(() => ""), `  ${excerpt}`]);
  }
  if (!process.stdout.isTTY) return table(rows);
  const { truncate } = await import("../tui/text/row.ts");
  return table(rows).replace(/^.+/gm, (row) => truncate(row, process.stdout.columns || 80));
}

async function list(
  words: string[],
  values: { all?: boolean; limit?: string; json?: boolean },
  context: CommandContext,
): Promise<string> {
  const { all = false, json, limit: given = process.stdout.isTTY && !json ? "20" : "0" } = values;
  if (!/^\d+$/.test(given)) throw new UsageError(`--limit takes a count, not "${given}".`);
  const sessions = await listSessions(await storeFor(context), all ? undefined : context.cwd);
  // The shell has taken the quotes off a phrase.
  const query = words.map((word) => (/^[^"]*\s[^"]*$/.test(word) ? `"${word}"` : word)).join(" ");
  const found = query ? await searchSessions(sessions, query) : sessions;
  const shown = found.slice(0, Number(given) || undefined);
  if (json) return shown.map(jsonLine).join("");
  if (!found.length) {
    const where = all ? "" : " in this folder. --all looks in every folder";
    return `${query ? "No session matches" : "There are no sessions"}${where}.\n`;
  }
  const more = shown.length < found.length ? `${found.length - shown.length} more. --limit 0 shows them all.\n` : "";
  return (await tableOf(shown, shortIds(sessions.map(({ id }) => id)), all)) + more;
}

export async function run(args: string[], context: CommandContext): Promise<number> {
  const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
  const target = values.rename ?? values.delete;
  if (target === undefined) {
    process.stdout.write(await list(positionals, values, context));
    return 0;
  }
  const isRename = values.rename !== undefined;
  if (!target || Object.keys(values).length > 1 || isRename !== positionals.length > 0)
    throw new UsageError("--rename takes a session and a name, and --delete takes a session.");
  const path = await findLog(target, context);
  if (isRename) renameSession(path, positionals.join(" "));
  else deleteSession(path, context.agentDir);
  say(`${isRename ? "Renamed" : "Deleted"} ${path}`);
  return 0;
}
