import { removePackage, withoutSecrets } from "../../actors/workspace/index.ts";
import { UsageError } from "../../events/common/errors.ts";
import { LOCAL_OPTION, openCommand, TRUST_HELP } from "../packages/command-line.ts";
import { say } from "../say.ts";
import type { CommandContext } from "../subcommand.ts";

export const summary = "Remove a package";

export const help = `Usage: reprise remove <source>... [--local]

Takes a package out of the settings and deletes the copy that was fetched. A package given by its path stays on disk.

  -l, --local         From this project, not from the user's settings
${TRUST_HELP}`;

export async function run(args: string[], context: CommandContext): Promise<number> {
  const { managed, scope, positionals } = await openCommand(args, context, LOCAL_OPTION);
  if (positionals.length === 0) throw new UsageError('Name a package. "reprise list" shows them.');
  for (const text of positionals) {
    await removePackage(managed, text, scope);
    say(`Removed ${withoutSecrets(text)}`);
  }
  return 0;
}
