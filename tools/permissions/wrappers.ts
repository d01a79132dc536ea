import { basename } from "node:path";
import type { ShellWord } from "./shell-word.ts";

/** What a command runs in its turn. */
export interface Wrapped {
  commands: ShellWord[][];
  script?: ShellWord;
  /** The wrapper adds no power of its own, so consent to what it runs is enough. */
  isTransparent: boolean;
  /** Its options are not known here, so `commands` are all that it may mean. */
  isGuess?: boolean;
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
/** More programs that run a command, by how many operands come before it. `_` stands for a space. */
const LAUNCHERS = new Map(
  [
    `arch bunx bundle_exec bwrap caffeinate catchsegv chronic chpst conda_run daemonize dbus-run-session eatmydata entr
     fakeroot firejail linux32 linux64 ltrace mise_exec nix-shell nocache npm_exec npx nsenter numactl parallel perf_record
     perf_stat pipenv_run pkexec pnpm_exec poetry_run prlimit proxychains proxychains4 rlwrap run0 runuser sandbox-exec
     script setpriv sshpass strace su systemd-cat systemd-inhibit systemd-run torsocks unbuffer unshare uv_run valgrind
     xcrun xvfb-run yarn_exec`,
    "chroot chrt direnv_exec faketime flock gosu gtimeout lockf runcon setarch sg su-exec taskset",
  ].flatMap((names, operands) => names.split(/\s+/).map((name) => [name.replace("_", " "), operands] as const)),
);
/** Those whose `-c` takes a line for the shell. */
const TAKE_A_LINE = /^(flock|nix-shell|npx|runuser|script|sg|su)$/;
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
  return { text: value, value, isKnown: words.every((word) => word.isKnown && !word.hasGlob) };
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
  if (has("c") && operand)
    return {
      commands: [],
      script: operand,
      isTransparent: args.length === 2 && /^-[celux]+$/.test(args[0]?.value ?? ""),
    };
  const readsStdin = has("s") || (!operand && !args.some(({ value }) => value === "--version"));
  return readsStdin ? { commands: [], script: UNKNOWN_WORD, isTransparent: false } : undefined;
}

/** A word after an option may be its value or an operand, so more than one word may start the command. */
function launchedBy(program: string, args: ShellWord[], operands: number): Wrapped {
  const commands: ShellWord[][] = [];
  let [least, most] = [0, 0];
  for (const [at, { value }] of args.entries()) {
    if (least > operands) break;
    if (value.startsWith("-")) continue;
    if (most++ >= operands) commands.push(args.slice(at));
    if (!/^-[^=]*[^=-]$/.test(args[at - 1]?.value ?? "")) least++;
  }
  const lineAt = TAKE_A_LINE.test(program)
    ? args.findIndex(({ value }) => /^(-[a-z]*c|--command|--run)$/.test(value))
    : -1;
  return { commands, script: lineAt < 0 ? undefined : args[lineAt + 1], isTransparent: false, isGuess: true };
}

/** A variable or a strange option may hide where the command starts, and `env -C` changes what its paths mean. */
function isUnderstood({ isKnown, hasGlob, value }: ShellWord, takingValues: string[]): boolean {
  if (!isKnown || hasGlob || /^(-C|--chdir)/.test(value)) return false;
  const name = value.startsWith("--") ? value.replace(/=.*/s, "") : value.slice(0, 2);
  return takingValues.includes(name) || /^([^-].*|--|-i|-\d+|--foreground|--preserve-status)$/s.test(value);
}

export function runsOthers(program: string): boolean {
  return RUNNERS.has(program) || LAUNCHERS.has(program) || SHELLS.test(program) || /^(eval|trap)$/.test(program);
}

export function unwrap(name: ShellWord, args: ShellWord[]): Wrapped | undefined {
  const program = basename(name.value);
  if (program === "eval") return { commands: [], script: asScript(args), isTransparent: true };
  if (program === "trap") return { commands: [], script: afterOptions(args, [])[0], isTransparent: false };
  if (program === "find") return { commands: findActions(args), isTransparent: false };
  if (SHELLS.test(program)) return runByShell(args);
  for (const words of [0, 1]) {
    const operands = LAUNCHERS.get(words ? `${program} ${args[0]?.value}` : program);
    if (operands !== undefined) return launchedBy(program, args.slice(words), operands);
  }
  const takingValues = RUNNERS.get(program);
  if (!takingValues || (program === "command" && /^-[vV]$/.test(args[0]?.value ?? ""))) return undefined;
  const rest = afterOptions(args, takingValues).slice(program === "timeout" ? 1 : 0);
  const options = args.slice(0, args.length - rest.length);
  if (program === "env" && options.some(({ value }) => /^(-[a-z0]*S|--s)/.test(value)))
    return { commands: [], script: UNKNOWN_WORD, isTransparent: false };
  if (rest.length === 0) return undefined;
  if (program === "watch") return { commands: [], script: asScript(rest), isTransparent: false };
  const isTransparent = TRANSPARENT.test(program) && options.every((word) => isUnderstood(word, takingValues));
  return { commands: [program === "xargs" ? [...rest, UNKNOWN_WORD] : rest], isTransparent };
}
