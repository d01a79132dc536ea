// Which commands certainly change nothing. Whatever is not listed, or not understood, may.
import { operandsOf, type ShellWord } from "./shell-word.ts";

type Test = (args: ShellWord[]) => boolean;

const names = (list: string): string[] => list.split(/\s+/);
const valuesOf = (args: ShellWord[]): string[] => args.map(({ value }) => value);

/** No option of theirs writes or runs anything, so their arguments need not be known. */
const HARMLESS = new Set(
  names(`: basename cat cd cmp column comm cut df diff dirname du echo egrep exit expand false fgrep fold grep head
    hexdump id join jq ls md5sum nl nproc od paste popd ps pushd pwd readlink realpath rev seq sha1sum sha256sum
    sha512sum shasum sleep stat tac tail tr true type uname wc which whoami`),
);
/** Of those, the ones that show nothing of what is in a file. */
const SHOW_NO_CONTENT = /^(basename|cd|dirname|du|echo|ls|pushd|readlink|realpath|stat|type|wc|which)$/;

/** A file may be named `--output=x`, and a glob would make an option of it. */
function isFixed({ isKnown, hasGlob, value }: ShellWord): boolean {
  return isKnown && !(hasGlob && /^[-*?[]/.test(value));
}

/** Short options may come in a cluster, and long ones cut short. */
function without(letters: string, longOptions = ""): Test {
  const banned = names(longOptions);
  return (args) =>
    valuesOf(args).every((value) => {
      const [, long, cluster = ""] = /^--([^=]+)|^-([^-].*)/s.exec(value) ?? [];
      return long ? !banned.some((name) => name.startsWith(long)) : ![...letters].some((one) => cluster.includes(one));
    });
}

/** For the arguments joined by spaces, none of which may hold a space itself. */
function shaped(form: RegExp): Test {
  return (args) => args.every(({ value }) => !/\s/.test(value)) && form.test(valuesOf(args).join(" "));
}

const SED_TEXT = String.raw`(?:[^/\\[\n]|\\[^\nc]|\[\^?[\w .,-]+\])*`;
const SED_ADDRESS = String.raw`(?:\d+|\$|/${SED_TEXT}/)`;
const SED_COMMAND = String.raw`(?:${SED_ADDRESS}(?:,(?:\+\d+|${SED_ADDRESS}))?)?(?:[pdq=]|s/${SED_TEXT}/${SED_TEXT}/[gip\d]*)`;
const SED_SCRIPT = new RegExp(`^${SED_COMMAND}(?:; ?${SED_COMMAND})*;?$`);

function sedPrints(args: ShellWord[]): boolean {
  const [script, ...files] = args.filter(({ value }) => !/^-[nEr]+$/.test(value));
  return !!script && !script.hasGlob && SED_SCRIPT.test(script.value) && operandsOf(files).length === files.length;
}

/** Its second operand is a file to write. */
const hasOneOperand: Test = (args) =>
  args.every(({ hasGlob, value }) => !hasGlob && value !== "--") &&
  args.slice(0, -1).every(({ value }) => /^-./.test(value));

const isPlainGit = without("O", "output ext-diff textconv filters open-files-in-pager show-signature help");
const GIT_LISTING = "-[arv]+|--(all|remotes|verbose|show-current|no-color|(sort|format)=\\S*)";
const listsRefs = (more: string): Test =>
  shaped(new RegExp(`^((${more})( |$))*((-l|--(list|contains|merged|no-merged|points-at))( [^-\\s]\\S*)*)?$`));
const GIT: Record<string, Test> = {
  ...Object.fromEntries(
    names(`blame cat-file check-ignore count-objects describe diff diff-tree for-each-ref grep log ls-files ls-tree
      merge-base name-rev rev-list rev-parse shortlog show show-ref status`).map((verb) => [verb, isPlainGit]),
  ),
  "--version": shaped(/^$/),
  branch: listsRefs(GIT_LISTING),
  tag: listsRefs("-n\\d*|--sort=\\S*"),
  config: shaped(/^(--(global|local) )?(-l|--list|(--get|--get-all|--get-regexp) [^-\s]\S*|\w+\.[\w.-]+)$/),
  reflog: shaped(/^(show)? ?(-n ?\d+|-\d+)?$/),
  remote: shaped(/^(-v|--verbose|get-url [\w-]+)?$/),
  stash: (args) => /^(list|show)$/.test(args[0]?.value ?? "") && isPlainGit(args),
  worktree: shaped(/^list( --porcelain)?$/),
};

/** What follows git's own options, as far as they are harmless, and the folder that `-C` names. */
export function gitCall(args: ShellWord[]): { folder?: ShellWord; rest: ShellWord[] } {
  const kept = (words: ShellWord[]): ShellWord[] =>
    /^(-P|--no-pager|--no-optional-locks)$/.test(words[0]?.value ?? "") ? kept(words.slice(1)) : words;
  const rest = kept(args);
  return rest[0]?.value === "-C" ? { folder: rest[1], rest: kept(rest.slice(2)) } : { rest };
}

/** What `find -exec` and `xargs` run gets arguments that nobody knows yet. */
const isHarmless = (word: ShellWord | undefined): boolean => HARMLESS.has(word?.value ?? "");
const isTest: Test = (args) => !valuesOf(args).some((value) => /^-[vR]$/.test(value));
const asksVersion = shaped(/^--version$/);

const CHECKED: Record<string, Test> = {
  "[": isTest,
  command: shaped(/^-[vV]( [\w.+-]+)+$/),
  date: (args) => valuesOf(args).every((value) => /^(\+|-u$|-R$|-I[a-z]*$)/.test(value)),
  fd: without("xXl", "exec-batch list-details"),
  file: without("CzZ", "compile uncompress-noreport"),
  find: (args) =>
    args.every(({ value }, at) =>
      value === "-exec" ? isHarmless(args[at + 1]) : !/^-(delete|exec|ok|fprint|fls)/.test(value),
    ),
  git(args: ShellWord[]): boolean {
    const [verb, ...rest] = gitCall(args).rest;
    return passes(GIT, verb?.value ?? "", rest);
  },
  node: asksVersion,
  // `-v` and `%n` set a variable, which may be PATH.
  printf: ([format]) => !!format && !format.hasGlob && !/^-|%[^a-zA-Z]*[hjlLtz]*n/.test(format.value),
  python3: asksVersion,
  rg: without("z", "pre hostname-bin search-zip"),
  sed: sedPrints,
  set: shaped(/^-[eux]*(o pipefail)?$/),
  sort: without("oT", "output compress-program temporary-directory"),
  test: isTest,
  tree: without("oR"),
  uniq: hasOneOperand,
  xargs(args: ShellWord[]): boolean {
    const at = args.findIndex(({ value }) => !/^(-|\d+$|\{\}$)/.test(value));
    return isHarmless(args[at]) && shaped(/^((-[0r]|-[nLP] ?\d+|-I ?\{\})( |$))*$/)(args.slice(0, at));
  },
  xxd: hasOneOperand,
};

function passes(tests: Record<string, Test>, name: string, args: ShellWord[]): boolean {
  return Object.hasOwn(tests, name) && (tests[name] as Test)(args);
}

export function onlyLooks(program: string, args: ShellWord[]): boolean {
  return HARMLESS.has(program) || (args.every(isFixed) && passes(CHECKED, program, args));
}

/** Whether a command that only looks may show a file that a rule hides, with no argument to tell by. */
export function readsUnnamed(program: string, args: ShellWord[]): boolean {
  if (SHOW_NO_CONTENT.test(program)) return false;
  if (program === "git") return valuesOf(args).some((value) => /^(grep|--no-index)$/.test(value));
  if (program === "find") return valuesOf(args).includes("-exec");
  const isRecursive =
    /grep$|^diff$/.test(program) && !without("rRd", "recursive dereference-recursive directories")(args);
  return program === "rg" || isRecursive || args.some(({ isKnown, hasGlob }) => !isKnown || hasGlob);
}
