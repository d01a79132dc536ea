import { existsSync } from "node:fs";
import {
  type Declared,
  declaredIn,
  installedVersionOf,
  layersOf,
  sourceTextOf,
  withoutSecrets,
} from "../../actors/workspace/index.ts";
import { UsageError } from "../../events/common/errors.ts";
import { warn } from "../output.ts";
import { openCommand, TRUST_HELP } from "../packages/command-line.ts";
import { say } from "../say.ts";
import type { CommandContext } from "../subcommand.ts";

export const summary = "List the installed packages";

export const help = `Usage: reprise list

Shows the packages in the user's and the project's settings, with their versions and folders.

${TRUST_HELP}`;

export async function run(args: string[], context: CommandContext): Promise<number> {
  const { managed, positionals } = await openCommand(args, context);
  if (positionals.length > 0) throw new UsageError(`list takes no "${positionals[0]}".`);
  const declared = declaredIn(layersOf(managed), warn);
  for (const [scope, heading] of [
    ["user", "User packages:"],
    ["project", "Project packages:"],
  ] as const) {
    const entries = declared.filter(({ layer }) => layer.scope === scope);
    if (entries.length > 0) say([heading, ...entries.map(described)].join("\n"));
  }
  if (declared.length === 0) say("No packages are installed.");
  return 0;
}

function described({ entry, source }: Declared): string {
  const isThere = existsSync(source.root);
  const absence = typeof entry === "object" && entry.autoload === false ? "adjusts the user's entry" : "not installed";
  const notes = [source.type !== "local" && installedVersionOf(source), typeof entry === "object" && "filtered"].filter(
    Boolean,
  );
  const title = withoutSecrets(sourceTextOf(entry)) + (notes.length > 0 ? ` (${notes.join(", ")})` : "");
  return isThere && title === source.root ? `  ${title}` : `  ${title}\n    ${isThere ? source.root : absence}`;
}
