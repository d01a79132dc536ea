// Runs the model's commands in a bubblewrap sandbox (Linux). They can change the working directory and nothing else,
// see none of the usual secrets, and have no network but their own. Where bubblewrap does not work, no command runs.
// A command that hits the walls runs again outside if you agree.
//
//   --sandbox-network         allows the network
//   --sandbox-write <paths>   more folders to write to, with commas: --sandbox-write ~/.npm,.git
import { type ChildProcess, execFile, spawn } from "node:child_process";
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { promisify } from "node:util";
import {
  type BashOperations,
  createLocalBashOperations,
  type ExtensionAPI,
  type ExtensionContext,
} from "@earendil-works/pi-coding-agent";
import { createBuiltinTools, judgeCall, type Subjects, type Tool, textOf } from "reprise-agent";

/** Inside the working directory, these hold hooks and settings that would later run outside the sandbox. */
const READ_ONLY = [".git", ".reprise", ".pi"];
// biome-ignore format: one list
const HOME_SECRETS = [
  ".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".netrc", ".npmrc", ".pypirc", ".git-credentials",
  ".config/gh", ".config/gcloud", ".pi/agent/auth.json",
];
const AGENT_SECRETS = ["auth.json", "models.json", "mcp.json", "mcp-auth.json", "sessions", "undo"];
const SECRET_VARIABLE = /KEY|TOKEN|SECRET|PASSW|CREDENTIAL/i;
const NOTICE =
  " It runs in a sandbox: only the working directory is writable, /tmp is emptied after each command, and there " +
  "may be no network. If a command fails for that, the user is asked whether to run it outside.";
const HIT_A_WALL =
  /Read-only file system|EROFS|Network is unreachable|ENETUNREACH|Could not resolve host|failure in name resolution|EAI_AGAIN|ENOTFOUND/i;
const [STAY, LEAVE] = ["No, keep it inside", "Yes, this once"];

interface Walls {
  writable: string[];
  readOnly: string[];
  hidden: string[];
  hasNetwork: boolean;
}

const isWithin = (folder: string, path: string): boolean => join(path, "/").startsWith(join(folder, "/"));
const existing = (paths: string[]): string[] => paths.filter(existsSync).map((path) => realpathSync(path));
const absolute = (cwd: string, path: string): string =>
  resolve(cwd, path.replace(/^@|^file:\/\//, "").replace(/^~(?=$|\/)/, homedir()));
const quote = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;

/** The repository of a worktree, which may lie under /tmp. Any folder can hold a `.git`, so it must point back. */
function repositoryOf(cwd: string): string[] {
  const read = (path: string): string =>
    existsSync(path) && statSync(path).isFile() ? readFileSync(path, "utf8").trim() : "";
  const own = /^gitdir: (\/.+\/\.git\/worktrees\/[^/]+)$/.exec(read(join(cwd, ".git")))?.[1];
  return own && read(join(own, "gitdir")) === join(cwd, ".git") ? [resolve(own, "../..")] : [];
}

function wallsOf(pi: ExtensionAPI, { cwd, agent: { agentDir } }: ExtensionContext): Walls {
  const named = String(pi.getFlag("sandbox-write") ?? "").split(",");
  const opened = named.filter(Boolean).map((path) => absolute(cwd, path.trim()));
  return {
    writable: [cwd, ...opened],
    readOnly: [...READ_ONLY.map((name) => join(cwd, name)), ...repositoryOf(cwd), agentDir].filter(
      (path) => !opened.includes(path),
    ),
    hidden: [
      ...HOME_SECRETS.map((name) => join(homedir(), name)),
      ...AGENT_SECRETS.map((name) => join(agentDir, name)),
    ],
    hasNetwork: pi.getFlag("sandbox-network") === true,
  };
}

/** Later mounts cover earlier ones. */
function bwrapArguments({ writable, readOnly, hidden, hasNetwork }: Walls): string[] {
  const bind = (kind: string, paths: string[]): string[] => existing(paths).flatMap((path) => [kind, path, path]);
  const hide = (path: string): string[] =>
    statSync(path).isDirectory() ? ["--tmpfs", path] : ["--ro-bind", "/dev/null", path];
  return [
    ...["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"],
    ...["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"],
    // The sockets of Docker, D-Bus and tmux are here, and each is a way out.
    ...["--tmpfs", "/run", "--tmpfs", "/tmp", "--setenv", "TMPDIR", "/tmp"],
    ...(hasNetwork ? ["--share-net", ...bind("--ro-bind", ["/etc/resolv.conf"])] : []),
    ...bind("--bind", writable),
    ...bind("--ro-bind", readOnly),
    ...existing(hidden).flatMap(hide),
    ...Object.keys(process.env).flatMap((name) => (SECRET_VARIABLE.test(name) ? ["--unsetenv", name] : [])),
  ];
}

/** A program that no sandboxed command could have put there. */
function programOutside(walls: Walls, name: string): string | undefined {
  const isWritable = (path: string): boolean => existing(walls.writable).some((folder) => isWithin(folder, path));
  if (existing([homedir()]).some(isWritable)) throw new Error("your whole home folder would be writable");
  const folders = existing((process.env.PATH ?? "").split(delimiter)).filter((folder) => !isWritable(folder));
  return existing(folders.map((folder) => join(folder, name)))[0];
}

async function tryOut([program = "", ...args]: string[]): Promise<void> {
  await promisify(execFile)(program, [...args, "/bin/sh", "-c", ":"]).catch((error) => {
    throw new Error(error.stderr?.trim() || `${program} failed with ${error.code}`);
  });
}

interface Sandbox {
  /** The words that go before a command. */
  start(walls: Walls): string[];
  /** It holds the network that all commands share, so that one can reach the server that another started as a job. */
  keeper?: ChildProcess;
}

async function openSandbox(first: Walls): Promise<Sandbox> {
  const [bwrap, nsenter] = ["bwrap", "nsenter"].map((name) => programOutside(first, name));
  if (!bwrap) throw new Error("bubblewrap (bwrap) is not installed");
  const alone = (walls: Walls): string[] => [bwrap, ...bwrapArguments(walls)];
  await tryOut(alone(first));
  if (first.hasNetwork || !nsenter) return { start: alone };

  const keeping = ["--unshare-user", "--unshare-net", "--die-with-parent", "--dev-bind", "/", "/"];
  const keeper = spawn(bwrap, [...keeping, "/bin/sh", "-c", "echo $$; read _"], {
    stdio: ["pipe", "pipe", "ignore"],
    detached: true,
  });
  const { value: pid = "" } = await keeper.stdout[Symbol.asyncIterator]().next();
  const entering = [nsenter, "--target", String(pid).trim(), "--user", "--net", "--preserve-credentials"];
  const together = (walls: Walls): string[] => [...entering, ...alone(walls), "--share-net"];
  const works = await tryOut(together(first)).then(
    () => true,
    () => false,
  );
  return { start: works ? together : alone, keeper };
}

/** Other tools run outside the sandbox, so what they declare of a call is held to its walls here. */
async function keepsWithin(
  walls: Walls,
  { reads = [], writes = [], urls = [] }: Subjects,
  cwd: string,
): Promise<boolean> {
  const rules = (kind: string, paths: string[]): string[] =>
    paths.map((path) => `${kind}(${path.replace(/[^\w/.-]/g, "\\$&")})`);
  const allows = async (subjects: Subjects, allow: string[], deny: string[]): Promise<boolean> => {
    const tool = { name: "tool", access: "read", subjects: (): Subjects => subjects } as const;
    return (
      (await judgeCall({ tool, args: {}, cwd, rules: [{ allow, deny }], askBeforeChanges: true })).verdict === "allow"
    );
  };
  const deny = [...rules("edit", walls.readOnly), ...rules("read", [...walls.hidden, "/proc"])];
  return (
    (walls.hasNetwork || urls.length === 0) &&
    (await allows({ reads, writes }, rules("edit", existing(walls.writable)), deny)) &&
    // A search from above a secret would show it.
    !existing(reads.map((path) => absolute(cwd, path))).some((top) =>
      [...existing(walls.hidden), "/proc"].some((secret) => isWithin(top, secret)),
    )
  );
}

/** The built-in tool does the rest: output, jobs, timeouts and aborts. Only how a command starts is replaced. */
function sandboxedBash(pi: ExtensionAPI, ctx: ExtensionContext, opened: Promise<Sandbox>): Tool {
  const { cwd, agent, ui } = ctx;
  const { shellPath, shellCommandPrefix, bashTimeoutSeconds } = agent.settings.current;
  const local = createLocalBashOperations({ shellPath: "/bin/sh" });
  const exec: BashOperations["exec"] = async (command, folder, options) => {
    const words = [...(await opened).start(wallsOf(pi, ctx)), shellPath ?? "bash", "-c", "--", command];
    return local.exec(`exec ${words.map(quote).join(" ")}`, folder, options);
  };
  const [inside, outside] = [{ bash: { exec } }, {}].map((operations) =>
    createBuiltinTools({ cwd, shellPath, shellCommandPrefix, bashTimeoutSeconds, operations, jobs: agent.jobs }).find(
      ({ name }) => name === "bash",
    ),
  ) as [Tool, Tool];
  return {
    ...inside,
    description: inside.description + NOTICE,
    async execute(args: { command: string; job?: string }, call): ReturnType<Tool["execute"]> {
      await opened;
      const result = await inside.execute(args, call);
      const [wall] = HIT_A_WALL.exec(textOf(result.content)) ?? [];
      if (!result.isError || !wall || args.job || !ctx.hasUI) return result;
      const question = `Run it again outside the sandbox?\nIt failed with "${wall}":\n\n${args.command}`;
      if ((await ui.select(question, [STAY, LEAVE], { signal: call.signal })) !== LEAVE) return result;
      const again = await outside.execute(args, call);
      return {
        ...again,
        content: [...again.content, { type: "text", text: "[Run again outside the sandbox, as the user agreed.]" }],
      };
    },
  };
}

export default function sandbox(pi: ExtensionAPI): void {
  pi.registerFlag("sandbox-network", { type: "boolean", description: "Let sandboxed commands use the network" });
  pi.registerFlag("sandbox-write", { type: "string", description: "More folders for the sandbox to write to" });

  // Opened once. A failure is kept too, and fails every command.
  let opened: Promise<Sandbox> | undefined;
  let bash: Tool | undefined;

  pi.on("session_start", async (_event, ctx) => {
    const walls = wallsOf(pi, ctx);
    opened = openSandbox(walls).catch((error) => {
      throw new Error(`No command can run, as the sandbox cannot start: ${error.message}.`);
    });
    bash = sandboxedBash(pi, ctx, opened);
    ctx.agent.session.tools.add(bash, "builtin");
    await opened.then(
      () => ctx.ui.setStatus("sandbox", walls.hasNetwork ? "sandbox, with network" : "sandbox"),
      (error) => ctx.ui.notify(error.message, "error"),
    );
  });

  pi.on("session_shutdown", async () => void (await opened?.catch(() => undefined))?.keeper?.stdin?.end());

  pi.on("tool_call", async ({ toolName, input }, ctx) => {
    const tool = ctx.agent.session.tools.get(toolName);
    if (toolName === "bash")
      return tool === bash
        ? undefined
        : { block: true, reason: "Another extension has replaced the sandboxed bash, so no command can run." };
    const subjects = await tool?.subjects?.(input, ctx.cwd);
    if (!subjects || (await keepsWithin(wallsOf(pi, ctx), subjects, ctx.cwd))) return undefined;
    return { block: true, reason: `The sandbox does not let ${toolName} reach that.` };
  });
}
