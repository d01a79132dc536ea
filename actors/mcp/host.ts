import { type Env, interpolate, isCommand, resolveValue } from "../../providers/credentials/config-value.ts";
import type { ModelRegistry } from "../../providers/registry.ts";
import type { UserInterface } from "../sdk/index.ts";
import type { ServerEntry } from "./config.ts";
import { holdEntry } from "./credentials.ts";

/** What servers need of the program around them. */
export interface McpHost {
  cwd: string;
  agentDir: string;
  env: Env;
  models: Pick<ModelRegistry, "secrets" | "vault" | "keyOf">;
  /** Who answers a server's questions. */
  ui?: UserInterface;
}

/** From now on these are masked in whatever tools return. */
export function keepSecret({ models }: McpHost, ...secrets: (string | undefined)[]): void {
  for (const secret of secrets) models.vault.add(secret);
}

export function keepSecretsOf({ models, env }: McpHost, entry: ServerEntry): void {
  holdEntry(models.vault, env, entry);
}

async function resolved(host: McpHost, { origin }: ServerEntry, place: string, value: string): Promise<string> {
  if (origin === "given") return value;
  // A variable for a program may hold what a header may not, such as a key of several lines.
  if (place.startsWith("env.") && !isCommand(value)) {
    const { text, unset } = interpolate(value, host.env);
    if (!unset) return text;
  }
  const text = await resolveValue(value, host.env, `"${place}"`);
  if (isCommand(value)) host.models.vault.addPrinted(place, text);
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
  host.models.vault.addNamed(pairs);
  return Object.fromEntries(pairs);
}
