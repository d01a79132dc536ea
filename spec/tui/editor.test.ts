import fc from "fast-check";
import { expect, test } from "vitest";
import { Editor } from "../../cli/tui/editor/editor.ts";
import { CURSOR } from "../../cli/tui/terminal/painter.ts";
import { stripStyles, visibleWidth } from "../../cli/tui/text/width.ts";

const [UP, DOWN, RIGHT, LEFT, ENTER, BACKSPACE, UNDO] = ["\x1b[A", "\x1b[B", "\x1b[C", "\x1b[D", "\r", "\x7f", "\x1f"];
const ctrl = (letter: string) => String.fromCharCode(letter.charCodeAt(0) - 96);
const alt = (letter: string) => `\x1b${letter}`;
const paste = (text: string) => `\x1b[200~${text}\x1b[201~`;
const lines = (count: number, word: string) => Array.from({ length: count }, (_, n) => `${word} ${n}`).join("\n");

function open(width = 40) {
  const editor = new Editor(() => {});
  const sent: string[] = [];
  editor.onSubmit = (text) => {
    sent.push(text);
    editor.addToHistory(text);
  };
  /** Presses keys or types text, and returns the text with `|` at the cursor. */
  const press = (...inputs: string[]) => {
    for (const key of inputs.flatMap((input) => (input.startsWith("\x1b") ? [input] : [...input]))) {
      editor.handleInput(key);
      editor.render(width);
    }
    const { text, cursor } = editor.area.buffer;
    return `${text.slice(0, cursor)}|${text.slice(cursor)}`;
  };
  const rows = () => editor.render(width).map((row) => stripStyles(row.replace(CURSOR, "|")));
  return { editor, sent, press, rows };
}

test("words, kills and yanks work as in a shell", () => {
  const { press } = open();
  expect(press("one two.three four", alt("b"), alt("b"))).toBe("one two.|three four");
  expect(press(ctrl("w"), ctrl("w"))).toBe("one |three four");
  expect(press(ctrl("e"), " ", ctrl("y"))).toBe("one three four two.|");
  expect(press(ctrl("a"), alt("d"), ctrl("e"), ctrl("y"), alt("y"))).toBe(" three four two.two.|");
  expect(press(ctrl("a"), "\x1d", "f", ctrl("k"))).toBe(" three |");
});

test("undo takes back a word, a run of deletions or a paste at a time", () => {
  const { press } = open();
  expect(press("one two", paste(" pasted"), BACKSPACE, BACKSPACE, UNDO)).toBe("one two pasted|");
  expect([press(UNDO), press(UNDO), press(UNDO)]).toEqual(["one two|", "one|", "|"]);
});

test.each(["👨‍👩‍👧", "e\u0301", "🇯🇵", "👍🏽", "日"])("%s is one character to move over and to delete", (character) => {
  const { press } = open();
  expect(press(`a${character}${character}b`, LEFT, LEFT)).toBe(`a${character}|${character}b`);
  expect(press(BACKSPACE, RIGHT)).toBe(`a${character}|b`);
});

test("up and down keep their column across wrapped rows, short lines and wide characters", () => {
  const { press } = open(12);
  press("abcdef ghijkl\nx\n日本語です", LEFT, LEFT, LEFT);
  expect(press(UP, UP)).toBe("abcdef ghij|kl\nx\n日本語です");
  expect(press(UP)).toBe("abcd|ef ghijkl\nx\n日本語です");
  expect(press(DOWN, DOWN, DOWN)).toBe("abcdef ghijkl\nx\n日本|語です");
});

test("history keeps the draft, and passes a prompt of many lines in one step", () => {
  const { press } = open();
  press("first", ENTER, "second\nline", ENTER, "draft");
  expect([press(UP), press(UP), press(UP)]).toEqual(["|second\nline", "first|", "|first"]);
  expect([press(DOWN), press(DOWN)]).toEqual(["second\nline|", "draft|"]);
});

test("a paste keeps its tabs, loses its control sequences and is never submitted", () => {
  const { press, sent, rows } = open();
  press(paste("all:\r\n\tcc \x1b[31mmain.c\r"));
  expect(rows().slice(1, 4)).toEqual([" all:", "     cc main.c", " |"]);
  press(ENTER);
  expect(sent).toEqual(["all:\n\tcc main.c\n"]);
});

test("a large paste is one character that stands for its text, through deletion, yank and undo", () => {
  const { press, sent } = open();
  const [first, second] = [lines(20, "first"), "$&".repeat(600)];
  expect(press(paste(first), paste(second))).toBe("[paste #1 +20 lines][paste #2 1200 chars]|");
  expect(press(LEFT, BACKSPACE)).toBe("|[paste #2 1200 chars]");
  press(ENTER, paste(first), ctrl("w"), ctrl("y"), BACKSPACE, UNDO, ENTER);
  expect(sent).toEqual([second, first]);
  expect(press(paste(first), "\t")).toBe(`${first}|`);
});

test("a backslash before Enter makes a new line", () => {
  expect(open().press("a\\", ENTER, "b")).toBe("a\nb|");
});

test("a long prompt scrolls with the cursor", () => {
  const { editor, press, rows } = open();
  editor.setText(lines(1000, "line"));
  expect(rows().join("\n")).toMatch(/↑ more.*\n line 993\n[^↓]*line 999\|\n─+$/);
  press(...Array(8).fill(UP));
  expect(rows().join("\n")).toMatch(/\n line 991\|\n.*↓ more/s);
});

test("whatever is pressed, rows fit, the cursor is in sight, and undo leads back to nothing", () => {
  const key = fc.constantFrom(
    ...[
      "a",
      "word ",
      "  ",
      "日本",
      "👨‍👩‍👧",
      "\n",
      paste("\tx\t"),
      paste(lines(11, "p")),
      UP,
      DOWN,
      LEFT,
      RIGHT,
      BACKSPACE,
    ],
    ...[..."aewkuy"].map(ctrl),
    ...[..."bfdy"].map(alt),
  );
  fc.assert(
    fc.property(fc.array(key, { maxLength: 30, size: "max" }), fc.integer({ min: 8, max: 40 }), (keys, width) => {
      const { editor, press } = open(width);
      press(...keys);
      const rows = editor.render(width);
      expect(Math.max(...rows.map(visibleWidth))).toBe(width);
      expect(rows.filter((row) => row.includes(CURSOR))).toHaveLength(1);
      expect(editor.getExpandedText()).not.toContain("#");
      expect(press(...Array(160).fill(UNDO))).toBe("|");
    }),
    { seed: 1, numRuns: 150 },
  );
});
