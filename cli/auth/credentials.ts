import { messageOf, UsageError, UserError } from "../../events/common/errors.ts";
import { plainText } from "../../events/common/plain-text.ts";
import type { ModelRegistry, ProviderStatus } from "../../providers/registry.ts";
import { userModels } from "../user-env.ts";

export interface CredentialFlags {
  provider?: string;
  model?: string;
  json?: boolean;
  credentials?: boolean;
  "no-refresh"?: boolean;
  "min-expiry"?: string;
}

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const EXIT_CODES = { ready: 0, not_ready: 1, invalid: 2 };

interface Readiness {
  status: keyof typeof EXIT_CODES;
  provider?: string;
  authType?: string;
  reason?: string;
  credentials?: string;
}

/** Whether a request could be made. No model is called, so a key that its vendor has revoked is still `ready`. */
export async function check(agentDir: string, flags: CredentialFlags): Promise<number> {
  requireTarget(flags);
  const readiness = await readinessOf(agentDir, flags).catch(
    (error): Readiness => ({ status: "invalid", provider: flags.provider, reason: messageOf(error) }),
  );
  if (readiness.reason && !flags.json) process.stderr.write(`${plainText(readiness.reason)}\n`);
  process.stdout.write(`${flags.json ? JSON.stringify(readiness) : (readiness.credentials ?? readiness.status)}\n`);
  return EXIT_CODES[readiness.status];
}

async function readinessOf(agentDir: string, flags: CredentialFlags): Promise<Readiness> {
  const registry = await userModels(agentDir);
  const { id: provider, authType } = await statusOf(registry, flags);
  try {
    const key = await registry.keyOf(provider, flags["no-refresh"] ? -Infinity : undefined);
    if (!registry.hasCredentials(provider)) throw new UserError(`No credentials are set for ${provider}.`);
    return { status: "ready", provider, authType, credentials: flags.credentials ? key : undefined };
  } catch (error) {
    return { status: "not_ready", provider, reason: messageOf(error) };
  }
}

export async function printCredential(
  agentDir: string,
  flags: CredentialFlags,
  wanted: "api_key" | "oauth",
): Promise<number> {
  requireTarget(flags);
  const minLifetimeMs = flags["min-expiry"] === undefined ? undefined : durationMs(flags["min-expiry"]);
  const registry = await userModels(agentDir);
  const { id, name, authType, source } = await statusOf(registry, flags);
  if (authType && authType !== wanted)
    throw new UserError(
      `${name} uses ${authType === "oauth" ? "a sign-in: run print-bearer-token" : "an API key: run print-api-key"}.`,
    );
  const key = await registry.keyOf(id, minLifetimeMs);
  if (!key) throw new UserError(`${name} has no key to print (${source ?? "none is set"}).`);
  process.stdout.write(`${key}\n`);
  return 0;
}

function requireTarget({ provider, model }: CredentialFlags): void {
  if (!provider && !model)
    throw new UsageError("Name the provider with --provider <id>, or a model with --model <pattern>.");
}

async function statusOf(registry: ModelRegistry, { provider, model }: CredentialFlags): Promise<ProviderStatus> {
  return registry.provider(
    model ? (await registry.resolve({ pattern: model, provider })).model.provider : (provider as string),
  );
}

function durationMs(text: string): number {
  const [, amount, unit = ""] = /^(\d+)(ms|s|m|h)$/.exec(text) ?? [];
  if (!amount) throw new UsageError(`--min-expiry takes a duration such as 90s, 30m or 1h, not "${text}".`);
  return Number(amount) * (UNIT_MS[unit] as number);
}
