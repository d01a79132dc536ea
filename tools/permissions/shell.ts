import { existsSync } from "node:fs";
import { basename, isAbsolute, join, resolve } from "node:path";
import { type Assignment, forEachChild, parse, type Redirect, type SyntaxNode, type Word, type WordPart } from "unbash";
import { absolutePath, ancestorsOf, realPath } from "../files/paths.ts";
import { changedOperands, editsInPlace, plainlyChanges } from "./changing.ts";
import { gitCall, onlyLooks, readsUnnamed } from "./looking.ts";
import { operandsOf, type ShellWord } from "./shell-word.ts";
import type { Subject } from "./subject.ts";
import { unwrap } from "./wrappers.ts";

const MAX_NESTING = 8;
/** Of the syntax tree, in which one `$(…)` takes a few levels. */
const MAX_DEPTH = 100;
const MAX_DIRECTORIES = 32;
const MAX_LENGTH = 1024 * 1024;
const MAX_SUBJECTS = 5000;
const STREAMS = /^\/dev\/(null|stdin|stdout|stderr|tty|fd\/\d+)$/;
const ASSIGNMENT = /^[A-Za-z_]\w*\+?=/;
const BELOW_USUAL_FOLDER = /^\$(HOME|PWD|\{HOME\}|\{PWD\}|\(pwd\))(\/[^$`{]*|)$/;
const HARMLESS_ASSIGNMENT = /^((LC_[A-Z]+|LANG|TZ|NO_COLOR|COLUMNS)=[\w.-]*|(GIT_)?PAGER=cat)$/;
/** Syntax that runs nothing and sets no variable. Arithmetic can do both, even from inside quotes. */
const PLAIN_SYNTAX = new Set(
  `AndOr AnsiCQuoted Assignment BraceExpansion BraceGroup Command CommandExpansion CompoundList DoubleQuoted Elif
   FileDescriptor Glob HereDoc HereDocBody HereDocDelimiter HereString If Literal Negation Pipeline ProcessSubstitution
   Redirect Redirected Script SimpleExpansion SingleQuoted Statement Subshell Time Word`.split(/\s+/),
);

function isPlainSyntax(node: SyntaxNode): boolean {
  if (node.type === "For") return /^(?!path$)[a-z_]+$/.test(node.name.text);
  return node.type === "ParameterExpansion" ? /^\$\{\w+\}$/.test(node.text) : PLAIN_SYNTAX.has(node.type);
}

/** Git runs what a repository's settings tell it to, and takes any folder with a `HEAD` for a repository. */
function repositoryOf(folder: string): string | undefined {
  return ancestorsOf(realPath(folder)).find((dir) => existsSync(join(dir, ".git")) || existsSync(join(dir, "HEAD")));
}

function isKnown(part: WordPart): boolean {
  if (part.type === "DoubleQuoted") return part.parts.every(isKnown);
  return ["Literal", "SingleQuoted", "AnsiCQuoted", "Glob"].includes(part.type);
}

function wordOf(node: Word | Assignment): ShellWord {
  if (node.type === "Assignment") return { text: node.text, value: node.text, isKnown: true };
  const { text, value, parts = [] } = node;
  return { text, value, isKnown: parts.every(isKnown), hasGlob: parts.some(({ type }) => type === "Glob") };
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
  changesFiles = false;
  /** False once the script holds something that may act outside any of its commands. */
  isPlain = true;
  /** Every directory that the script may be in by now, or nothing once it has gone somewhere unknown. */
  #directories: string[] | undefined;
  readonly #cwd: string;

  constructor(cwd: string, folder: string = ".") {
    this.#cwd = cwd;
    this.#directories = [absolutePath(cwd, folder)];
  }

  script(source: string, nesting: number): void {
    let depth = 0;
    const visit = (node: SyntaxNode): void => {
      if (++depth > MAX_DEPTH) throw new RangeError("The script is nested too deeply.");
      if (node.type === "Script" && node.errors?.length) this.#unknown(source);
      this.isPlain &&= isPlainSyntax(node);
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
    this.subjects.push({ kind: "bash", text, readings: [], knownStarts: [""], reach: "anything" });
  }

  #command(all: ShellWord[], nesting: number): void {
    if (this.subjects.length > MAX_SUBJECTS) throw new RangeError("The script has too many parts.");
    const text = all.map((word) => word.text).join(" ");
    const nameAt = all.findIndex((word) => !ASSIGNMENT.test(word.value));
    const words = nameAt < 0 ? [] : all.slice(nameAt);
    const [name, ...args] = words;
    if (!name) return void this.subjects.push({ kind: "bash", text, readings: [], reach: "anything" });
    if (!name.isKnown || /[*?]|^[^[]*\[.+\]/.test(name.value) || nesting > MAX_NESTING) return void this.#unknown(text);

    const wrapped = unwrap(name, args);
    const movesOnly = name.value === "cd" || name.value === "pushd";
    const program = basename(name.value);
    const isTheUsualOne =
      /^((\/usr)?\/bin\/)?[^/]+$/.test(name.value) &&
      all.slice(0, nameAt).every(({ value }) => HARMLESS_ASSIGNMENT.test(value));
    const isAside = isTheUsualOne && (movesOnly || wrapped?.isTransparent === true);
    const looks = isTheUsualOne && onlyLooks(program, args) && (program !== "git" || this.#staysInRepository(args));
    this.changesFiles ||= !looks && plainlyChanges(program, args);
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
      reach: isAside || looks ? "looks" : "anything",
      isAside,
      readsUnnamed: looks && readsUnnamed(program, args),
    });
    if (movesOnly) this.#move(args);
    else this.#operands(program, args);
    const firstInner = this.subjects.length;
    for (const command of wrapped?.commands ?? []) if (command.length > 0) this.#command(command, nesting + 1);
    if (wrapped?.script?.isKnown && !wrapped.script.hasGlob) this.script(wrapped.script.value, nesting + 1);
    else if (wrapped?.script) this.#unknown(text);
    // Consent to a launcher's whole line is enough.
    if (wrapped?.isGuess)
      for (const inner of this.subjects.slice(firstInner)) Object.assign(inner, { reach: "looks", isAside: true });
  }

  #staysInRepository(args: ShellWord[]): boolean {
    const { folder } = gitCall(args);
    const others = (folder ? this.#pathsOf(folder) : this.#directories)?.filter((dir) => dir !== this.#cwd);
    return others?.every((dir) => repositoryOf(dir) === repositoryOf(this.#cwd)) ?? false;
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
    if (target.value === "-" && (this.#directories?.length ?? 0) > 1) return;
    const next = target.value === "-" ? undefined : this.#pathsOf(target);
    const possible = next && this.#directories && [...new Set([...this.#directories, ...next])];
    this.#directories = possible && possible.length <= MAX_DIRECTORIES ? possible : undefined;
  }

  #operands(program: string, args: ShellWord[]): void {
    if (program === "echo" || program === "printf") return;
    const [inPlace, changed] = [editsInPlace(program, args), new Set(changedOperands(program, args))];
    for (const word of operandsOf(args)) {
      const paths = this.#likelyPathsOf(word);
      if (!paths) continue;
      const guess = { text: word.value, paths, isAside: true, reach: "looks" } as const;
      this.subjects.push({ ...guess, kind: "read", mustExist: true });
      if (inPlace || changed.has(word)) this.subjects.push({ ...guess, kind: "edit", mustExist: inPlace });
    }
  }

  #redirect({ operator, target }: Redirect): void {
    if (!target || (target.parts?.length === 1 && target.parts[0]?.type === "ProcessSubstitution")) return;
    if (operator.endsWith("&") && /^(\d+-?|-)$/.test(target.value)) return;
    if (STREAMS.test(target.value)) {
      // `<file >/dev/stdin` writes the file.
      this.isPlain &&= target.value === "/dev/null";
      return;
    }
    const file = { text: target.text, paths: this.#pathsOf(wordOf(target)) };
    // To bash, /dev/tcp/… is a connection.
    this.isPlain &&= file.paths !== undefined && !target.value.startsWith("/dev/");
    if (operator.includes("<")) this.subjects.push({ ...file, kind: "read", reach: "looks" });
    if (operator.includes(">")) this.subjects.push({ ...file, kind: "edit", reach: "anything" });
    this.changesFiles ||= operator.includes(">");
  }
}

function read(command: string, cwd: string, folder?: string): ShellReader {
  const reader = new ShellReader(cwd, folder);
  reader.script(command, 0);
  return reader;
}

/** Every command that a script runs, however nested, and every file that it plainly reads or writes. */
export function subjectsOfShell(command: string, cwd: string, folder?: string): Subject[] {
  const { subjects, isPlain } = read(command, cwd, folder);
  return subjects.flatMap((subject): Subject | Subject[] => {
    if (subject.kind === "bash" && !subject.isAside && !isPlain) return { ...subject, reach: "anything" };
    if (!("mustExist" in subject && subject.mustExist)) return subject;
    const paths = subject.paths?.filter((path) => existsSync(path)) ?? [];
    return paths.length > 0 ? { ...subject, paths } : [];
  });
}

/** Whether a script only prints or waits, so that no file can make a difference to it. */
export function touchesNoFile(command: string, cwd: string): boolean {
  const isInert = (subject: Subject): boolean =>
    subject.kind === "bash" && /^(echo|printf|sleep) [^*?[]*$/.test(subject.text);
  return /^(echo|printf|sleep) [^<>]*$/.test(command) && read(command, cwd).subjects.every(isInert);
}

/** Whether a script certainly changes nothing, or plainly changes files. Most do neither. */
export function effectOfShell(command: string, cwd: string, folder?: string): "looks" | "changes" | undefined {
  const { subjects, isPlain, changesFiles } = read(command, cwd, folder);
  if (changesFiles) return "changes";
  return isPlain && subjects.every(({ reach }) => reach === "looks") ? "looks" : undefined;
}
