// Runs the model's commands in a bubblewrap sandbox (Linux). They can change the working directory and nothing else,
// see none of the usual secrets, and have no network. Where bubblewrap does not work, no command runs.
//
//   --sandbox-network         allows the network
//   --sandbox-write <paths>   more folders to write to, with commas: --sandbox-write ~/.npm,.git
import { execFile } from "node:child_process";
import { existsSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { promisify } from "node:util";
import {
  type BashOperations,
  createBashToolDefinition,
  createLocalBashOperations,
  type ExtensionAPI,
  type ExtensionContext,
} from "@earendil-works/pi-coding-agent";
import { judgeCall } from "reprise-agent";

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
  "may be no network. Tell the user if that is in your way.";

interface Walls {
  writable: string[];
  readOnly: string[];
  hidden: string[];
  hasNetwork: boolean;
}

const isWithin = (folder: string, path: string): boolean => join(path, "/").startsWith(join(folder, "/"));
const existing = (paths: string[]): string[] => paths.filter(existsSync).map((path) => realpathSync(path));
const quote = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;

function wallsOf(pi: ExtensionAPI, { cwd, agent: { agentDir } }: ExtensionContext): Walls {
  const named = String(pi.getFlag("sandbox-write") ?? "").split(",");
  const opened = named.filter(Boolean).map((path) => resolve(cwd, path.trim().replace(/^~(?=$|\/)/, homedir())));
  return {
    writable: [cwd, ...opened],
    readOnly: [...READ_ONLY.map((name) => join(cwd, name)), agentDir].filter((path) => !opened.includes(path)),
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

/** The path of a bubblewrap that works, and that no sandboxed command could have put there. */
async function findBwrap(walls: Walls): Promise<string> {
  const isWritable = (path: string): boolean => existing(walls.writable).some((folder) => isWithin(folder, path));
  if (existing([homedir()]).some(isWritable)) throw new Error("your whole home folder would be writable");
  const folders = existing((process.env.PATH ?? "").split(delimiter)).filter((folder) => !isWritable(folder));
  const [bwrap] = existing(folders.map((folder) => join(folder, "bwrap")));
  if (!bwrap) throw new Error("bubblewrap (bwrap) is not installed");
  await promisify(execFile)(bwrap, [...bwrapArguments(walls), "/bin/sh", "-c", ":"]).catch((error) => {
    throw new Error(error.stderr?.trim() || `${bwrap} failed with ${error.code}`);
  });
  return bwrap;
}

/** The file tools run outside the sandbox, so they are held to its walls here. */
async function keepsWithin(walls: Walls, name: string, args: Record<string, unknown>, cwd: string): Promise<boolean> {
  const rules = (kind: string, paths: string[]): string[] =>
    paths.map((path) => `${kind}(${path.replace(/[^\w/.-]/g, "\\$&")})`);
  const allow = rules("edit", existing(walls.writable));
  const deny = [...rules("edit", walls.readOnly), ...rules("read", [...walls.hidden, "/proc"])];
  // A search from above a secret would show it, so grep may look only where write may write.
  const tool = { name: name === "grep" ? "write" : name };
  return (await judgeCall({ tool, args, cwd, rules: [{ allow, deny }], askBeforeChanges: true })).verdict === "allow";
}

export default function sandbox(pi: ExtensionAPI): void {
  pi.registerFlag("sandbox-network", { type: "boolean", description: "Let sandboxed commands use the network" });
  pi.registerFlag("sandbox-write", { type: "string", description: "More folders for the sandbox to write to" });

  // Found once. A failure is kept too, and fails every command.
  let found: Promise<string> | undefined;
  const bwrapFor = (ctx: ExtensionContext): Promise<string> => {
    found ??= findBwrap(wallsOf(pi, ctx)).catch((error) => {
      throw new Error(`No command can run, as the sandbox cannot start: ${error.message}.`);
    });
    return found;
  };

  // The built-in tool does the rest: output, timeouts and aborts. Only how a command starts is replaced.
  const bash = createBashToolDefinition(process.cwd());
  pi.registerTool({
    ...bash,
    description: bash.description + NOTICE,
    async execute(id, args, signal, onUpdate, ctx): ReturnType<typeof bash.execute> {
      const { shellPath = "bash", shellCommandPrefix: commandPrefix } = pi.getSettings();
      const start = [await bwrapFor(ctx), ...bwrapArguments(wallsOf(pi, ctx)), shellPath, "-c", "--"];
      const local = createLocalBashOperations({ shellPath: "/bin/sh" });
      const operations: BashOperations = {
        exec: (command, cwd, options) => local.exec(`exec ${[...start, command].map(quote).join(" ")}`, cwd, options),
      };
      return createBashToolDefinition(ctx.cwd, { operations, commandPrefix }).execute(id, args, signal, onUpdate, ctx);
    },
  });

  pi.on("tool_call", async ({ toolName, input }, ctx) => {
    if (toolName === "bash" && !ctx.agent.session.tools.get("bash")?.description.endsWith(NOTICE))
      return { block: true, reason: "Another extension has replaced the sandboxed bash, so no command can run." };
    const isFileTool = ["read", "write", "edit", "grep"].includes(toolName);
    if (!isFileTool || (await keepsWithin(wallsOf(pi, ctx), toolName, input, ctx.cwd))) return undefined;
    return { block: true, reason: `The sandbox does not let ${toolName} reach that path.` };
  });

  pi.on("session_start", async (_event, ctx) => {
    try {
      await bwrapFor(ctx);
      ctx.ui.setStatus("sandbox", wallsOf(pi, ctx).hasNetwork ? "sandbox, with network" : "sandbox");
    } catch (error) {
      ctx.ui.notify((error as Error).message, "error");
    }
  });
}
