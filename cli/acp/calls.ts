import type { ContentBlock, ToolCall, ToolCallContent, ToolKind } from "@agentclientprotocol/sdk";
import { parsePatch } from "diff";
import { mainArgument } from "../../events/common/wording.ts";
import type { Content, ToolResult } from "../../events/messages.ts";
import { fenced } from "../../projections/export/prose.ts";
import { absolutePath } from "../../tools/files/paths.ts";
import type { Tool } from "../../tools/tool.ts";

type Args = Record<string, unknown>;

/** An editor is told of a call before it is checked, and of old calls too, so this goes by its tool and its looks. */
export function kindOf(tool: Tool | undefined, args: Args): ToolKind {
  if (typeof args.command === "string") return "execute";
  if (!tool?.subjects) return "other";
  if (tool.access === "write" || "edits" in args || "content" in args) return "edit";
  if (typeof args.url === "string") return "fetch";
  return "pattern" in args ? "search" : "path" in args ? "read" : "other";
}

export function blockOf(block: Content[number]): ContentBlock {
  return block.type === "text" ? { type: "text", text: block.text } : block;
}

/** Editors show text as Markdown, and a tool's output is not that. */
export function verbatim(text: string): ToolCallContent {
  return { type: "content", content: { type: "text", text: fenced(text) } };
}

/** The protocol wants the texts before and after, so each hunk becomes a pair. Other text gives none. */
export function diffsIn(patch: unknown, pathOf: (name: string) => string): ToolCallContent[] {
  try {
    const files = typeof patch === "string" ? parsePatch(patch) : [];
    const hunks = files.flatMap(({ hunks, newFileName = "" }) =>
      hunks.map(({ lines }) => ({ lines, path: pathOf(newFileName) })),
    );
    return hunks.map(({ lines, path }) => {
      const side = (signs: RegExp): string =>
        lines.map((line) => (signs.test(line) ? `${line.slice(1)}\n` : "")).join("");
      return { type: "diff", path, oldText: side(/^[ -]/) || null, newText: side(/^[ +]/) };
    });
  } catch {
    return [];
  }
}

export function pathIn(kind: ToolKind, { path }: Args, cwd: string): string | undefined {
  return kind !== "other" && typeof path === "string" ? absolutePath(cwd, path) : undefined;
}

export function describeCall(toolCallId: string, name: string, kind: ToolKind, args: Args, cwd: string): ToolCall {
  const subject = mainArgument(args) ?? "";
  const path = pathIn(kind, args, cwd);
  return {
    toolCallId,
    name,
    title: (kind === "execute" && subject ? subject : `${name} ${subject}`).trim().slice(0, 500),
    kind,
    locations: path ? [{ path }] : [],
    rawInput: args,
  };
}

export function outputOf({ content }: Pick<ToolResult, "content">): ToolCallContent[] {
  return content.flatMap((block): ToolCallContent[] => {
    if (block.type === "image") return [{ type: "content", content: block }];
    return block.text.trim() ? [verbatim(block.text)] : [];
  });
}
