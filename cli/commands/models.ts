import { parseArgs } from "node:util";
import { UsageError } from "../../events/common/errors.ts";
import { plural } from "../../events/common/wording.ts";
import { MODELS_DEV, refreshCatalogue } from "../../providers/catalogue/refresh.ts";
import { listModels } from "../list-models.ts";
import type { CommandContext } from "../subcommand.ts";
import { table } from "../table.ts";
import { userEnv, userModels } from "../user-env.ts";

export const summary = "List models, or refresh their prices and limits";

export const help = `Usage: reprise models [list] [search] [--all]
       reprise models refresh [--from <url>]

  list      the models that have credentials, or with --all every known one
  refresh   fetch prices, limits and new models from ${MODELS_DEV}, or from a mirror`;

export async function run(args: string[], { agentDir }: CommandContext): Promise<number> {
  const options = { all: { type: "boolean" }, from: { type: "string" } } as const;
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const [action, ...rest] = positionals;
  if (action === "refresh") {
    if (rest.length > 0 || values.all) throw new UsageError("reprise models refresh takes only --from <url>.");
    const reports = await refreshCatalogue(agentDir, userEnv(agentDir), values.from);
    const rows = reports
      .filter(({ added, changed }) => added + changed > 0)
      .map(({ provider, added, changed }) => [provider, `${added} new`, `${changed} changed`]);
    process.stdout.write(`${table(rows)}Refreshed ${plural(reports.length, "provider")}.\n`);
    return 0;
  }
  if (values.from) throw new UsageError("--from belongs to reprise models refresh.");
  const registry = await userModels(agentDir);
  process.stdout.write(await listModels(registry, (action === "list" ? rest : positionals).join(" "), values.all));
  return 0;
}
