import { parseArgs } from "node:util";
import { UsageError } from "../../events/common/errors.ts";
import { THINKING_LEVELS } from "../../events/thinking.ts";
import { FLAGS } from "../flags.ts";
import { subcommands } from "../subcommand.ts";

export const summary = "Print completions for bash, zsh or fish";

export const help = `Usage: reprise completions <bash|zsh|fish>

  bash   eval "$(reprise completions bash)"     in ~/.bashrc
  zsh    eval "$(reprise completions zsh)"      in ~/.zshrc, after compinit
  fish   reprise completions fish | source      in ~/.config/fish/config.fish
`;

const CHOICES: Record<string, readonly string[]> = { mode: ["text", "json", "rpc", "acp"], thinking: THINKING_LEVELS };

interface Described {
  name: string;
  about: string;
  /** Without dashes, as its help text names them. */
  flags: string[];
}

function bash(commands: Described[]): string {
  const dashed = (flags: Iterable<string>): string => Array.from(flags, (flag) => `--${flag}`).join(" ");
  return `_reprise() {
  local word="\${COMP_WORDS[COMP_CWORD]}" choices=""
  case "\${COMP_WORDS[COMP_CWORD-1]}" in
${Object.entries(CHOICES)
  .map(([flag, values]) => `    --${flag}) choices="${values.join(" ")}" ;;`)
  .join("\n")}
  esac
  if [[ "$word" == -* ]]; then
    case "\${COMP_WORDS[1]}" in
${commands.map(({ name, flags }) => `      ${name}) choices="${dashed(flags)}" ;;`).join("\n")}
      *) choices="${dashed(FLAGS.keys())}" ;;
    esac
  elif [[ $COMP_CWORD == 1 ]]; then
    choices="${commands.map(({ name }) => name).join(" ")}"
  fi
  COMPREPLY=($(compgen -W "$choices" -- "$word"))
}
complete -o default -F _reprise reprise
`;
}

function fish(commands: Described[]): string {
  const quoted = (text: string): string => `'${text.replace(/['\\]/g, "\\$&")}'`;
  const outside = quoted(`not __fish_seen_subcommand_from ${commands.map(({ name }) => name).join(" ")}`);
  const lines = [
    ...commands.flatMap(({ name, about, flags }) => [
      `-n __fish_is_first_arg -a ${name} -d ${quoted(about)}`,
      `-n '__fish_seen_subcommand_from ${name}' ${flags.map((flag) => `-l ${flag}`).join(" ")}`,
    ]),
    ...[...FLAGS].map(([name, { value, about }]) => {
      const takes = CHOICES[name] ? ` -x -a ${quoted(CHOICES[name].join(" "))}` : value?.startsWith("<") ? " -r" : "";
      return `-n ${outside} -l ${name}${takes} -d ${quoted(about)}`;
    }),
  ];
  return lines.map((line) => `complete -c reprise ${line}\n`).join("");
}

const SHELLS = new Map([
  ["bash", bash],
  ["zsh", (commands: Described[]): string => `autoload -U +X bashcompinit && bashcompinit\n${bash(commands)}`],
  ["fish", fish],
]);

export async function run(args: string[]): Promise<number> {
  const [shell = "", ...rest] = parseArgs({ args, allowPositionals: true }).positionals;
  const script = SHELLS.get(shell);
  if (!script || rest.length) throw new UsageError("reprise completions takes one of bash, zsh and fish.");
  const commands = [...subcommands].map(async ([name, load]): Promise<Described> => {
    const command = await load();
    const flags = Array.from(command.help.matchAll(/(?<=[\s[])--([a-z][a-z-]*)/g), ([, flag]) => flag as string);
    return { name, about: command.summary, flags: [...new Set([...flags, "help"])] };
  });
  process.stdout.write(script(await Promise.all(commands)));
  return 0;
}
