import { afterAll, beforeAll, expect, vi } from "vitest";
import { PASTE_END, PASTE_START, parseKey, parseMouse, parsePaste } from "../../cli/tui/input/key.ts";
import { InputSplitter } from "../../cli/tui/input/splitter.ts";
import { Flow } from "../../cli/tui/markdown/flow.ts";
import { inert, safeRow } from "../../cli/tui/text/inert.ts";
import { withoutMarks } from "../../cli/tui/text/marks.ts";
import { allRows } from "../../cli/tui/text/rows.ts";
import { stripStyles, visibleWidth } from "../../cli/tui/text/width.ts";
import { breakLine, wrap } from "../../cli/tui/text/wrap.ts";
import { plainText } from "../../events/common/plain-text.ts";
import { fuzz, piecesOf } from "./fuzz.ts";

const CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f]/;
const SEQUENCES = ["\x1b", "\x1b[", "\x1b]", "\x1b_", "\x1bP", "\x1b\\", "\x07", "\x9b", ";", "1", "m", "\r"];
const STYLES = ["\x1b[1m", "\x1b[38;5;9m", "\x1b[0m", "\x1b]8;;http://a\x07", "\x1b]8;;\x07"];
const widest = (rows: string[]) => rows.reduce((most, row) => Math.max(most, visibleWidth(row)), 0);

beforeAll(() => void vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] }));
afterAll(() => void vi.useRealTimers());

fuzz(
  "whatever a terminal sends is read as keys, and the next key works",
  [...SEQUENCES, "\x1bO", "\x1b[<", "M", "u", "~", ":", "1114112", "55296", "\x1b[27;", PASTE_START, PASTE_END],
  (text, size) => {
    const pieces: string[] = [];
    const splitter = new InputSplitter((piece) => void pieces.push(piece));
    for (const read of [...piecesOf(text, size), "\x03"]) {
      if (read === "\x03") vi.runAllTimers();
      splitter.write(read);
    }
    expect(pieces.at(-1)).toBe("\x03");
    for (const piece of new Set(pieces)) parsePaste(piece) ?? parseMouse(piece) ?? parseKey(piece);
  },
  ["", "\x1b["],
);

fuzz(
  "outside text keeps no control, and an extension's row only its styles",
  [...SEQUENCES, ...STYLES],
  (text, width) => {
    expect(plainText(text)).not.toMatch(CONTROL);
    const row = safeRow(text, width);
    expect(stripStyles(row)).not.toMatch(CONTROL);
    expect(visibleWidth(row)).toBeLessThanOrEqual(width);
  },
);

fuzz(
  "wrapped text fits and loses nothing",
  [...STYLES, " \x1b[1m", "word", "。", "\u0301", "\u200d", "🇯🇵"],
  (given, width) => {
    const text = given.replace(/[\x00-\x06\x08\x09\x0b-\x1a\x1c-\x1f\x7f-\x9f]/g, "");
    const line = text.replaceAll("\n", "");
    expect(breakLine(line, width).join("")).toBe(line);
    expect(widest(wrap(text, width + 8))).toBeLessThanOrEqual(width + 8);
  },
);

fuzz(
  "streamed Markdown fits, holds no control, and ends as if it had come whole",
  [
    "# ",
    "\n\n",
    "- ",
    "\n- ",
    "\n1. ",
    "> ",
    "\n> ",
    "```",
    "\n```\n",
    "`",
    "*a",
    "**",
    "_",
    "~~",
    "[a",
    "](b)",
    "[a](",
    "|a",
    "\n|-|\n",
    "<a ",
    "<!--",
    "&#27;",
    "\\",
    "    ",
    "\n===\n",
    "a@",
    "www.a",
    "[x] ",
  ],
  (given, size) => {
    const [text, width] = [inert(given), Math.min(size + 8, 100)];
    const drawn = (pieces: string[]) => {
      const flow = new Flow(width);
      for (const piece of pieces) flow.append(piece);
      return allRows(flow.rows).map(withoutMarks);
    };
    const rows = drawn([text]);
    expect(widest(rows)).toBeLessThanOrEqual(width);
    expect(stripStyles(rows.join(""))).not.toMatch(CONTROL);
    // A block that outgrows a frame's budget is frozen where the pieces happen to end.
    if (text.length < 4000) expect(drawn(piecesOf(text, 1 + (size % 7)))).toEqual(rows);
  },
);
