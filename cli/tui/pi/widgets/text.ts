import { extname } from "node:path";
import { type MarkdownTheme, Text } from "@earendil-works/pi-tui";
import { lang } from "sugar-high/lang";
import { highlight } from "../../markdown/highlight.ts";
import { inert } from "../../text/inert.ts";
import { theme } from "../../theme/theme.ts";
import { markChangedWords } from "../../transcript/changed-words.ts";
import { ink } from "../component-themes.ts";

export function highlightCode(code: string, language: string = ""): string[] {
  const lines = inert(code).split("\n");
  return highlight(lines, language) ?? lines.map(ink("mdCodeBlock"));
}

export function getLanguageFromPath(path: string): string | undefined {
  const language = lang(extname(path).slice(1).toLowerCase());
  return language === "plaintext" ? undefined : language;
}

export function getMarkdownTheme(): MarkdownTheme {
  return {
    heading: ink("mdHeading"),
    link: ink("mdLink"),
    linkUrl: ink("mdLinkUrl"),
    code: ink("mdCode"),
    codeBlock: ink("mdCodeBlock"),
    codeBlockBorder: ink("mdCodeBlockBorder"),
    quote: ink("mdQuote"),
    quoteBorder: ink("mdQuoteBorder"),
    hr: ink("mdHr"),
    listBullet: ink("mdListBullet"),
    bold: (text): string => theme.bold(text),
    italic: (text): string => theme.italic(text),
    strikethrough: (text): string => theme.strikethrough(text),
    underline: (text): string => theme.underline(text),
    highlightCode,
  };
}

/** Colours the `diff` in an edit's details. Where one line replaces one, the changed words are inverted. */
export function renderDiff(diff: string): string {
  const lines = inert(diff).split("\n");
  const signAt = (index: number): string => lines[index]?.[0] ?? "";
  const parts = (index: number): string[] => /^([-+] *\d* ?)(.*)/.exec(lines[index] ?? "")?.slice(1) ?? [];
  const marked = (index: number): string | undefined => {
    const first = signAt(index) === "-" ? index : index - 1;
    const isSwap = signAt(first) + signAt(first + 1) === "-+" && signAt(first - 1) !== "-" && signAt(first + 2) !== "+";
    const both = isSwap && markChangedWords(parts(first)[1] ?? "", parts(first + 1)[1] ?? "", (w) => theme.inverse(w));
    return both ? `${parts(index)[0]}${both[index - first]}` : undefined;
  };
  const colours = { "+": "toolDiffAdded", "-": "toolDiffRemoved" } as const;
  return lines
    .map((line, index) => theme.fg(colours[signAt(index) as "+" | "-"] ?? "toolDiffContext", marked(index) ?? line))
    .join("\n");
}

export function truncateToVisualLines(
  text: string,
  maxLines: number,
  width: number,
  paddingX: number = 0,
  keep: "start" | "end" = "end",
): { visualLines: readonly string[]; skippedCount: number } {
  const rows = new Text(text, paddingX, 0).render(width);
  const skippedCount = Math.max(0, rows.length - maxLines);
  return { visualLines: keep === "end" ? rows.slice(skippedCount) : rows.slice(0, maxLines), skippedCount };
}
