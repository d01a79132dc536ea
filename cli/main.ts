import { fstatSync } from "node:fs";
import { agentDirOf } from "../actors/workspace/index.ts";
import { codeOf, messageOf, UsageError, UserError } from "../events/common/errors.ts";
import manifest from "../package.json" with { type: "json" };
import { absolutePath } from "../tools/files/paths.ts";
import { agentOptionsOf } from "./agent-options.ts";
import { Arguments } from "./arguments.ts";
import { loadMode } from "./mode.ts";
import { warn } from "./output.ts";
import { type Subcommand, subcommands } from "./subcommand.ts";

/** Takes out the two flags that hold for every subcommand, wherever they stand before a `--`. */
function splitFolders(argv: readonly string[]): { folders: Arguments; rest: string[] } {
  const [folders, rest]: [string[], string[]] = [[], []];
  for (let at = 0; at < argv.length; at++) {
    const word = argv[at] as string;
    if (rest.includes("--") || !/^--(agent|session)-dir(=|$)/.test(word)) rest.push(word);
    else folders.push(...argv.slice(at, word.includes("=") ? at + 1 : ++at + 1));
  }
  return { folders: new Arguments(folders), rest };
}

async function runSubcommand(name: string, command: Subcommand, args: string[], folders: Arguments): Promise<number> {
  const own = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  if (own.includes("--help") || own.includes("-h")) {
    process.stdout.write(`${command.help.trimEnd()}\n`);
    return 0;
  }
  const cwd = process.cwd();
  const sessionDir = folders.get("session-dir") ?? process.env.REPRISE_SESSION_DIR;
  const context = {
    cwd,
    agentDir: agentDirOf(folders.get("agent-dir")),
    ...(sessionDir && { sessionDir: absolutePath(cwd, sessionDir) }),
  };
  try {
    return await command.run(args, context);
  } catch (error) {
    if (!String(codeOf(error)).startsWith("ERR_PARSE_ARGS")) throw error;
    throw new UsageError(`${messageOf(error).split(/\.\s/)[0]}. See: reprise ${name} --help`);
  }
}

function modeOf(args: Arguments): string {
  const mode = args.get("mode") ?? "text";
  if (!["text", "json", "rpc", "acp"].includes(mode))
    throw new UsageError(`--mode takes text, json, rpc or acp, not "${mode}".`);
  const forScripts = (["json", "schema"] as const).find((flag) => args.has(flag));
  if (forScripts && mode !== "text") throw new UsageError(`--${forScripts} and --mode ${mode} do not go together.`);
  if (mode === "rpc" || mode === "acp") {
    if (args.files.length) throw new UsageError(`--mode ${mode} takes its prompts on standard input, and no @file.`);
    return mode;
  }
  const isTerminal =
    mode === "text" &&
    !args.has("print") &&
    !forScripts &&
    fstatSync(0).isCharacterDevice() &&
    process.stdin.isTTY &&
    process.stdout.isTTY;
  if (!isTerminal && args.has("resume"))
    throw new UsageError("--resume needs the terminal UI. Use --continue or --session.");
  return isTerminal ? "terminal" : "print";
}

async function run(argv: string[]): Promise<number> {
  const { folders, rest } = splitFolders(argv);
  const [name = "", ...commandArgs] = rest[0] === "--export" ? ["export", ...rest.slice(1)] : rest;
  const command = await subcommands.get(name)?.();
  if (command) return runSubcommand(name, command, commandArgs, folders);

  const args = new Arguments(argv);
  if (args.has("export")) throw new UsageError("--export comes first: reprise --export <log> [file]");
  if (args.has("version")) {
    process.stdout.write(`${manifest.version}\n`);
    return 0;
  }
  const options = agentOptionsOf(args);
  // A reprise that one of this one's tools starts shares its settings and keys.
  if (options.agentDir) process.env.REPRISE_AGENT_DIR = agentDirOf(options.agentDir);
  if (args.has("offline")) process.env.REPRISE_OFFLINE = "1";
  if (args.has("help")) return (await import("./enquiries.ts")).showHelp(options);
  if (args.has("list-models"))
    return (await import("./enquiries.ts")).showModels(options, args.get("list-models") ?? "");
  const mode = await loadMode(modeOf(args));
  if (!mode) throw new UsageError("This build has no such mode.");
  return mode.run(
    args.has("worktree") ? await (await import("./enter-worktree.ts")).inWorktree(options, args) : options,
    args,
  );
}

function exitCodeOf(error: unknown): number {
  warn(process.env.REPRISE_DEBUG && error instanceof Error ? (error.stack ?? error.message) : messageOf(error));
  return error instanceof UserError ? error.exitCode : 1;
}

export async function main(argv: string[]): Promise<void> {
  // Whoever reads only the start of the output, as `head` does, has made no error.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  const exitCode = await run(argv).catch(exitCodeOf);
  // An extension's timer or socket must not keep the process alive, but unread output must.
  for (const stream of [process.stdout, process.stderr]) {
    if (stream.writableLength) await new Promise((resolve) => stream.write("", resolve));
  }
  process.exit(exitCode);
}
