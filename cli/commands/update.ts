import {
  declaredIn,
  fetchedPackages,
  layersOf,
  packagesNamed,
  sourceTextOf,
  updatePackage,
  withoutSecrets,
} from "../../actors/workspace/index.ts";
import { messageOf, UsageError } from "../../events/common/errors.ts";
import { warn } from "../output.ts";
import { openCommand, TRUST_HELP } from "../packages/command-line.ts";
import { say } from "../say.ts";
import type { CommandContext } from "../subcommand.ts";

export const summary = "Update packages";

export const help = `Usage: reprise update [<source>...]

Moves every package, or those named, to the newest version that its entry allows. A pinned one stays where it is.
reprise itself, with its list of models, is updated by the tool that installed it.

  --extensions, --all   Every package, as with no source
  --extension <source>  That package
${TRUST_HELP}`;

const FLAG = { type: "boolean" } as const;
const OPTIONS = { extensions: FLAG, all: FLAG, self: FLAG, models: FLAG, extension: { type: "string" } } as const;

export async function run(args: string[], context: CommandContext): Promise<number> {
  const { managed, positionals, values } = await openCommand(args, context, OPTIONS);
  if (values.self || values.models || positionals.includes("self"))
    throw new UsageError("reprise and its list of models are updated by the tool that installed them, such as npm.");
  const named = [...positionals, ...(typeof values.extension === "string" ? [values.extension] : [])]
    .flatMap((text) =>
      packagesNamed(
        managed,
        text,
        declaredIn(layersOf(managed), () => {}),
      ),
    )
    .map(({ source }) => source.identity);
  const chosen = fetchedPackages(managed).filter(({ source }) => named.length === 0 || named.includes(source.identity));
  if (chosen.length === 0) say("There is no package from npm or git to update.");
  let exitCode = 0;
  for (const { entry, source } of chosen) {
    const name = withoutSecrets(sourceTextOf(entry));
    try {
      const { before, after } = await updatePackage(managed, source);
      say(before === after ? `${name} stays at ${after}` : `${name}: ${before ?? "not installed"} -> ${after}`);
    } catch (error) {
      warn(`${name} was not updated: ${messageOf(error)}`);
      exitCode = 1;
    }
  }
  return exitCode;
}
