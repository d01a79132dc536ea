import { basename } from "node:path";
import { bodyOf, frontMatterOf, readMarkdown, textField } from "./markdown-file.ts";
import type { SourceInfo } from "./source-info.ts";

export interface PromptTemplate {
  name: string;
  description: string;
  argumentHint?: string;
  content: string;
  filePath: string;
  sourceInfo: SourceInfo;
}

export async function readTemplate(sourceInfo: SourceInfo): Promise<PromptTemplate> {
  const { path } = sourceInfo;
  const text = readMarkdown(path);
  const fields = await frontMatterOf(text, path);
  const content = bodyOf(text);
  const hint = fields["argument-hint"];
  // YAML reads an unquoted `[focus]` as a list.
  const isWordList = Array.isArray(hint) && hint.every((word) => typeof word === "string");
  const argumentHint = isWordList ? `[${hint.join(", ")}]` : textField(fields, "argument-hint", path);
  return {
    name: basename(path, ".md"),
    description: textField(fields, "description", path) ?? /^.{0,60}/u.exec(content)?.[0] ?? "",
    ...(argumentHint && { argumentHint }),
    content,
    filePath: path,
    sourceInfo,
  };
}
