import { mainArgument, oneLine } from "../events/common/wording.ts";
import type { Message } from "../events/messages.ts";
import type { Branch } from "./branch.ts";
import { messageTokens, textTokens } from "./estimates.ts";
import { contextOf } from "./live-context.ts";
import { contextTokens } from "./tokens.ts";

export interface Share {
  name: string;
  tokens: number;
}

/** What the next request holds. The shares are estimates, scaled so that they add up to `tokens`. */
export interface WindowUse {
  tokens: number;
  /** True until the provider has counted this context. */
  isEstimate: boolean;
  kinds: Share[];
  /** The single things that take the most room. */
  largest: Share[];
}

const KINDS = [
  "System prompt",
  "Instructions",
  "Skills",
  "Tool definitions",
  "Summaries",
  "Your messages",
  "Notes",
  "Replies",
  "Thinking",
  "Tool calls",
  "Tool results",
] as const;

type Item = Share & { kind: (typeof KINDS)[number] };

const LARGEST_SHOWN = 5;
const PROMPT_SECTION = /<instructions path="([^"]*)">.*?<\/instructions>|<available_skills>.*?<\/available_skills>/gs;

function headItems({ systemPrompt = "", tools = [] }: Branch): Item[] {
  const sections = [...systemPrompt.matchAll(PROMPT_SECTION)].map(
    ([text, path]): Item => ({
      kind: path ? "Instructions" : "Skills",
      name: path ?? "the list of skills",
      tokens: textTokens(text),
    }),
  );
  return [
    { kind: "System prompt", name: "the system prompt", tokens: textTokens(systemPrompt.replace(PROMPT_SECTION, "")) },
    ...sections,
    ...tools.map(
      (tool): Item => ({
        kind: "Tool definitions",
        name: `the definition of ${tool.name}`,
        tokens: textTokens(JSON.stringify(tool)),
      }),
    ),
  ];
}

/** `calls` gathers the name of each call, for its result. */
function messageItems(message: Message, calls: Map<string, string>): Item[] {
  const tokens = messageTokens(message);
  switch (message.role) {
    case "assistant":
      return (tokens ? message.content : []).map((block): Item => {
        if (block.type === "text") return { kind: "Replies", name: "a reply", tokens: textTokens(block.text) };
        if (block.type === "thinking")
          return { kind: "Thinking", name: "thinking", tokens: textTokens(block.thinking) };
        const name = `${block.name} ${oneLine(mainArgument(block.arguments) ?? "", 50)}`.trim();
        calls.set(block.id, name);
        return { kind: "Tool calls", name: `the call ${name}`, tokens: textTokens(JSON.stringify(block.arguments)) };
      });
    case "toolResult":
      return [
        { kind: "Tool results", name: `the result of ${calls.get(message.toolCallId) ?? message.toolName}`, tokens },
      ];
    case "user":
      return [{ kind: "Your messages", name: "a message of yours", tokens }];
    case "bashExecution":
      return [{ kind: "Your messages", name: `!${oneLine(message.command, 50)}`, tokens }];
    case "custom":
      return [{ kind: "Notes", name: `a note (${message.customType})`, tokens }];
    default:
      return [{ kind: "Summaries", name: "a summary", tokens }];
  }
}

export function windowUse(branch: Branch): WindowUse {
  const calls = new Map<string, string>();
  const items = [...headItems(branch), ...contextOf(branch).flatMap((message) => messageItems(message, calls))];
  const { tokens, counted } = contextTokens(branch);
  const sumOf = (some: Item[]): number => some.reduce((sum, item) => sum + item.tokens, 0);
  const scale = tokens / Math.max(sumOf(items), 1);
  const shares = (all: Share[]): Share[] =>
    all
      .map((share) => ({ name: share.name, tokens: Math.round(share.tokens * scale) }))
      .filter((share) => share.tokens);
  return {
    tokens,
    isEstimate: !counted,
    kinds: shares(KINDS.map((name) => ({ name, tokens: sumOf(items.filter(({ kind }) => kind === name)) }))),
    largest: shares(items.toSorted((a, b) => b.tokens - a.tokens).slice(0, LARGEST_SHOWN)),
  };
}
