import { basename } from "node:path";

export interface ShellWord {
  text: string;
  /** Without its quotes. */
  value: string;
  /** False if it holds a variable, a substitution or braces. */
  isKnown: boolean;
}

/** What a command runs in its turn. */
export interface Wrapped {
  commands: ShellWord[][];
  script?: ShellWord;
  /** The wrapper adds no power of its own, so consent to what it runs is enough. */
  isTransparent: boolean;
}

const UNKNOWN_WORD: ShellWord = { text: "…", value: "…", isKnown: false };

/** Programs that run their remaining arguments, each with its options that take a value. */
const RUNNERS = new Map(
  Object.entries({
    builtin: "",
    busybox: "",
    command: "",
    doas: "-u -C",
    env: "-u -C --unset --chdir",
    exec: "-a",
    ionice: "-c -n --class --classdata",
    nice: "-n --adjustment",
    nohup: "",
    setsid: "",
    stdbuf: "-i -o -e --input --output --error",
    sudo: "-u -g -h -p -C -D -R -T -U -r -t --user --group --host --prompt --chdir",
    time: "-f -o --format --output",
    timeout: "-s -k --signal --kill-after",
    watch: "-n --interval",
    xargs: "-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs",
  }).map(([name, options]) => [name, options.split(" ")]),
);
const TRANSPARENT = /^(builtin|command|env|exec|ionice|nice|nohup|stdbuf|timeout)$/;
const MAX_ACTIONS = 32;
const SHELLS = /^(ba|da|k|z|a)?sh$/;

function afterOptions(args: ShellWord[], takingValues: string[]): ShellWord[] {
  let at = 0;
  for (let option = args[at]?.value; option?.startsWith("-"); option = args[at]?.value) {
    if (option === "--") return args.slice(at + 1);
    const letters = option.startsWith("--") ? [] : [...option.slice(1)].map((letter) => `-${letter}`);
    const valueIsNext =
      letters.length > 0 && letters.findIndex((one) => takingValues.includes(one)) === letters.length - 1;
    at += valueIsNext || takingValues.includes(option) ? 2 : 1;
  }
  return args.slice(at);
}

function asScript(words: ShellWord[]): ShellWord {
  const value = words.map((word) => word.value).join(" ");
  return { text: value, value, isKnown: words.every((word) => word.isKnown) };
}

function findActions(args: ShellWord[]): ShellWord[][] {
  const starts = args.flatMap(({ value }, at) => (/^-(exec|ok)(dir)?$/.test(value) ? [at] : []));
  if (starts.length > MAX_ACTIONS) return [[UNKNOWN_WORD]];
  return starts.map((at) => {
    const end = args.findIndex(({ value }, index) => index > at && (value === ";" || value === "+"));
    return args.slice(at + 1, end < 0 ? undefined : end);
  });
}

function runByShell(args: ShellWord[]): Wrapped | undefined {
  const [operand] = afterOptions(args, ["-o", "-O", "--rcfile", "--init-file"]);
  const has = (letter: string): boolean =>
    args.some(({ value }) => /^-[a-zA-Z]+$/.test(value) && value.includes(letter));
  if (has("c") && operand) return { commands: [], script: operand, isTransparent: args.length === 2 };
  const readsStdin = has("s") || (!operand && !args.some(({ value }) => value === "--version"));
  return readsStdin ? { commands: [], script: UNKNOWN_WORD, isTransparent: false } : undefined;
}

export function unwrap(name: ShellWord, args: ShellWord[]): Wrapped | undefined {
  const program = basename(name.value);
  if (program === "eval") return { commands: [], script: asScript(args), isTransparent: true };
  if (program === "trap") return { commands: [], script: afterOptions(args, [])[0], isTransparent: false };
  if (program === "find") return { commands: findActions(args), isTransparent: false };
  if (SHELLS.test(program)) return runByShell(args);
  const takingValues = RUNNERS.get(program);
  if (!takingValues || (program === "command" && /^-[vV]$/.test(args[0]?.value ?? ""))) return undefined;
  const rest = afterOptions(args, takingValues).slice(program === "timeout" ? 1 : 0);
  const options = args.slice(0, args.length - rest.length);
  if (program === "env" && options.some(({ value }) => /^(-S|--split-string)/.test(value)))
    return { commands: [], script: UNKNOWN_WORD, isTransparent: false };
  if (rest.length === 0) return undefined;
  if (program === "watch") return { commands: [], script: asScript(rest), isTransparent: false };
  return { commands: [program === "xargs" ? [...rest, UNKNOWN_WORD] : rest], isTransparent: TRANSPARENT.test(program) };
}
