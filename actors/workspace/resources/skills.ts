import { basename, dirname } from "node:path";
import { UserError } from "../../../events/common/errors.ts";
import { frontMatterOf, readMarkdown, textField } from "./markdown-file.ts";
import type { SourceInfo, Warn } from "./source-info.ts";

export interface Skill {
  name: string;
  description: string;
  filePath: string;
  baseDir: string;
  sourceInfo: SourceInfo;
  /** Keeps it out of the prompt, so that only `/skill:name` brings it in. */
  disableModelInvocation: boolean;
}

const PORTABLE_NAME = /^(?=.{1,64}$)[a-z0-9]+(-[a-z0-9]+)*$/;
const MAX_DESCRIPTION_LENGTH = 1024;

/** A loose Markdown file with no description, such as a README, is no skill and no mistake. */
export async function readSkill(sourceInfo: SourceInfo, warn: Warn): Promise<Skill | undefined> {
  const { path } = sourceInfo;
  const isDeclared = basename(path) === "SKILL.md";
  const fields = await frontMatterOf(readMarkdown(path), path);
  const description = textField(fields, "description", path);
  if (!description) {
    if (isDeclared) throw new UserError(`${path}: the front matter has no "description"`);
    return undefined;
  }
  const name = textField(fields, "name", path) ?? (isDeclared ? basename(dirname(path)) : basename(path, ".md"));
  if (!PORTABLE_NAME.test(name))
    warn(`${path}: "name" should be at most 64 lowercase letters, digits and single hyphens`);
  if (description.length > MAX_DESCRIPTION_LENGTH)
    warn(`${path}: "description" is longer than ${MAX_DESCRIPTION_LENGTH} characters`);
  const disableModelInvocation = /^(true|yes|on)$/i.test(textField(fields, "disable-model-invocation", path) ?? "");
  return { name, description, filePath: path, baseDir: dirname(path), sourceInfo, disableModelInvocation };
}
