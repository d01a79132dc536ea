import { join } from "node:path";
import { parseArgs } from "node:util";
import { UsageError } from "../../events/common/errors.ts";
import { CREDENTIALS_HELP } from "../../providers/registry.ts";
import { type CredentialFlags, check, printCredential } from "../auth/credentials.ts";
import { terminalLogin } from "../auth/terminal-login.ts";
import { say } from "../say.ts";
import type { CommandContext } from "../subcommand.ts";
import { table } from "../table.ts";
import { userEnv, userModels } from "../user-env.ts";

export const summary = "Log in to a provider, log out, or check credentials";

export const help = `Usage: reprise auth <command>

  list [--all]            the providers that have credentials, or all of them
  login [provider]        sign in, or save an API key (typed unseen, or piped in)
    --api-key             save a key even if the provider has a sign-in
    --no-browser          only print the address of the sign-in page
  login <address>         add a gateway, such as https://llm.example.com/v1
  logout <provider>       remove what login saved

These take --provider <id> or --model <pattern>:

  check                   print ready, not_ready or invalid, and exit with 0, 1 or 2
    --json                print the result as JSON
    --credentials         print the credential
    --no-refresh          do not renew an expired sign-in
  print-api-key           print the key
  print-bearer-token      print the token of a sign-in
    --min-expiry <time>   renew it unless it lasts so long, such as 30m`;

type Flags = CredentialFlags & { all?: boolean; "api-key"?: boolean; "no-browser"?: boolean };

interface Action {
  flags: (keyof Flags)[];
  run(agentDir: string, flags: Flags): Promise<number>;
}

const TAKES_A_VALUE = ["provider", "model", "min-expiry"];

const ACTIONS: Record<string, Action> = {
  list: { flags: ["all"], run: list },
  login: { flags: ["provider", "api-key", "no-browser"], run: login },
  logout: { flags: ["provider"], run: logout },
  check: { flags: ["provider", "model", "json", "credentials", "no-refresh"], run: check },
  "print-api-key": {
    flags: ["provider", "model"],
    run: (agentDir, flags) => printCredential(agentDir, flags, "api_key"),
  },
  "print-bearer-token": {
    flags: ["provider", "model", "min-expiry"],
    run: (agentDir, flags) => printCredential(agentDir, flags, "oauth"),
  },
};

export async function run(args: string[], { agentDir }: CommandContext): Promise<number> {
  const [name = "list", ...rest] = args[0] === "--all" ? ["list", ...args] : args;
  const action = Object.hasOwn(ACTIONS, name) ? ACTIONS[name] : undefined;
  if (!action)
    throw new UsageError(`reprise auth has no command "${name}". It has: ${Object.keys(ACTIONS).join(", ")}.`);
  return action.run(agentDir, parse(rest, action));
}

function parse(args: string[], { flags }: Action): Flags {
  const options = Object.fromEntries(
    flags.map((flag) => [flag, { type: TAKES_A_VALUE.includes(flag) ? "string" : "boolean" } as const]),
  );
  const { values, positionals } = parseArgs({ args, options, allowPositionals: flags.includes("provider") });
  // The extra one is not quoted, as it is likely to be a key.
  if (positionals.length > (values.provider ? 0 : 1))
    throw new UsageError("Too many arguments; a key is asked for, or read from a pipe. See: reprise auth --help");
  return { provider: positionals[0], ...values };
}

function print(text: string): number {
  say(text.trimEnd());
  return 0;
}

async function list(agentDir: string, { all }: Flags): Promise<number> {
  const providers = (await userModels(agentDir))
    .providers()
    .filter(({ source, isStored }) => all || source || isStored);
  if (providers.length === 0) return print(CREDENTIALS_HELP);
  const rows = providers.map(({ id, name, source, keyVariable, isStored }) => [
    id,
    name,
    source ?? (isStored ? "saved, but not usable" : "-"),
    ...(all ? [keyVariable ?? "-"] : []),
  ]);
  return print(table([["provider", "name", "credentials", ...(all ? ["variable"] : [])], ...rows]));
}

async function login(agentDir: string, flags: Flags): Promise<number> {
  if (flags["api-key"] && flags["no-browser"])
    throw new UsageError("--no-browser is for a sign-in, not for --api-key.");
  const isPiped = !process.stdin.isTTY;
  if (isPiped && !flags.provider) throw new UsageError("Name the provider: reprise auth login <provider>");
  const registry = await userModels(agentDir);
  const ui = terminalLogin({ opensBrowser: !flags["no-browser"] });
  try {
    const choices = registry
      .providers()
      .map(({ id, name, signIn }) => ({ id, label: signIn ? `${name} (${signIn}, or a key)` : name }));
    const gateway = { id: "://", label: "A gateway or another server, by its address" };
    const id = flags.provider ?? (await ui.choose("Log in to which provider?", [...choices, gateway]));
    if (!id) return 130;
    if (id.includes("://")) {
      const { addGateway } = await import("../../providers/credentials/gateway.ts");
      const added = await addGateway(registry, ui, {
        agentDir,
        env: userEnv(agentDir),
        address: id === gateway.id ? undefined : id,
      });
      return print(
        `Added ${added} to ${join(agentDir, "models.json")}. See its models: reprise --list-models ${added}`,
      );
    }
    const method = flags["no-browser"] ? "oauth" : flags["api-key"] || isPiped ? "api_key" : undefined;
    await registry.login(id, ui, method);
    return print(`Logged in to ${registry.provider(id).name}. The credential is in ${join(agentDir, "auth.json")}.`);
  } finally {
    ui.close();
  }
}

async function logout(agentDir: string, { provider }: Flags): Promise<number> {
  if (!provider) throw new UsageError("Name the provider: reprise auth logout <provider>");
  const registry = await userModels(agentDir);
  const outcome = (await registry.logout(provider))
    ? `Logged out of ${provider}.`
    : `No login is saved for ${provider}.`;
  const other = registry.providers().find(({ id }) => id === provider)?.source;
  return print(other ? `${outcome} It can still be used (${other}).` : outcome);
}
