import { join } from "node:path";
import { parse } from "jsonc-parser";
import { decodeText } from "../../events/common/config-text.ts";
import { type Env, interpolate, isCommand } from "../../providers/credentials/config-value.ts";
import type { Secrets } from "../../providers/credentials/secrets.ts";
import { readIfPresent } from "../../tools/files/local.ts";
import { McpConfig, mcpFilesOf, type ServerEntry, type Sources } from "./config.ts";

/** `--token=x`, `TOKEN=x` as Docker takes it, or `Authorization: x` as a bridge to a remote server does. */
const NAMED_ARGUMENT = /^-*([\w-]+)(?:=|:(?!\/\/) ?)(.+)$/s;

function holdText(vault: Secrets, env: Env, name: string, text: string): void {
  if (isCommand(text)) return;
  const variables = [...text.matchAll(/\$\{?(?:env:)?(\w+)/g)].map(([, variable = ""]) => variable);
  const { text: filled, unset } = interpolate(text, env);
  vault.addNamed(variables.map((variable) => [variable, env[variable]]));
  if (!unset) vault.addNamed([[name, filled]]);
}

/** Has every credential in a piece of configuration masked, as far as it is known without running a command. */
function holdCredentials(vault: Secrets, env: Env, value: unknown, name: string = ""): void {
  if (typeof value === "string") holdText(vault, env, name, value);
  else if (Array.isArray(value))
    for (const [at, item] of value.entries()) {
      const [, ownName, text] = NAMED_ARGUMENT.exec(String(item)) ?? [];
      const flag = /^--[\w-]+$/.exec(String(value[at - 1]))?.[0];
      if (ownName) holdCredentials(vault, env, text, ownName);
      if (!/^--/.test(String(item))) holdCredentials(vault, env, item, flag);
    }
  else if (typeof value === "object" && value !== null && name !== "toolExposure")
    for (const [field, item] of Object.entries(value)) holdCredentials(vault, env, item, field);
}

export function holdEntry(vault: Secrets, env: Env, { config, variables = [] }: ServerEntry): void {
  vault.addNamed(variables);
  holdCredentials(vault, env, config);
}

/** The files are read leniently: a server that is off, or whose entry has a mistake, still has a real token. */
export function holdMcpCredentials(vault: Secrets, env: Env, sources: Sources): void {
  const { user, project } = mcpFilesOf(sources);
  for (const path of [user, sources.trusted && project, join(sources.agentDir, "mcp-auth.json")]) {
    try {
      const bytes = path && readIfPresent(path);
      if (bytes) holdCredentials(vault, env, parse(decodeText(bytes)));
    } catch {
      // Whoever starts the servers reports a file that cannot be read.
    }
  }
  for (const entry of new McpConfig({ ...sources, env }).entries) holdEntry(vault, env, entry);
}

/** Has the vault run the `!command`s of the servers that are about to start. */
export function holdMcpCommands(vault: Secrets, env: Env, sources: Sources): void {
  for (const { config, origin } of new McpConfig({ ...sources, env }).entries) {
    if (origin === "given" || config.enabled === false) continue;
    for (const [name, value] of Object.entries({ ...config.env, ...config.headers }))
      if (isCommand(value)) vault.addWritten({ name, value, env });
  }
}
