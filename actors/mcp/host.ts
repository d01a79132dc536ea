import { isAbsolute } from "node:path";
import { type Env, interpolate, isCommand, resolveValue } from "../../providers/credentials/config-value.ts";
import type { ModelRegistry } from "../../providers/registry.ts";
import type { UserInterface } from "../sdk/index.ts";
import type { ServerEntry } from "./config.ts";

const ACCESS_TOKEN_NAME = /(^|[_-])(pat|jwt|bearer)$/i;

/** What servers need of the program around them. */
export interface McpHost {
  cwd: string;
  agentDir: string;
  env: Env;
  models: Pick<ModelRegistry, "secrets" | "addSecrets" | "keyOf">;
  /** Who answers a server's questions. */
  ui?: UserInterface;
}

/** From now on these are masked in whatever tools return. */
export function keepSecret({ models }: McpHost, ...secrets: (string | undefined)[]): void {
  models.addSecrets(secrets.map((secret) => ["secret", secret]));
}

/** The credentials of an entry that are known without running a command: a value or a variable whose name says so. */
export function keepSecretsOf(host: McpHost, { config: { env, headers, oauth, url, args = [] } }: ServerEntry): void {
  const named = Object.entries({ ...env, ...headers, clientSecret: oauth?.clientSecret ?? "" });
  for (const [name, value] of named.filter(([, given]) => !isCommand(given))) {
    const variables = [...value.matchAll(/\$\{?(\w+)/g)].map(([, variable = ""]) => variable);
    const { text } = interpolate(value, host.env);
    host.models.addSecrets([
      [name, text],
      ...variables.map((variable): [string, unknown] => [variable, host.env[variable]]),
    ]);
    if ([name, ...variables].some((word) => ACCESS_TOKEN_NAME.test(word))) keepSecret(host, text);
  }
  host.models.addSecrets(
    args.flatMap((arg, at) => {
      const [, flag, value = args[at + 1]] = /^--([\w-]*(?:key|token|secret|password))(?:=(.*))?$/i.exec(arg) ?? [];
      return flag ? [[flag, value] as [string, unknown]] : [];
    }),
  );
  for (const address of [url ?? "", ...args, ...Object.values(env ?? {})].filter((text) => URL.canParse(text))) {
    const { password, searchParams } = new URL(address);
    keepSecret(host, password);
    host.models.addSecrets(searchParams);
  }
}

async function resolved(host: McpHost, { origin }: ServerEntry, place: string, value: string): Promise<string> {
  if (origin === "given") return value;
  // A variable for a program may hold what a header may not, such as a key of several lines.
  if (place.startsWith("env.") && !isCommand(value)) {
    const { text, unset } = interpolate(value, host.env);
    if (!unset) return text;
  }
  const text = await resolveValue(value, host.env, `"${place}"`);
  // Whatever its name, a value is mostly fetched by a command to keep it out of the file.
  if (isCommand(value) && !isAbsolute(text)) keepSecret(host, text);
  return text;
}

/** Fills in variables and runs commands. `group` is the field that holds the values. */
export async function resolveValues(
  host: McpHost,
  entry: ServerEntry,
  group: string,
  values: Record<string, string> = {},
): Promise<Record<string, string>> {
  const pairs: [string, string][] = [];
  for (const [name, value] of Object.entries(values))
    pairs.push([name, await resolved(host, entry, `${group}.${name}`, value)]);
  host.models.addSecrets(pairs);
  return Object.fromEntries(pairs);
}
