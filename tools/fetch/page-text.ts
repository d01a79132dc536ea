import { legacyHookDecode, normalizeEncoding } from "@exodus/bytes/encoding.js";
import { htmlToMarkdown } from "@mdream/js";
import { decodeText, looksBinary } from "../files/encoding.ts";

/** Browsers look this far for a declared encoding. */
const SNIFFED_BYTES = 1024;
const NOT_CONTENT = ["nav", "svg", "noscript", "template", "[hidden]"];
/** The library would leave a list of definitions as HTML, and loses the meaning of `tt`. */
const READ_AS = { dl: "div", dt: "p", dd: "p", tt: "code" };
// The library's own `clean` drops these a character at a time, which triples the memory that a page takes.
const IMAGE_WITHOUT_TEXT = /!\[ *\]\((?:[^()\n]|\([^()\n]*\))*\)/g;
const HEADING_AS_LINK = /^(#{1,6} )\[(.{0,500}?)\]\(#[^()\n]*\)/gm;

function markdownOf(html: string, url: URL): string {
  return htmlToMarkdown(html, {
    origin: url.href,
    plugins: { filter: { exclude: NOT_CONTENT }, tagOverrides: READ_AS },
  })
    .replace(/\]\(data:[^)]*\)/g, "]()")
    .replace(IMAGE_WITHOUT_TEXT, "")
    .replace(HEADING_AS_LINK, "$1$2");
}

/** A body as the model gets it: HTML as Markdown, and other text as it is. */
export function pageText(body: Buffer, contentType: string, url: URL): string {
  const start = body.toString("latin1", 0, SNIFFED_BYTES);
  const isHtml = contentType
    ? /^(text\/html|application\/xhtml)/i.test(contentType)
    : /^\s*<(!doctype )?html/i.test(start);
  const [, label = ""] = /charset\s*=\s*["']?([\w-]+)/i.exec(`${contentType} ${isHtml ? start : ""}`) ?? [];
  const encoding = normalizeEncoding(label);
  if (start.startsWith("%PDF-") || (looksBinary(body) && !encoding?.startsWith("utf-16")))
    throw new Error(`it is not text (${contentType || "it has no type"}). Download it with bash`);
  const text = encoding ? legacyHookDecode(body, encoding) : decodeText(body);
  return isHtml ? markdownOf(text, url) : text;
}
