import { Lexer, type MarkedToken, type Token } from "marked";
import { LiteralTokenizer } from "../../../projections/literal-markdown.ts";
import { RowStack, type Rows, sliceRows, stack } from "../text/rows.ts";
import { wrapMarked } from "../text/wrap.ts";
import { block, openFenceOf } from "./blocks.ts";
import { inline } from "./inline.ts";

/** A block that stays open past this many characters is frozen in pieces, which bounds the cost of a frame. */
const MAX_OPEN = 4000;

/** Matching marks takes time in the square of their number. Prose that is meant to be read stays far below this. */
const MAX_MARKS = 600;

class BoundedLexer extends Lexer {
  override inlineTokens(source: string, tokens: Token[] = []): Token[] {
    if ((source.match(/[*_~[]+/g)?.length ?? 0) <= MAX_MARKS) return super.inlineTokens(source, tokens);
    tokens.push({ type: "text", raw: source, text: source });
    return tokens;
  }
}

const NESTED_TOO_DEEP = /^(?: *(?:>|[-*+] |\d+[.)] )){40}/m;

function lex(source: string): Token[] {
  return NESTED_TOO_DEEP.test(source)
    ? [{ type: "html", raw: source }]
    : new BoundedLexer({ gfm: true, tokenizer: new LiteralTokenizer() }).lex(source);
}

function lastBlock(tokens: readonly Token[]): MarkedToken | undefined {
  return tokens.findLast(({ type }) => type !== "space") as MarkedToken | undefined;
}

/** One line that opens again the lists, quotes and fence that are open at the end of a block. It draws as one row. */
function reopening(token: MarkedToken | undefined): string {
  if (token?.type === "blockquote") return `> ${reopening(lastBlock(token.tokens))}`;
  if (token?.type === "paragraph" || token?.type === "text") return "x\n";
  if (token?.type !== "list") return `${(token?.type === "code" && openFenceOf(token)) || "# -"}\n`;
  const item = token.items.at(-1);
  const marker = /^ *\S+ {0,4}/.exec(item?.raw ?? "")?.[0] ?? "- ";
  const counted = marker.replace(/\d+/, String(Number(token.start) + token.items.length - 1));
  return counted + reopening(lastBlock(item?.tokens ?? []));
}

/** Markdown that only grows, at one width. Finished blocks are frozen, and only the open end is read again. */
export class Flow {
  readonly #width: number;
  readonly #frozen = new RowStack();
  #open = "";
  /** How the first open block goes on from a frozen piece: after a row that only reopens it, or in mid-paragraph. */
  #seam: { lead?: string } | undefined;
  rows: Rows = [];

  constructor(width: number) {
    this.#width = width;
  }

  /** Takes inert text. */
  append(text: string): void {
    let open: Token[] = [];
    for (let start = 0; start === 0 || start < text.length; start += MAX_OPEN) {
      this.#open += text.slice(start, start + MAX_OPEN);
      open = this.#freezeFinished();
      if (this.#open.length <= MAX_OPEN * (lastBlock(open)?.type === "table" ? 3 : 1)) continue;
      this.#freezePiece();
      open = lex(this.#open);
    }
    const rows = new RowStack();
    rows.push(sliceRows(this.#frozen, 0));
    this.#draw(open, rows);
    this.rows = rows;
  }

  #draw(tokens: readonly Token[], onto: RowStack, holdsLastRow: boolean = false): string | undefined {
    let held: string | undefined;
    for (const [nth, token] of tokens.entries()) {
      const seam = nth === 0 ? this.#seam : undefined;
      let rows: Rows;
      if (seam?.lead === undefined) rows = sliceRows(block(token, this.#width), seam ? 1 : 0);
      else if (token.type === "paragraph") rows = wrapMarked(seam.lead + inline(token.tokens ?? []), this.#width);
      else rows = stack([[seam.lead], block(token, this.#width)]);
      if (holdsLastRow && nth === tokens.length - 1) {
        held = rows.at(rows.length - 1);
        rows = sliceRows(rows, 0, rows.length - 1);
      }
      if (token.type !== "space" && onto.length > 0 && !seam) onto.push([""]);
      onto.push(rows);
    }
    return held;
  }

  /** A block is finished once the next has a whole line: until then, "2" may yet become "2." and join a list. */
  #freezeFinished(): Token[] {
    const tokens = lex(this.#open);
    const blockBefore = (end: number): number => tokens.findLastIndex(({ type }, nth) => nth < end && type !== "space");
    const sourceFrom = (start: number): string => tokens.slice(start).reduce((text, { raw }) => text + raw, "");
    let firstOpen = blockBefore(tokens.length);
    // A table is one only once the line under its heading is whole.
    const isCertain = tokens[firstOpen]?.type === "table" ? /\n.*\n/ : /\n/;
    if (!isCertain.test(sourceFrom(firstOpen))) firstOpen = blockBefore(firstOpen);
    if (firstOpen <= 0) return tokens;
    const rest = sourceFrom(firstOpen);
    // Read alone, whatever is indented this far would be code.
    const needsContext = rest.startsWith("    ") && tokens[firstOpen]?.type !== "code";
    if (needsContext || !this.#open.endsWith(rest)) return tokens;
    this.#draw(tokens.slice(0, firstOpen), this.#frozen);
    this.#seam = undefined;
    this.#open = rest;
    return tokens.slice(firstOpen);
  }

  #freezePiece(): void {
    const source = this.#open;
    // A cut before a line that starts at the margin is least likely to fall inside a comment or a string.
    const cuts = [
      /^[\s\S]*\S\n(?=\n\S)/,
      /^[\s\S]*\S\n/,
      /^[\s\S]*\n/,
      /^[\s\S]* (?=\w)/,
      /^[\s\S]*(?=[^\udc00-\udfff])/,
    ];
    const lengths = cuts.map((pattern) => pattern.exec(source)?.[0].length ?? 0);
    const cut = lengths.find((length) => length > source.length / 2) ?? source.length;
    const piece = source.slice(0, cut);
    const tokens = lex(piece);
    const last = lastBlock(tokens);
    const isMidParagraph = last?.type === "paragraph" && !piece.endsWith("\n");
    const held = this.#draw(tokens, this.#frozen, isMidParagraph);
    const rest = source.slice(cut);
    if (isMidParagraph) {
      this.#seam = { lead: held ?? "" };
      this.#open = rest;
    } else if (last?.type === "table") {
      this.#seam = undefined;
      this.#open = `${last.raw.split("\n", 2).join("\n").slice(0, MAX_OPEN)}\n${rest}`;
    } else {
      this.#seam = {};
      this.#open = reopening(last).slice(-200) + rest;
    }
  }
}
