import { Marked, type Tokens } from "marked";
import { escapeMarkup, escapeText, plainText } from "../../events/common/plain-text.ts";
import type { Content } from "../../events/messages.ts";
import { STYLE } from "./html-style.ts";
import { type CallPassage, type Exported, type Passage, readingOf, timeOf } from "./passages.ts";
import { proseTokens } from "./prose.ts";

/** The page runs no script and fetches nothing, whatever the session holds. */
const POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'";

function escaped(text: string): string {
  return escapeMarkup(plainText(text));
}

/** An address that cannot be followed from the page, such as a file's, is written out. */
function linked(href: string, html: string): string {
  return /^(https?:\/\/|mailto:)/i.test(href)
    ? `<a href="${escaped(href)}" rel="noreferrer">${html}</a>`
    : `[${html}](${escaped(href.slice(0, 200))})`;
}

const markdown = new Marked({
  renderer: {
    html: ({ text, block }: Tokens.HTML | Tokens.Tag): string =>
      block ? `<p class="plain">${escaped(text)}</p>` : escaped(text),
    // After a tag such as <pre>, marked would pass text through as it is.
    text: (token: Tokens.Text | Tokens.Escape): string | false =>
      "escaped" in token && token.escaped ? escaped(token.text) : false,
    image: ({ href, text }: Tokens.Image): string => linked(href, escaped(text || href)),
    link({ href, tokens }: Tokens.Link): string {
      return linked(href, this.parser.parseInline(tokens));
    },
  },
});

function plain(text: string): string {
  return `<div class="plain">${escaped(text)}</div>`;
}

function prose(text: string): string {
  const tokens = proseTokens(plainText(text));
  return tokens ? `<div class="prose">${markdown.parser(tokens)}</div>` : plain(text);
}

function preformatted(text: string, language?: string): string {
  const html = escapeText(plainText(text.trimEnd()));
  const marked = (line: string): string => (line.startsWith("+") ? `<ins>${line}</ins>` : `<del>${line}</del>`);
  return `<pre>${language === "diff" ? html.replace(/^[-+].*/gm, marked) : html}</pre>`;
}

function contentHtml(content: Content, format: (text: string) => string): string {
  const blocks = content.map((block) => {
    if (block.type === "text") return block.text.trim() && format(block.text);
    return `<img alt="An image" src="data:${escaped(block.mimeType)};base64,${escaped(block.data)}">`;
  });
  return blocks.join("");
}

function callHtml({ tool, subject, input, output, problem }: CallPassage): string {
  const heading = `<b>${escaped(tool)}</b> ${escaped(subject)}${problem ? ` <span class="bad">${problem}</span>` : ""}`;
  const body = (input ? preformatted(input.text, input.language) : "") + contentHtml(output, preformatted);
  return `<details class="call"${input?.language === "diff" ? " open" : ""}><summary>${heading}</summary>${body}</details>`;
}

function passageHtml(passage: Passage, index: number): string {
  switch (passage.kind) {
    case "prompt": {
      const about = [timeOf(passage.at), passage.label].map((fact) => (fact ? `<span>${escaped(fact)}</span>` : ""));
      return `<section class="prompt" id="p${index}"><h2 class="who">User${about.join("")}</h2>${contentHtml(passage.content, plain)}</section>`;
    }
    case "speaker":
      return `<h2 class="who">${escaped(passage.model)}</h2>`;
    case "reply":
      return prose(passage.text);
    case "thinking":
      return `<details class="thinking"><summary>Thinking</summary>${prose(passage.text)}</details>`;
    case "error":
      return `<p class="plain bad">${escaped(passage.text)}</p>`;
    case "note":
      return `<details class="note"><summary>${escaped(passage.heading)}</summary>${prose(passage.text)}</details>`;
    case "call":
      return callHtml(passage);
  }
}

export function* render(session: Exported): Generator<string> {
  const { title, facts, passages } = readingOf(session);
  const links = passages.map((passage, index) =>
    passage.kind === "prompt" ? `<a href="#p${index}">${escaped(passage.label ?? passage.opening)}</a>` : "",
  );
  yield `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${escaped(title)}</title>
<style>${STYLE}</style>
</head>
<body>
<nav aria-label="Prompts">${links.join("")}</nav>
<main>
<h1>${escaped(title)}</h1>
<p class="facts">${facts.map(escaped).join(" · ")}</p>
`;
  for (const [index, passage] of passages.entries()) yield `${passageHtml(passage, index)}\n`;
  yield "</main>\n</body>\n</html>\n";
}
