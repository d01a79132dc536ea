import { execFileSync } from "node:child_process";
import { accessSync, constants, existsSync } from "node:fs";
import { join } from "node:path";
import { McpConfig } from "../../actors/mcp/index.ts";
import { loadWorkspace, registryFor, shellOf, usualModel, type Workspace } from "../../actors/sdk/index.ts";
import { skippedNotice } from "../../actors/workspace/index.ts";
import { messageOf } from "../../events/common/errors.ts";
import { referenceOf } from "../../events/model.ts";
import { CREDENTIALS_HELP } from "../../providers/registry.ts";
import { runShell } from "../../tools/bash/run.ts";
import { statOf } from "../../tools/files/local.ts";
import { ancestorsOf } from "../../tools/files/paths.ts";
import { ripgrepPath } from "../../tools/files/ripgrep-path.ts";
import { storeFor } from "../find-log.ts";
import type { CommandContext } from "../subcommand.ts";
import { loadKeybindings } from "../tui/input/keybindings-file.ts";
import { loadThemes } from "../tui/theme/choose.ts";

export interface Finding {
  level: "ok" | "warning" | "problem";
  text: string;
}

type Check = (context: CommandContext, workspace: () => Promise<Workspace>) => Promise<Finding[]>;

const ok = (text: string): Finding => ({ level: "ok", text });
const warning = (text: string): Finding => ({ level: "warning", text });
const problem = (text: string): Finding => ({ level: "problem", text });

const SHELL_TIMEOUT_SECONDS = 10;

const folders: Check = async (context) => {
  const findings = [context.agentDir, (await storeFor(context)).root].map((folder) => {
    accessSync(ancestorsOf(folder).find((above) => existsSync(above)) ?? folder, constants.W_OK);
    return ok(`${folder} can be written`);
  });
  const auth = join(context.agentDir, "auth.json");
  const isShared = process.platform !== "win32" && (statOf(auth)?.mode ?? 0) & 0o077;
  return isShared ? [...findings, problem(`Others can read ${auth}. Run: chmod 600 ${auth}`)] : findings;
};

const configuration: Check = async ({ agentDir, cwd }, workspace) => {
  const { trust, resources } = await workspace();
  const { contextFiles, skills, templates, extensionPaths, themePaths } = resources;
  const mcp = new McpConfig({ agentDir, cwd, trusted: trust.trusted });
  const skipped = skippedNotice(trust);
  const { problems } = await loadThemes(themePaths.map(({ path }) => path));
  return [
    ok(
      `Settings load. Context files: ${contextFiles.length}, skills: ${skills.length}, templates: ${templates.length}, extensions: ${extensionPaths.length}, MCP servers: ${mcp.entries.length}`,
    ),
    ...(skipped ? [warning(skipped)] : []),
    ...[...resources.warnings, ...mcp.problems, ...problems, ...loadKeybindings(agentDir)].map(problem),
  ];
};

const credentials: Check = async ({ agentDir }, workspace) => {
  const { settings, resources } = await workspace();
  const models = await registryFor(agentDir, settings.current, {});
  const findings = models.providers().flatMap(({ id, source }) => (source ? [ok(`${id}: ${source}`)] : []));
  const warn = (text: string): void => void findings.push(warning(text));
  const choice = await usualModel(models, settings.current, {}, warn);
  // Extensions may add a provider, and a check does not run them.
  if (!choice) return [...findings, (resources.extensionPaths.length ? warning : problem)(CREDENTIALS_HELP)];
  await models.accessTo(choice.model).finally(() => models.close());
  return [
    ...findings,
    ok(`New sessions use ${referenceOf(choice.model)}. Its key was found, and not tried on the service.`),
  ];
};

const programs: Check = async ({ cwd }, workspace) => {
  const command = 'echo "$0 $BASH_VERSION$ZSH_VERSION"';
  const { output, exitCode } = await runShell({
    ...shellOf(await workspace(), {}),
    command,
    cwd,
    timeoutSeconds: SHELL_TIMEOUT_SECONDS,
  });
  return [
    ok(`Node ${process.version} on ${process.platform} ${process.arch}`),
    exitCode === 0
      ? ok(`Shell: ${output.trim()}`)
      : problem(`The shell failed a simple command: ${output.trim() || "it did not end"}`),
    ok(`Search: ${execFileSync(ripgrepPath() ?? "rg", ["--version"], { encoding: "utf8" }).split("\n")[0]}`),
  ];
};

const terminal: Check = async () => {
  const { stdout, env } = process;
  if (!stdout.isTTY) return [warning("Output is not a terminal, so the terminal was not checked")];
  const locale = env.LC_ALL || env.LC_CTYPE || env.LANG || "";
  const tmuxKeys = env.TMUX && execFileSync("tmux", ["show", "-sv", "extended-keys"], { encoding: "utf8" }).trim();
  return [
    (env.TERM === "dumb" ? problem : ok)(
      `${env.TERM}, ${stdout.columns}x${stdout.rows}, ${2 ** stdout.getColorDepth()} colours`,
    ),
    ...(/utf-?8/i.test(locale) || process.platform === "win32"
      ? []
      : [warning(`The locale "${locale}" is not UTF-8, so symbols may be drawn wrongly`)]),
    ...(tmuxKeys === "off"
      ? [warning("tmux does not pass Shift+Enter on. Add to ~/.tmux.conf: set -s extended-keys on")]
      : []),
  ];
};

const CHECKS = {
  Folders: folders,
  Configuration: configuration,
  Credentials: credentials,
  Programs: programs,
  Terminal: terminal,
};

/** Each check's findings, under its heading. One that throws has found a problem. */
export async function* diagnose(context: CommandContext): AsyncGenerator<[string, Finding[]]> {
  let loading: Promise<Workspace> | undefined;
  const workspace = (): Promise<Workspace> => {
    loading ??= loadWorkspace(context.cwd, context.agentDir, { resources: { offline: true } });
    return loading;
  };
  for (const [heading, check] of Object.entries(CHECKS)) {
    yield [heading, await check(context, workspace).catch((error) => [problem(messageOf(error))])];
  }
}
