import { plainText } from "../../events/common/plain-text.ts";
import type { Content } from "../../events/messages.ts";
import { type CallPassage, type Exported, type Passage, readingOf, timeOf } from "./passages.ts";
import { fenced, isInertProse } from "./prose.ts";

function literal(text: string): string {
  return plainText(text)
    .replace(/\s+/g, " ")
    .replace(/[\\`*_[\]<>&~|#]/g, "\\$&");
}

/** In a quote, a heading cannot pass for one of the export's, and a fence that is left open ends with its message. */
function quoted(given: string): string {
  const text = plainText(given).trim();
  const quote = text
    .split("\n")
    .map((line) => `> ${line}`.trimEnd())
    .join("\n");
  return isInertProse(quote) ? quote : fenced(text, "markdown");
}

function blocksOf(content: Content, format: (text: string) => string): string[] {
  return content.flatMap((block) => {
    if (block.type === "image") return [`_An image (${literal(block.mimeType)})_`];
    return block.text.trim() ? [format(block.text)] : [];
  });
}

function callBlocks({ tool, subject, input, output, problem }: CallPassage): string[] {
  const heading = [`**${literal(tool)}**`, literal(subject), problem && `_(${problem})_`].filter(Boolean).join(" ");
  return [heading, ...(input ? [fenced(input.text, input.language)] : []), ...blocksOf(output, fenced)];
}

function blocksOfPassage(passage: Passage): string[] {
  switch (passage.kind) {
    case "prompt": {
      const heading = ["## User", timeOf(passage.at), passage.label && literal(passage.label)];
      return [heading.filter(Boolean).join(" · "), ...blocksOf(passage.content, quoted)];
    }
    case "speaker":
      return [`## ${literal(passage.model)}`];
    case "reply":
      return [quoted(passage.text)];
    case "thinking":
      return ["<details><summary>Thinking</summary>", quoted(passage.text), "</details>"];
    case "error":
      return [`**Error:** ${literal(passage.text)}`];
    case "note":
      return [`### ${literal(passage.heading)}`, quoted(passage.text)];
    case "call":
      return callBlocks(passage);
  }
}

export function* render(session: Exported): Generator<string> {
  const { title, facts, passages } = readingOf(session);
  yield `# ${literal(title)}\n\n${facts.map(literal).join(" · ")}\n`;
  for (const passage of passages) yield `\n${blocksOfPassage(passage).join("\n\n")}\n`;
}
