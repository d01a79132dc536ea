import { messageOf } from "../../events/common/errors.ts";
import { plural } from "../../events/common/wording.ts";
import { asContent, textResult } from "../../events/content.ts";
import type { ToolResult } from "../../events/messages.ts";
import { capsFor } from "../output/caps.ts";
import { notesOn, pageOf } from "../read/page.ts";
import type { ToolContext } from "../tool.ts";
import { clipLine, withNotes } from "../truncate.ts";
import { addressOf, download } from "./download.ts";
import { pageText } from "./page-text.ts";
import type { FetchInput, FetchToolOptions } from "./tool.ts";

const TIMEOUT_MS = 30_000;
const KEPT_PAGES = 4;
const ERROR_PAGE_CHARS = 500;

/** Long lines are broken, at a space if there is one, so that paging reaches all of a paragraph or of minified JSON. */
function linesOf(text: string, length: number): string[] {
  const piece = new RegExp(`.{1,${length}}$|.{${length >> 1},${length - 1}} |.{1,${length}}`, "gsu");
  return text
    .trimEnd()
    .split(/\r?\n/)
    .flatMap((line) => (line.length > length ? (line.match(piece) ?? []) : line));
}

async function load(url: URL, options: FetchToolOptions, abort: AbortSignal): Promise<string | URL> {
  const { operations = { fetch }, timeoutMs = TIMEOUT_MS } = options;
  const timeout = AbortSignal.timeout(timeoutMs);
  const got = await download(url, operations, AbortSignal.any([abort, timeout])).catch((error) => {
    throw timeout.aborted ? new Error(`it took more than ${plural(timeoutMs / 1000, "second")}`) : error;
  });
  if ("movedTo" in got) return got.movedTo;
  const { ok, status, headers } = got.response;
  const text = pageText(got.body, headers.get("content-type") ?? "", got.url);
  if (ok) return text;
  throw new Error(`the server answered ${status}. ${clipLine(text.trim(), ERROR_PAGE_CHARS)}`.trim());
}

/** `pages` holds the last few, so that a later part comes from the same text as the first. */
export async function fetchPage(
  args: FetchInput,
  context: ToolContext,
  options: FetchToolOptions,
  pages: Map<string, string[]>,
): Promise<ToolResult> {
  const caps = capsFor(context.model, options.caps);
  const first = args.offset || 1;
  try {
    const url = addressOf(args.url);
    let lines = first > 1 ? pages.get(url.href) : undefined;
    if (!lines) {
      const text = await load(url, options, context.signal);
      if (text instanceof URL) {
        const { content, isError } = await context.callTool("fetch", { ...args, url: text.href });
        return { content: [...asContent(`[Redirected to ${text.href}]`), ...content], isError };
      }
      lines = linesOf(text, caps.lineLength);
    }
    pages.delete(url.href);
    pages.set(url.href, lines);
    for (const oldest of [...pages.keys()].slice(0, -KEPT_PAGES)) pages.delete(oldest);
    if (first > lines.length)
      throw new Error(`offset ${first} is past its end, as it has ${plural(lines.length, "line")}`);
    if (lines.length === 1 && !lines[0]) return textResult("[The page has no text. Scripts are not run.]");
    const maxLines = Math.min(args.limit ?? Infinity, caps.lines);
    const wanted = lines.slice(first - 1, first - 1 + maxLines).map((line) => `${line}\n`);
    const page = pageOf(wanted.join(""), first, { maxLines, maxBytes: caps.fileBytes }, Infinity);
    return textResult(withNotes(page.head.content, notesOn(page, first, lines.length, false)));
  } catch (error) {
    throw new Error(`Cannot fetch ${args.url}: ${messageOf(error).replace(/\.$/, "")}.`);
  }
}
