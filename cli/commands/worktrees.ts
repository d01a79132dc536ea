import { dirname } from "node:path";
import { parseArgs } from "node:util";
import { isFolderInUse } from "../../actors/archive/index.ts";
import {
  findWorktree,
  listWorktrees,
  mergeWorktree,
  removeWorktree,
  unmergedWork,
  type Worktree,
} from "../../actors/worktrees/index.ts";
import { UsageError, UserError } from "../../events/common/errors.ts";
import { firstNames, plural } from "../../events/common/wording.ts";
import { jsonLine } from "../output.ts";
import { say } from "../say.ts";
import type { CommandContext } from "../subcommand.ts";
import { table } from "../table.ts";
import { shortPath } from "../tui/transcript/format.ts";

export const summary = "List this project's worktrees, bring one's changes home, or remove one";

export const help = `Usage: reprise worktrees [--json]
       reprise worktrees merge <name>
       reprise worktrees remove <name> [--force]

Lists the worktrees that reprise --worktree <name> has made, with their state and changes.

  merge     Commit what is left in it, and merge it into the checkout. A conflict changes nothing
  remove    Delete it and its branch, unless it holds unmerged work or ignored files of its own
  --force   Remove it with those
  --json    One JSON object a line
`;

const OPTIONS = { json: { type: "boolean" }, force: { type: "boolean" } } as const;
const LISTED_FILES = 3;

const filesOf = ({ committed, uncommitted }: Worktree): string[] => [...new Set([...committed, ...uncommitted])];

async function list({ cwd, agentDir }: CommandContext, asJson: boolean): Promise<string> {
  const stateOf = (one: Worktree): string => {
    if (one.isMissing) return "missing";
    if (isFolderInUse(agentDir, one.path)) return "running";
    return unmergedWork(one) ? "unmerged" : "merged";
  };
  const all = await listWorktrees(cwd);
  if (asJson) return all.map((one) => jsonLine({ ...one, isMissing: undefined, state: stateOf(one) })).join("");
  if (all.length === 0) return "This project has no worktrees. Start one with: reprise --worktree <name>\n";
  const rows = all.map((one) => [
    one.name,
    stateOf(one),
    unmergedWork(one) || "none",
    firstNames(filesOf(one), LISTED_FILES),
  ]);
  const folders = new Set(all.map(({ path }) => shortPath(dirname(path))));
  return `${table([["NAME", "STATE", "CHANGES", "FILES"], ...rows])}${table([[`They are in ${[...folders].join(" and ")}`]])}`;
}

export async function run(args: string[], context: CommandContext): Promise<number> {
  const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
  const [action = "list", name, ...extra] = positionals;
  if (action === "list" && !name) {
    process.stdout.write(await list(context, values.json ?? false));
    return 0;
  }
  if (!["merge", "remove"].includes(action) || !name || extra.length)
    throw new UsageError("Give merge or remove, and one name. See: reprise worktrees --help");
  const worktree = await findWorktree(context.cwd, name);
  if (isFolderInUse(context.agentDir, worktree.path))
    throw new UserError(`A session is running in ${name}. End it first.`);
  if (action === "remove") {
    await removeWorktree(context.cwd, worktree, values);
    say(`Removed ${name} and its branch.`);
  } else if (unmergedWork(worktree)) {
    await mergeWorktree(context.cwd, worktree);
    say(
      `Merged ${plural(filesOf(worktree).length, "file")} from ${name}. To remove it: reprise worktrees remove ${name}`,
    );
  } else say(`${name} holds nothing that the checkout lacks.`);
  return 0;
}
