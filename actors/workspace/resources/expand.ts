import { UserError } from "../../../events/common/errors.ts";
import { escapeMarkup } from "../../../events/common/plain-text.ts";
import { bodyOf, readMarkdown } from "./markdown-file.ts";
import { fillTemplate, followedBy } from "./placeholders.ts";
import type { Resources } from "./resources.ts";
import type { Skill } from "./skills.ts";

/** The prompt that `/template args` or `/skill:name args` stands for. Any other text is returned as it is. */
export function expandInput(
  text: string,
  resources: Pick<Resources, "skills" | "templates" | "brokenCommands">,
): string {
  const command = /^\/(\S+)/.exec(text)?.[1];
  if (!command) return text;
  // Code that starts on the next line keeps its indentation.
  const rest = text
    .slice(command.length + 1)
    .replace(/^(\s*\n|\s+)/, "")
    .trimEnd();
  const skill = resources.skills.find(({ name }) => `skill:${name}` === command);
  if (skill) return followedBy(skillBlock(skill), rest);
  const template = resources.templates.find(({ name }) => name === command);
  const fault = resources.brokenCommands?.get(command);
  if (!template && fault) throw new UserError(`/${command} cannot be used. ${fault}.`);
  return template ? fillTemplate(template.content, rest) : text;
}

function skillBlock({ name, filePath, baseDir }: Skill): string {
  const opening = `<skill name="${escapeMarkup(name)}" location="${escapeMarkup(filePath)}">`;
  return `${opening}\nRelative paths below start from ${baseDir}.\n\n${bodyOf(readMarkdown(filePath))}\n</skill>`;
}
