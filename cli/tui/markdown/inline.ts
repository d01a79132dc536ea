import type { MarkedToken, Token } from "marked";
import { LINK_END } from "../text/pen.ts";
import { stripStyles } from "../text/width.ts";
import { theme } from "../theme/theme.ts";

const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', "#39": "'", nbsp: "\xa0" };

/** The address is always shown, so a link cannot pass for another. Only the web and mail can be clicked. */
function link(label: string, href: string): string {
  const shown = theme.fg("mdLink", theme.underline(label || href));
  const isClickable = /^(https?:\/\/|mailto:)[!-~]{1,2000}$/i.test(href);
  const anchor = isClickable ? `\x1b]8;;${href}\x07${shown}${LINK_END}` : shown;
  const isOwnLabel = label === "" || stripStyles(label) === href.replace(/^mailto:/, "");
  return isOwnLabel ? anchor : `${anchor} ${theme.fg("mdLinkUrl", `(${href})`)}`;
}

function span(token: MarkedToken): string {
  switch (token.type) {
    case "text":
      return token.tokens
        ? inline(token.tokens)
        : token.raw.replace(/&(#?\w+);/g, (raw, name) => (Object.hasOwn(ENTITIES, name) && ENTITIES[name]) || raw);
    case "strong":
      return theme.bold(inline(token.tokens));
    case "em":
      return theme.italic(inline(token.tokens));
    case "del":
      return theme.strikethrough(inline(token.tokens));
    case "codespan":
      return theme.getFgAnsi("mdCode") ? theme.fg("mdCode", token.text) : token.raw;
    case "link":
      return link(inline(token.tokens), token.href);
    case "image":
      return link(`[image${token.text && `: ${token.text}`}]`, token.href.startsWith("data:") ? "data" : token.href);
    case "escape":
      return token.text;
    case "br":
      return "\n";
    case "html":
      return /^<br\s*\/?>$/i.test(token.raw) ? "\n" : token.raw;
    case "checkbox":
      return token.checked ? `${theme.fg("success", "[✓]")} ` : `${theme.fg("dim", "[ ]")} `;
    default:
      return token.raw;
  }
}

export function inline(tokens: readonly Token[]): string {
  let text = "";
  for (const token of tokens) text += span(token as MarkedToken);
  return text;
}
