import type { Located } from "../../actors/workspace/index.ts";
import { dirOfScope, switchableResources, switchResource } from "../../actors/workspace/index.ts";
import { UsageError, UserError } from "../../events/common/errors.ts";
import { absolutePath } from "../../tools/files/paths.ts";
import { LOCAL_OPTION, openCommand, TRUST_HELP } from "../packages/command-line.ts";
import { labelOf, nameOf } from "../packages/resource-label.ts";
import { pickResources } from "../packages/resource-picker.ts";
import { say } from "../say.ts";
import type { CommandContext } from "../subcommand.ts";

export const summary = "Turn extensions, skills, templates and themes on or off";

export const help = `Usage: reprise config [--local] [enable|disable <name>...]

Opens a checklist of every resource, or prints it when there is no terminal.
A name is one from that list, such as skills/brew or builtin:sandbox, or the path of a file.

  -l, --local         Save in this project's settings, not the user's
${TRUST_HELP}`;

export async function run(args: string[], context: CommandContext): Promise<number> {
  const { managed, scope, mayUseProject, positionals } = await openCommand(args, context, LOCAL_OPTION);
  const [verb, ...names] = positionals;
  dirOfScope(managed, scope);
  if (verb !== undefined && (!["enable", "disable"].includes(verb) || names.length === 0))
    throw new UsageError("Write reprise config, or reprise config enable|disable <name>.");
  if (!verb && process.stdin.isTTY && process.stdout.isTTY) return pickResources(managed, scope, mayUseProject);

  const resources = await switchableResources(managed, scope);
  if (!verb) say(resources.map(labelOf).join("\n"));
  for (const resource of names.map((name) => named(resources, name, context.cwd))) {
    await switchResource(managed, resource, verb === "enable", scope);
    say(labelOf({ ...resource, enabled: verb === "enable" }));
  }
  return 0;
}

function named(resources: readonly Located[], name: string, cwd: string): Located {
  const found = resources.filter(
    (each) => [name, `builtin:${name}`].includes(nameOf(each)) || each.sourceInfo.path === absolutePath(cwd, name),
  );
  const [only] = found;
  if (!only) throw new UserError(`There is no resource "${name}". "reprise config" lists them.`);
  if (found.length > 1)
    throw new UserError(
      `"${name}" could mean ${found.map((each) => each.sourceInfo.path).join(" or ")}. Give the path.`,
    );
  return only;
}
