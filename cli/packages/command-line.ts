import { type ParseArgsConfig, parseArgs } from "node:util";
import type { Managed } from "../../actors/workspace/index.ts";
import { resolveTrust, type SettingsScope, SettingsStore, skippedNotice } from "../../actors/workspace/index.ts";
import { UserError } from "../../events/common/errors.ts";
import { warn } from "../output.ts";
import type { CommandContext } from "../subcommand.ts";

export const TRUST_HELP = `  -a, --approve       Trust this project's files, for this command
  -na, --no-approve   Ignore this project's files`;

const TRUST_OPTIONS = { approve: { type: "boolean", short: "a" }, "no-approve": { type: "boolean" } } as const;
export const LOCAL_OPTION = { local: { type: "boolean", short: "l" } } as const;

export interface PackageCommand {
  managed: Managed;
  scope: SettingsScope;
  /** Whether the project's settings may be read and changed. */
  mayUseProject: boolean;
  positionals: string[];
  values: Record<string, string | boolean | (string | boolean)[] | undefined>;
}

/** Parses the arguments of a command on packages, settles the project's trust and loads the settings. */
export async function openCommand(
  args: string[],
  { cwd, agentDir }: CommandContext,
  options: ParseArgsConfig["options"] = {},
): Promise<PackageCommand> {
  const { values, positionals }: Pick<PackageCommand, "values" | "positionals"> = parseArgs({
    args: args.map((arg) => (arg === "-na" ? "--no-approve" : arg)),
    options: { ...options, ...TRUST_OPTIONS },
    allowPositionals: true,
  });
  const approve = values["no-approve"] ? false : values.approve ? true : undefined;
  const trust = await resolveTrust({ cwd, agentDir, approve });
  const notice = skippedNotice(trust);
  if (notice && values.local)
    throw new UserError(`This project is not trusted. Read ${trust.skipped.join(", ")}, then add --approve.`);
  if (notice && approve === undefined) warn(notice);
  // With nothing to distrust, the only project settings are those that this command writes.
  const trusted = !notice;
  const settings = SettingsStore.load({ cwd, agentDir, trusted });
  return {
    managed: { cwd, agentDir, settings, trusted, warn, interactive: process.stdin.isTTY },
    scope: values.local ? "project" : "user",
    mayUseProject: trusted && settings.fileOf("project") !== undefined,
    positionals,
    values,
  };
}
