import { parse, type TokenType } from "sugar-high/core";
import { lang, languages } from "sugar-high/lang";
import { theme } from "../theme/theme.ts";
import type { ThemeColor } from "../theme/tokens.ts";

const COLOURS: Partial<Record<TokenType, ThemeColor>> = {
  keyword: "syntaxKeyword",
  string: "syntaxString",
  comment: "syntaxComment",
  entity: "syntaxKeyword",
};

function colourOf(type: TokenType, value: string, next: string | undefined): ThemeColor {
  if (type === "sign") return /[-+*/%=!&|^~?<>]/.test(value) ? "syntaxOperator" : "syntaxPunctuation";
  if (type === "class") return /^\d|^null$/.test(value) ? "syntaxNumber" : "syntaxType";
  return COLOURS[type] ?? (next === "(" || (type === "property" && next === ":") ? "syntaxFunction" : "syntaxVariable");
}

function diffLine(line: string): string {
  if (line.startsWith("@@")) return theme.fg("accent", line);
  return theme.fg(line[0] === "+" ? "toolDiffAdded" : line[0] === "-" ? "toolDiffRemoved" : "toolDiffContext", line);
}

/** Inert lines of code in colour, or nothing if `language` (a name or an extension) is not known. */
export function highlight(lines: readonly string[], language: string): string[] | undefined {
  const id = lang(language);
  if (id === "diff") return lines.map(diffLine);
  const config = languages.find((known) => known.id === id)?.config;
  if (!config || id === "plaintext") return undefined;
  const parsed = parse(lines.join("\n"), config).lines;
  return lines.map((line, index) => {
    // Whatever a grammar makes of odd code, the text itself must not change.
    if (parsed[index]?.value !== line) return line;
    const { tokens } = parsed[index];
    let row = "";
    let pen = "";
    for (const [nth, { type, value }] of tokens.entries()) {
      const next = type === "space" ? pen : theme.getFgAnsi(colourOf(type, value, tokens[nth + 1]?.value));
      row += next === pen ? value : (next || "\x1b[39m") + value;
      pen = next;
    }
    return pen ? `${row}\x1b[39m` : row;
  });
}
