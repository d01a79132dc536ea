import { existsSync } from "node:fs";
import { basename, isAbsolute, resolve } from "node:path";
import { type Assignment, forEachChild, parse, type Redirect, type SyntaxNode, type Word, type WordPart } from "unbash";
import { absolutePath, realPath } from "../files/paths.ts";
import type { Subject } from "./subject.ts";
import { type ShellWord, unwrap } from "./wrappers.ts";

const MAX_NESTING = 8;
/** Of the syntax tree, in which one `$(…)` takes a few levels. */
const MAX_DEPTH = 100;
const MAX_DIRECTORIES = 32;
const MAX_LENGTH = 1024 * 1024;
const MAX_SUBJECTS = 5000;
const STREAMS = /^\/dev\/(null|stdin|stdout|stderr|tty|fd\/\d+)$/;
const ASSIGNMENT = /^[A-Za-z_]\w*\+?=/;
const BELOW_USUAL_FOLDER = /^\$(HOME|PWD|\{HOME\}|\{PWD\}|\(pwd\))(\/[^$`{]*|)$/;
/** Programs whose operands are files that they change. */
const CHANGERS = /^(tee|rm|mv|touch|truncate|chmod|ln)$/;

function isKnown(part: WordPart): boolean {
  if (part.type === "DoubleQuoted") return part.parts.every(isKnown);
  return ["Literal", "SingleQuoted", "AnsiCQuoted", "Glob"].includes(part.type);
}

function wordOf(node: Word | Assignment): ShellWord {
  if (node.type === "Assignment") return { text: node.text, value: node.text, isKnown: true };
  return { text: node.text, value: node.value, isKnown: node.parts?.every(isKnown) ?? true };
}

/** A command with and without its directory and its leading options: `/bin/git -C x push` also reads `git push`. */
function readingsOf(words: ShellWord[]): string[] {
  const [name = "", ...args] = words.map((word) => word.value);
  const readings = [[name, ...args].join(" ")];
  for (let at = 0; at <= Math.min(args.length, 16); at++) {
    readings.push([basename(name), ...args.slice(at)].join(" "));
    if (!args[at]?.startsWith("-") && !args[at - 1]?.startsWith("-")) break;
  }
  return readings;
}

class ShellReader {
  readonly subjects: Subject[] = [];
  /** Every directory that the script may be in by now, or nothing once it has gone somewhere unknown. */
  #directories: string[] | undefined;
  readonly #cwd: string;

  constructor(cwd: string) {
    this.#cwd = cwd;
    this.#directories = [cwd];
  }

  script(source: string, nesting: number): void {
    let depth = 0;
    const visit = (node: SyntaxNode): void => {
      if (++depth > MAX_DEPTH) throw new RangeError("The script is nested too deeply.");
      if (node.type === "Script" && node.errors?.length) this.#unknown(source);
      forEachChild(node, visit);
      depth--;
      if (node.type === "Redirect") this.#redirect(node);
      if (node.type !== "Command") return;
      const assignments = node.prefix.filter((part) => part.type === "Assignment");
      const words = [...assignments, ...(node.name ? [node.name] : []), ...node.args].map(wordOf);
      if (words.length > 0) this.#command(words, nesting);
    };
    try {
      if (source.length > MAX_LENGTH) throw new RangeError("The script is too long.");
      visit(parse(source));
    } catch {
      this.#unknown(source);
    }
  }

  #unknown(text: string): void {
    this.subjects.push({ kind: "bash", text, readings: [], knownStarts: [""], needsConsent: true });
  }

  #command(all: ShellWord[], nesting: number): void {
    if (this.subjects.length > MAX_SUBJECTS) throw new RangeError("The script has too many parts.");
    const text = all.map((word) => word.text).join(" ");
    const nameAt = all.findIndex((word) => !ASSIGNMENT.test(word.value));
    const words = nameAt < 0 ? [] : all.slice(nameAt);
    const [name, ...args] = words;
    if (!name) return void this.subjects.push({ kind: "bash", text, readings: [], needsConsent: true });
    if (!name.isKnown || /[*?]|^[^[]*\[.+\]/.test(name.value) || nesting > MAX_NESTING) return void this.#unknown(text);

    const wrapped = unwrap(name, args);
    const movesOnly = name.value === "cd" || name.value === "pushd";
    const isHarmless = nameAt === 0 && !name.value.includes("/") && (movesOnly || wrapped?.isTransparent);
    const unknownAt = words.findIndex((word) => !word.isKnown);
    this.subjects.push({
      kind: "bash",
      text,
      readings: readingsOf(words),
      knownStarts:
        unknownAt < 0
          ? undefined
          : readingsOf(words.slice(0, unknownAt))
              .slice(0, 2)
              .map((start) => `${start} `),
      needsConsent: !isHarmless,
    });
    if (movesOnly) this.#move(args);
    else this.#operands(basename(name.value), args);
    for (const command of wrapped?.commands ?? []) if (command.length > 0) this.#command(command, nesting + 1);
    if (wrapped?.script?.isKnown) this.script(wrapped.script.value, nesting + 1);
    else if (wrapped?.script) this.#unknown(text);
  }

  /** Models often spell out `~` and `.` as variables. A script may have changed those, so this is only a guess. */
  #likelyPathsOf(word: ShellWord): string[] | undefined {
    const [, variable, rest] = BELOW_USUAL_FOLDER.exec(word.value) ?? [];
    if (word.isKnown || !variable) return this.#pathsOf(word);
    return this.#pathsOf({ ...word, value: `${variable.includes("HOME") ? "~" : "."}${rest}`, isKnown: true });
  }

  #pathsOf(word: ShellWord): string[] | undefined {
    if (!word.isKnown || /[*?[]/.test(word.value)) return undefined;
    const directories = isAbsolute(word.value) ? [this.#cwd] : this.#directories;
    if (word.value.startsWith("~")) return [absolutePath(this.#cwd, word.value)];
    // Not normalised, because the system follows a link before it takes the `..` after it.
    const paths = directories?.map((directory) => (isAbsolute(word.value) ? word.value : `${directory}/${word.value}`));
    return paths?.map((path) => (path.includes("..") ? realPath(path) : resolve(path)));
  }

  /** A `cd` may fail or be in a subshell, so the earlier directories stay possible. */
  #move(args: ShellWord[]): void {
    const target = args.find((word) => !/^-./.test(word.value)) ?? { text: "~", value: "~", isKnown: true };
    if (target.value === "-") return;
    const next = this.#pathsOf(target);
    const possible = next && this.#directories && [...new Set([...this.#directories, ...next])];
    this.#directories = possible && possible.length <= MAX_DIRECTORIES ? possible : undefined;
  }

  #operands(program: string, args: ShellWord[]): void {
    if (program === "echo" || program === "printf") return;
    const inPlace = program === "sed" && args.some(({ value }) => /^(-[a-zA-Z]*i|--in-place)/.test(value));
    for (const word of args) {
      const paths = word.value.startsWith("-") ? undefined : this.#likelyPathsOf(word);
      if (!paths) continue;
      const guess = { text: word.value, isGuess: true, needsConsent: false };
      const existing = paths.filter((path) => existsSync(path));
      if (existing.length > 0) this.subjects.push({ ...guess, kind: "read", paths: existing });
      if (inPlace) this.subjects.push({ ...guess, kind: "edit", paths: existing });
      else if (CHANGERS.test(program) || (program === "cp" && word === args.at(-1)))
        this.subjects.push({ ...guess, kind: "edit", paths });
    }
  }

  #redirect({ operator, target }: Redirect): void {
    if (!target || STREAMS.test(target.value) || target.parts?.[0]?.type === "ProcessSubstitution") return;
    if (operator.endsWith("&") && /^(\d+-?|-)$/.test(target.value)) return;
    const file = { text: target.text, paths: this.#pathsOf(wordOf(target)) };
    if (operator.includes("<")) this.subjects.push({ ...file, kind: "read", needsConsent: false });
    if (operator.includes(">")) this.subjects.push({ ...file, kind: "edit", needsConsent: true });
  }
}

/** Every command that a script runs, however nested, and every file that it plainly reads or writes. */
export function subjectsOfShell(command: string, cwd: string): Subject[] {
  const reader = new ShellReader(cwd);
  reader.script(command, 0);
  return reader.subjects;
}
