import { UserError } from "../../../events/common/errors.ts";
import { escapeMarkup } from "../../../events/common/plain-text.ts";
import { bodyOf, readMarkdown } from "./markdown-file.ts";
import type { Resources } from "./resources.ts";
import type { Skill } from "./skills.ts";

const PLACEHOLDER = /\$(?:(\d+|@|ARGUMENTS)|\{(\d+|@|ARGUMENTS)(?::-((?:[^}$]|\$(?!\{))*))?\}|\{@:(\d+)(?::(\d+))?\})/g;

/** A quote opens only at the start of a word, and only if it closes. */
const WORD = /(["'])(.*?)(?<!\\)\1(\S*)|\S+/gs;

/** The prompt that `/template args` or `/skill:name args` stands for. Any other text is returned as it is. */
export function expandInput(
  text: string,
  resources: Pick<Resources, "skills" | "templates" | "brokenCommands">,
): string {
  const command = /^\/(\S+)/.exec(text)?.[1];
  if (!command) return text;
  const rest = text.slice(command.length + 1).trim();
  const skill = resources.skills.find(({ name }) => `skill:${name}` === command);
  if (skill) return followedBy(skillBlock(skill), rest);
  const template = resources.templates.find(({ name }) => name === command);
  const fault = resources.brokenCommands?.get(command);
  if (!template && fault) throw new UserError(`/${command} cannot be used. ${fault}.`);
  if (!template) return text;
  // What the user typed is never dropped, even by a template that has no place for it.
  if (template.content.search(PLACEHOLDER) < 0) return followedBy(template.content, rest);
  return substituteArguments(template.content, splitArguments(rest));
}

export function splitArguments(text: string): string[] {
  return Array.from(text.matchAll(WORD), ([word, quote, quoted = "", tail]) =>
    quote ? quoted.replaceAll(`\\${quote}`, quote) + tail : word,
  );
}

/** One pass, so a `$1` inside an argument stays as it was typed. */
export function substituteArguments(template: string, args: readonly string[]): string {
  return template.replace(
    PLACEHOLDER,
    (_whole, bare?: string, braced?: string, fallback = "", from?: string, length?: string) => {
      const which = bare ?? braced;
      if (which) return (/^\d/.test(which) ? args[Number(which) - 1] : args.join(" ")) || fallback;
      const start = Math.max(Number(from) - 1, 0);
      return args.slice(start, length === undefined ? undefined : start + Number(length)).join(" ");
    },
  );
}

function skillBlock({ name, filePath, baseDir }: Skill): string {
  const opening = `<skill name="${escapeMarkup(name)}" location="${escapeMarkup(filePath)}">`;
  return `${opening}\nRelative paths below start from ${baseDir}.\n\n${bodyOf(readMarkdown(filePath))}\n</skill>`;
}

function followedBy(text: string, request: string): string {
  return request ? `${text}\n\n${request}` : text;
}
