// Which commands plainly change files. One that is not listed may still do so.
import { gitCall } from "./looking.ts";
import { operandsOf, type ShellWord } from "./shell-word.ts";

const CHANGE_OPERANDS = /^(tee|rm|rmdir|unlink|shred|mv|touch|mkdir|truncate|chmod|chown|ln)$/;
const CHANGE_LAST_OPERAND = /^(cp|install|rsync)$/;
const CHANGE_OTHERS = /^(patch|unzip|zip|gzip|gunzip|tar|dd|split)$/;
const GIT_CHANGES =
  /^(add|am|apply|checkout|cherry-pick|clean|clone|commit|init|merge|mv|pull|rebase|reset|restore|revert|rm|stash|switch)$/;
/** As `find`, formatters and linters spell it. */
const CHANGING_OPTION = /^(-delete|--write|--fix|--in-place)$/;

export function editsInPlace(program: string, args: ShellWord[]): boolean {
  return /^(g?sed|perl)$/.test(program) && args.some(({ value }) => /^(-[a-zA-Z0]*i|--in-place)/.test(value));
}

/** The operands that name files to change or create. */
export function changedOperands(program: string, args: ShellWord[]): ShellWord[] {
  if (CHANGE_OPERANDS.test(program)) return operandsOf(args);
  return CHANGE_LAST_OPERAND.test(program) ? operandsOf(args).slice(-1) : [];
}

export function plainlyChanges(program: string, args: ShellWord[]): boolean {
  if (program === "git") return GIT_CHANGES.test(gitCall(args).rest[0]?.value ?? "");
  return (
    changedOperands(program, args).length > 0 ||
    CHANGE_OTHERS.test(program) ||
    editsInPlace(program, args) ||
    args.some(({ value }) => CHANGING_OPTION.test(value))
  );
}
