import { installedVersionOf, installPackage, RESOURCE_KINDS, withoutSecrets } from "../../actors/workspace/index.ts";
import { UsageError } from "../../events/common/errors.ts";
import { warn } from "../output.ts";
import { LOCAL_OPTION, openCommand, TRUST_HELP } from "../packages/command-line.ts";
import { say } from "../say.ts";
import type { CommandContext } from "../subcommand.ts";

export const summary = "Install a package of extensions, skills, templates or themes";

export const help = `Usage: reprise install <source>... [--local]

Fetches a package and adds it to the settings. Its code runs with all your rights, so read it first.

  npm:<name>[@<version>]      From npm. An exact version pins it
  git:<host>/<path>[@<ref>]   From git. A tag or commit pins it. https:// and ssh:// addresses work too
  <path>                      A folder or a file, used where it is

  -l, --local         For this project, not for the user
${TRUST_HELP}`;

export async function run(args: string[], context: CommandContext): Promise<number> {
  const { managed, scope, positionals } = await openCommand(args, context, LOCAL_OPTION);
  if (positionals.length === 0)
    throw new UsageError("Name a package: reprise install npm:<name>, git:<url> or <path>.");
  for (const text of positionals) {
    const name = withoutSecrets(text);
    if (process.stderr.isTTY) warn(`installing ${name}`);
    const { source, resources } = await installPackage(managed, text, scope);
    const counts = RESOURCE_KINDS.flatMap((kind) => {
      const count = resources.filter((each) => each.kind === kind).length;
      return count > 0 ? `${count} ${count > 1 ? kind : kind.slice(0, -1)}` : [];
    });
    const version = source.type === "local" ? undefined : installedVersionOf(source);
    say(
      `Installed ${name}${version ? ` (${version})` : ""}: ${counts.join(", ") || "it has nothing that reprise can load"}`,
    );
  }
  if (scope === "project")
    say(`Listed in ${managed.settings.fileOf(scope)}, which counts once the project is trusted.`);
  return 0;
}
