import { type ParseArgsConfig, parseArgs } from "node:util";
import type { Server } from "../../actors/mcp/index.ts";
import {
  addServer,
  byUrgency,
  Fleet,
  mcpFilesOf,
  NO_SERVERS,
  removeServer,
  reportOf,
  statusOf,
} from "../../actors/mcp/index.ts";
import { resolveTrust } from "../../actors/workspace/index.ts";
import { messageOf, UsageError, UserError } from "../../events/common/errors.ts";
import { ModelRegistry } from "../../providers/registry.ts";
import { terminalLogin } from "../auth/terminal-login.ts";
import { ENTRY_OPTIONS, entryOf } from "../mcp/entry.ts";
import { say } from "../say.ts";
import type { CommandContext } from "../subcommand.ts";
import { userEnv } from "../user-env.ts";

export const summary = "Add, list and sign in to MCP servers";

export const help = `Usage: reprise mcp add <server> [options] -- <command> [args...]
       reprise mcp add <server> [options] --url <url>
       reprise mcp remove <server>
       reprise mcp list [--json]
       reprise mcp login <server> [--timeout <seconds>] [--no-browser]
       reprise mcp logout <server>

  -l, --local                   the project's mcp.json, not the user's
  --approve                     trust the project for this command (list, login, logout)

Options of add:
  --exposure <kind>             codemode (the default), deferred, direct or hidden
  --description <text>          what the server offers, for the model
  --env NAME=VALUE, --cwd <dir> for a command
  --header NAME=VALUE           for a URL, as are the rest
  --bearer-token-env-var <NAME>
  --oauth-client-id, --oauth-client-secret, --oauth-client-name, --oauth-callback-port,
  --oauth-client-metadata-url, --oauth-client-registration auto|dcr|cimd

list connects to every enabled server, and exits with 1 if one fails or an entry is wrong.`;

const flag = { type: "boolean" } as const;
const local = { type: "boolean", short: "l" } as const;

type Action = (args: string[], context: CommandContext) => Promise<number>;
type Parsed<Options extends ParseArgsConfig["options"]> = ReturnType<
  typeof parseArgs<{ options: Options; allowPositionals: true }>
>;

function parse<const Options extends ParseArgsConfig["options"]>(args: string[], options: Options): Parsed<Options> {
  try {
    return parseArgs({ args, options, allowPositionals: true });
  } catch (error) {
    throw new UsageError(
      `${messageOf(error).split(". ")[0]}. A command's own options go after --. See: reprise mcp --help`,
    );
  }
}

function nameIn([name, ...rest]: string[]): string {
  if (!name || rest.length > 0) throw new UsageError("Name one server. See: reprise mcp --help");
  return name;
}

function done(text: string): number {
  say(text);
  return 0;
}

function fileOf(context: CommandContext, isLocal: boolean = false): string {
  const file = mcpFilesOf(context)[isLocal ? "project" : "user"];
  if (!file) throw new UserError("This folder has no project configuration: its .reprise is the agent directory.");
  return file;
}

/** Starts the servers that `isWanted` names, and stops them when `use` is done. */
async function withFleet(
  { cwd, agentDir }: CommandContext,
  approve: boolean | undefined,
  isWanted: (name: string) => boolean,
  use: (fleet: Fleet) => Promise<number>,
): Promise<number> {
  const { trusted, skipped } = await resolveTrust({ agentDir, cwd, approve });
  const unread = skipped.find((path) => path.endsWith("mcp.json"));
  if (unread) process.stderr.write(`${unread} was skipped, as this project is not trusted. Use --approve or /trust.\n`);
  const env = userEnv(agentDir);
  const models = await ModelRegistry.open({ agentDir, env });
  const fleet = new Fleet({ cwd, agentDir, env, models }, () => ({ cwd, agentDir, trusted }), isWanted);
  try {
    fleet.load();
    return await use(fleet);
  } finally {
    await Promise.all([fleet.close(), models.close()]);
  }
}

function serverOf(fleet: Fleet, name: string, isLocal: boolean = false): Server {
  const server = fleet.named(name);
  if (isLocal && server.entry.origin !== "project")
    throw new UserError(`The project's mcp.json does not define ${name}.`);
  return server;
}

const add: Action = async (args, context) => {
  const { values, positionals } = parse(args, { ...ENTRY_OPTIONS, local });
  const name = nameIn(positionals.slice(0, 1));
  const file = fileOf(context, values.local);
  const existed = await addServer(file, name, entryOf(values, positionals.slice(1)));
  return done(`${existed ? "Replaced" : "Added"} ${name} in ${file}. Check it with: reprise mcp list`);
};

const remove: Action = async (args, context) => {
  const { values, positionals } = parse(args, { local });
  const [name, file] = [nameIn(positionals), fileOf(context, values.local)];
  if (await removeServer(file, name)) return done(`Removed ${name} from ${file}.`);
  throw new UserError(`${file} has no server "${name}".${values.local ? "" : " For a project's server, add --local."}`);
};

const list: Action = (args, context) => {
  const { values, positionals } = parse(args, { json: flag, approve: flag });
  if (positionals.length > 0) throw new UsageError("reprise mcp list takes no names.");
  return withFleet(context, values.approve, Boolean, async ({ servers, enabled, problems }) => {
    await Promise.all(servers.map((server) => server.settled(true)));
    const statuses = byUrgency(servers).map(statusOf);
    const reports = statuses.map((status) => reportOf(status, { withTools: true }));
    if (values.json) done(JSON.stringify({ servers: statuses, errors: problems }, null, 2));
    else done([...problems, ...reports].join("\n") || NO_SERVERS);
    return problems.length > 0 || enabled.some(({ state }) => state !== "connected") ? 1 : 0;
  });
};

const login: Action = (args, context) => {
  const { values, positionals } = parse(args, {
    local,
    approve: flag,
    timeout: { type: "string" },
    "no-browser": flag,
  });
  const name = nameIn(positionals);
  const timeoutSeconds = Number(values.timeout ?? 300);
  if (!(timeoutSeconds > 0 && timeoutSeconds <= 86_400))
    throw new UsageError("--timeout takes a number of seconds, up to 86400.");
  return withFleet(
    context,
    values.approve,
    (other) => other === name,
    async (fleet) => {
      const server = serverOf(fleet, name, values.local);
      const terminal = terminalLogin({ opensBrowser: !values["no-browser"] });
      // With no terminal, as under an agent's bash, the end of the input leaves the browser to finish.
      const ask: typeof terminal.ask = async (question) =>
        (await terminal.ask(question)) ?? (process.stdin.isTTY ? undefined : new Promise(() => {}));
      await fleet.signIn(server, { ui: { ...terminal, ask }, timeoutSeconds }).finally(terminal.close);
      if (server.cause) throw new UserError(`Signed in to ${name}, but: ${server.absence}`);
      return done(`Signed in to ${name}.`);
    },
  );
};

const logout: Action = (args, context) => {
  const { values, positionals } = parse(args, { local, approve: flag });
  const name = nameIn(positionals);
  return withFleet(
    context,
    values.approve,
    () => false,
    async (fleet) =>
      done(
        (await fleet.signOut(serverOf(fleet, name, values.local)))
          ? `Signed out of ${name}.`
          : `You were not signed in to ${name}.`,
      ),
  );
};

export async function run([word = "", ...args]: string[], context: CommandContext): Promise<number> {
  const action = new Map(Object.entries({ add, remove, list, login, logout })).get(word);
  if (!action) throw new UsageError("reprise mcp takes add, remove, list, login or logout. See: reprise mcp --help");
  return action(args, context);
}
