import type { MarkedToken, Token, Tokens } from "marked";
import { isContinuation, ORNAMENT, TEXT_STARTS } from "../text/marks.ts";
import { truncate } from "../text/row.ts";
import { mapRows, type Rows, stack } from "../text/rows.ts";
import { wrapMarked } from "../text/wrap.ts";
import { theme } from "../theme/theme.ts";
import { codeRows } from "./code.ts";
import { inline } from "./inline.ts";
import { tableRows } from "./table.ts";

/** Below this, nesting takes no more columns. */
const MIN_NESTED_WIDTH = 10;

/** The first line of a fenced block that has not been closed. */
export function openFenceOf(code: Tokens.Code): string | undefined {
  const [line, fence = ""] = /^ {0,3}(`{3,}|~{3,}).*/.exec(code.raw) ?? [];
  const body = code.raw.trimEnd();
  const lastLine = body.slice(body.lastIndexOf("\n") + 1);
  const isClosed = body.includes("\n") && lastLine.trim().startsWith(fence) && /^ {0,3}(`+|~+)$/.test(lastLine);
  return isClosed ? undefined : line;
}

function codeBlock(code: Tokens.Code, width: number): Rows {
  const language = /^[\w+#.-]*/.exec(code.lang ?? "")?.[0] ?? "";
  const border = (text: string): string => theme.fg("mdCodeBlockBorder", text);
  const gutter = (row: string): string => `${border(isContinuation(row) ? "┆" : "│")} ${TEXT_STARTS}${row}`;
  const isOpen = openFenceOf(code) !== undefined;
  // While the closing fence arrives, its first marks are not code.
  const text = isOpen ? code.text.replace(/\n(`{1,2})$/, "") : code.text;
  return stack([
    [ORNAMENT + truncate(`${border("╭─")} ${theme.fg("dim", code.lang ?? "")}`, width)],
    mapRows(codeRows(text ? text.split("\n") : [], language, width - 2), gutter),
    isOpen ? [] : [ORNAMENT + border("╰─")],
  ]);
}

function list(token: Tokens.List, width: number, depth: number): Rows {
  const parts = token.items.flatMap((item, nth) => {
    const bullet = token.ordered ? `${Number(token.start) + nth}. ` : `${"•◦"[depth % 2]} `;
    const indent = width - bullet.length < MIN_NESTED_WIDTH ? 0 : bullet.length;
    const body = blocks(item.tokens, width - indent, depth + 1, true);
    const styled = theme.fg("mdListBullet", bullet);
    const gap = /\n\s*\n$/.test(token.items[nth - 1]?.raw ?? "") ? [""] : [];
    if (indent === 0) return [gap, [truncate(styled, width)], body];
    return [
      gap,
      body.length === 0 ? [styled] : mapRows(body, (row, index) => (index === 0 ? styled : " ".repeat(indent)) + row),
    ];
  });
  return stack(parts);
}

function quote(token: Tokens.Blockquote, width: number, depth: number): Rows {
  const bar = width - 2 < MIN_NESTED_WIDTH ? "" : `${theme.fg("mdQuoteBorder", "▎")} ${TEXT_STARTS}`;
  return mapRows(blocks(token.tokens, bar ? width - 2 : width, depth), (row) => bar + theme.fg("mdQuote", row));
}

function heading({ depth, tokens }: Tokens.Heading): string {
  const bold = theme.bold(inline(tokens));
  return depth > 3 ? bold : theme.fg("mdHeading", depth === 1 ? theme.underline(bold) : bold);
}

export function block(any: Token, width: number, depth: number = 0): Rows {
  const token = any as MarkedToken;
  switch (token.type) {
    case "space":
      return [];
    case "heading":
      return wrapMarked(heading(token), width);
    case "paragraph":
    case "text":
      return wrapMarked(inline(token.tokens ?? [token]), width);
    case "code":
      return codeBlock(token, width);
    case "list":
      return list(token, width, depth);
    case "blockquote":
      return quote(token, width, depth);
    case "table":
      return tableRows(token, width);
    case "hr":
      return [ORNAMENT + theme.fg("mdHr", "─".repeat(Math.min(width, 80)))];
    default:
      return wrapMarked(token.raw.trimEnd(), width);
  }
}

/** Blocks with a blank row between them; in a list item, only where the source has one. */
function blocks(tokens: readonly Token[], width: number, depth: number, isTight: boolean = false): Rows {
  const parts: Rows[] = [];
  for (const [nth, token] of tokens.entries()) {
    const before = tokens[nth - 1];
    if (token.type === "space" || token.type === "checkbox") continue;
    if (parts.length > 0 && (!isTight || before?.type === "space")) parts.push([""]);
    const ticked = before?.type === "checkbox" ? { type: "text", raw: "", tokens: [before, token] } : token;
    parts.push(block(ticked, width, depth));
  }
  return stack(parts);
}
