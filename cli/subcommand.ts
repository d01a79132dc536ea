export interface CommandContext {
  cwd: string;
  agentDir: string;
  /** Only when `--session-dir` was given. */
  sessionDir?: string;
}

/** What a file in `commands/` exports. The file's name is the subcommand's. */
export interface Subcommand {
  /** One line, for `reprise --help`. */
  summary: string;
  /** The text of `reprise <name> --help`. */
  help: string;
  /** Resolves with the exit code. A `UserError` that it throws is printed as its message. */
  run(args: string[], context: CommandContext): Promise<number>;
}

const files = import.meta.glob<Subcommand>("./commands/*.ts");

export const subcommands: ReadonlyMap<string, () => Promise<Subcommand>> = new Map(
  Object.entries(files).map(([path, load]) => [path.slice("./commands/".length, -".ts".length), load]),
);
