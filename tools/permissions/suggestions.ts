// The rules that a question offers to add.
import { dirname } from "node:path";
import { isInside, realPath } from "../files/paths.ts";
import { hostOf } from "./hosts.ts";
import { literalPathPattern } from "./path-pattern.ts";
import type { Subject } from "./subject.ts";
import { literalPattern } from "./wildcards.ts";
import { runsOthers } from "./wrappers.ts";

/** With any arguments, these can do anything or destroy anything. */
const NO_PREFIX = /^(rm|dd|mv|cp|tee|chmod|chown|kill|pkill|curl|wget|ssh|scp|rsync|sed|awk|find|source|\.|export)$/;
/** Their first operand says what they do. */
const TAKE_A_VERB =
  /^(apt(-get)?|aws|brew|bun|bundle|cargo|composer|deno|docker|dotnet|gcloud|gh|git|go|(\.\/)?gradlew?|helm|just|kubectl|make|mix|mvn|node|npm|npx|perl|php|pip3?|pnpm|poetry|python[\d.]*|ruby|swift|systemctl|terraform|uv|yarn)$/;
const TAKE_ANOTHER = /^(run|exec|compose|-m|pr|issue)$/;

/** `npm run build --watch` gives `npm run build`, and `pytest -x a.py` gives `pytest`. */
function prefixOf(command: string): string | undefined {
  const words = command.trim().split(/\s+/);
  const [program = "", verb = ""] = words;
  const name = program.replace(/^\/.*\//, "");
  const length = TAKE_A_VERB.test(name) ? (TAKE_ANOTHER.test(verb) ? 3 : 2) : 1;
  const prefix = words.slice(0, length);
  const isPlain = prefix.length === length && prefix.every((word) => /^(-m|[\w./][\w./:@-]*)$/.test(word));
  return isPlain && !NO_PREFIX.test(name) && !(length === 1 && runsOthers(name)) ? prefix.join(" ") : undefined;
}

/** The rule that allows just this. `command` is the whole line that it is a part of. */
export function exactRule(subject: Subject, cwd: string, command: string | undefined): string | undefined {
  if (subject.kind === "tool") return subject.text;
  if (subject.kind === "bash") return `bash(${literalPattern(subject.text.trim())})`;
  if (subject.kind === "fetch") return hostOf(subject.text) && `fetch(${hostOf(subject.text)})`;
  const paths = subject.paths ?? [];
  if (command && paths.length !== 1) return `bash(${literalPattern(command.trim())})`;
  const path = paths.at(-1);
  return path && `${subject.kind}(${literalPathPattern(cwd, realPath(path))})`;
}

/** The rule that allows its like too: a command with any arguments, or the files of a folder in the project. */
export function widerRule(subject: Subject, cwd: string): string | undefined {
  const prefix = subject.kind === "bash" && prefixOf(subject.text);
  if (prefix) return `bash(${prefix} *)`;
  if (subject.kind !== "edit" || subject.reach !== "edits") return undefined;
  const folder = dirname(realPath(subject.paths?.at(-1) ?? cwd));
  return isInside(folder, realPath(cwd)) ? undefined : `edit(${literalPathPattern(cwd, folder)}/**)`;
}
