import { diffArrays } from "diff";
import { memo } from "../../events/common/memo.ts";
import { oneLine } from "../../events/common/wording.ts";
import type { ImageBlock, ProviderMessage } from "../../events/messages.ts";
import type { ModelRequest } from "../../events/model.ts";
import { messageTokens, textTokens } from "../estimates.ts";
import { messageLine } from "./words.ts";

/** One piece of a request. Providers cache them in this order: the tools, the system prompt, the messages. */
export interface Part {
  kind: "tool" | "system" | ProviderMessage["role"];
  title: string;
  preview: string;
  /** All that the model reads of it, but for images. */
  text: string;
  images: ImageBlock[];
  /** Estimated. */
  tokens: number;
  /** Equal for parts that are sent alike. */
  key: string;
}

/** A part as it stands to the request before. A changed one has what it replaced. */
export interface ComparedPart {
  part: Part;
  change: "same" | "added" | "removed" | "changed";
  was?: Part;
}

/** Past this many edits a closer alignment would take long and tell no more. */
const MOST_EDITS = 2000;

function blockText(block: ProviderMessage["content"][number]): string {
  switch (block.type) {
    case "text":
      return block.text;
    case "thinking":
      return `[thinking]\n${block.thinking}`;
    case "toolCall":
      return `[call ${block.id}] ${block.name} ${JSON.stringify(block.arguments, null, 2)}`;
    case "image":
      return `[${block.mimeType}]`;
  }
}

export const messagePart: (message: ProviderMessage) => Part = memo((message: ProviderMessage): Part => {
  const isResult = message.role === "toolResult";
  return {
    kind: message.role,
    title: isResult ? `${message.toolName} ${message.isError ? "error" : "result"}` : message.role,
    preview: messageLine(message),
    text: message.content.map(blockText).join("\n\n"),
    images: message.content.filter((block) => block.type === "image"),
    tokens: messageTokens(message),
    key: JSON.stringify([message.role, message.content, isResult && [message.toolCallId, message.isError]]),
  };
});

const toolParts = memo((tools: ModelRequest["tools"]): Part[] =>
  tools.map((tool) => {
    const key = JSON.stringify(tool);
    const text = `${tool.description}\n\n${JSON.stringify(tool.parameters, null, 2)}`;
    const preview = oneLine(tool.description);
    return { kind: "tool", title: `tool ${tool.name}`, preview, text, images: [], tokens: textTokens(key), key };
  }),
);

export const partsOf: (request: ModelRequest) => Part[] = memo(
  ({ tools, systemPrompt: text, messages }: ModelRequest) => [
    ...toolParts(tools),
    {
      kind: "system",
      title: "system prompt",
      preview: oneLine(text),
      text,
      images: [],
      tokens: textTokens(text),
      key: text,
    },
    ...messages.map(messagePart),
  ],
);

export function tokensIn(parts: readonly Part[]): number {
  return parts.reduce((sum, { tokens }) => sum + tokens, 0);
}

/** How many parts two requests have in common at their start. */
function sharedLength(before: readonly Part[], after: readonly Part[]): number {
  const index = before.findIndex(({ key }, at) => key !== after[at]?.key);
  return index < 0 ? before.length : index;
}

export function compareParts(before: readonly Part[], after: readonly Part[]): ComparedPart[] {
  const all = (parts: readonly Part[], change: ComparedPart["change"]): ComparedPart[] =>
    parts.map((part) => ({ part, change }));
  const shared = sharedLength(before, after);
  const [old, next] = [before.slice(shared), after.slice(shared)];
  const runs = diffArrays(old, next, { comparator: (a, b) => a.key === b.key, maxEditLength: MOST_EDITS });
  const rest = runs?.flatMap(({ value, added, removed }) => all(value, added ? "added" : removed ? "removed" : "same"));
  return [...all(after.slice(0, shared), "same"), ...paired(rest ?? [...all(old, "removed"), ...all(next, "added")])];
}

/** Where as many parts of the same titles came as went, each was changed. */
function paired(parts: ComparedPart[]): ComparedPart[] {
  const result: ComparedPart[] = [];
  for (let at = 0; at < parts.length; ) {
    let end = at;
    while (parts[end]?.change === "removed") end++;
    const gone = parts.slice(at, end);
    const come = parts.slice(end, end + gone.length);
    const isPaired = gone.every(
      ({ part }, nth) => come[nth]?.change === "added" && come[nth].part.title === part.title,
    );
    if (gone.length && isPaired) {
      for (const [nth, { part }] of come.entries()) result.push({ part, change: "changed", was: gone[nth]?.part });
      at = end + gone.length;
    } else for (const stop = Math.max(end, at + 1); at < stop; at++) result.push(parts[at] as ComparedPart);
  }
  return result;
}
