import { beforeAll, expect, test } from "vitest";
import { DARK, LIGHT } from "../../cli/tui/theme/palettes.ts";
import { setTheme, Theme } from "../../cli/tui/theme/theme.ts";
import { textResult } from "../../events/content.ts";
import { bare, call, emulated, numbered, ready, reply, staged, user } from "./support.ts";

beforeAll(ready);

type Stage = ReturnType<typeof staged>;
type Spot = { x: number; y: number };

/** The rows in sight, without the scrollbar and the row that holds the hint. */
const page = (stage: Stage) =>
  bare(stage.rows())
    .slice(0, -1)
    .map((row) => row.replace(/[│┃]$/, "").trim());

function drag({ transcript }: Stage, from: Spot, ...path: Spot[]) {
  transcript.mouse({ action: "press", ...from });
  for (const spot of path) transcript.mouse({ action: "drag", ...spot });
  return transcript.mouse({ action: "release", ...(path.at(-1) ?? from) });
}

function conversation(turns: number) {
  const stage = staged({ height: 10 });
  for (const prompt of numbered(turns, "prompt"))
    stage.say(user(prompt), reply(numbered(8, `${prompt} line`).join("\n")));
  stage.rows();
  return stage;
}

test("the view follows the end until it is scrolled, then stays put whatever changes above or below", () => {
  const stage = staged({ height: 10 });
  stage.calls(call("a", "bash", { command: "x" }));
  const stream = (delta: string) => stage.update({ type: "text_delta", contentIndex: 0, delta });
  stream(numbered(40).join("\n"));
  expect(stage.text()).toMatch(/line 40$/);

  stage.transcript.scrollBy(-3);
  const before = page(stage);
  expect(before[0]).toBe("line 28");
  stream("\nmore".repeat(50));
  stage.hear({ type: "call.progressed", actor: "tool:1.0", partial: textResult("a\nb\nc") });
  expect(page(stage)).toEqual(before);

  drag(stage, stage.find("Ctrl+End for the latest"));
  stream("\nlast");
  expect(stage.text()).toMatch(/last$/);
});

test("scrolling goes by line, page and prompt, and stops at both ends", () => {
  const stage = conversation(5);
  const { transcript } = stage;
  transcript.toPrompt(-1);
  transcript.toPrompt(-1);
  expect(page(stage)[1]).toBe("❯ prompt 4");
  transcript.scrollPages(-100);
  expect(page(stage)[1]).toBe("❯ prompt 1");
  transcript.toPrompt(1);
  transcript.scrollBy(3);
  expect(page(stage)[0]).toBe("prompt 2 line 1");
  transcript.scrollPages(1);
  expect(page(stage)[1]).toBe("❯ prompt 3");
  transcript.scrollPages(100);
  expect(transcript.following).toBe(true);
});

test("the scrollbar shows where the view is, and can be dragged", () => {
  const stage = conversation(50);
  const thumb = () => bare(stage.rows()).findIndex((row) => row.endsWith("┃"));
  expect(thumb()).toBe(-1);
  stage.transcript.scrollBy(-1);
  expect(thumb()).toBe(9);
  drag(stage, { x: 59, y: 9 }, { x: 59, y: 0 });
  expect([thumb(), page(stage)[1]]).toEqual([0, "❯ prompt 1"]);
});

test("opening, resizing and a new theme lay out only what is in sight", () => {
  let drawn = 0;
  const renderCall = () => ({ render: () => [`call ${++drawn}`] });
  const stage = staged({ height: 10, renderers: { tools: new Map([["counted", { renderCall }]]) } });
  for (let n = 0; n < 20_000; n++) stage.ran("counted", {}, "");
  stage.rows();
  stage.size.width = 30;
  stage.rows();
  setTheme(new Theme(LIGHT, "truecolor"));
  stage.transcript.toTop();
  stage.rows();
  setTheme(new Theme(DARK, "truecolor"));
  expect(drawn).toBeGreaterThan(10);
  expect(drawn).toBeLessThan(40);
});

test("rows that were kept take the colours of a new theme", () => {
  const stage = conversation(1);
  const dark = stage.rows();
  setTheme(new Theme(LIGHT, "truecolor"));
  const light = stage.rows();
  setTheme(new Theme(DARK, "truecolor"));
  expect(light).not.toEqual(dark);
  expect(bare(light)).toEqual(bare(dark));
});

test("search goes from the newest match back, into folds, and round again", async () => {
  const stage = staged({ height: 10 });
  stage.say(user("a Needle first"));
  stage.ran("read", { path: "a" }, [...numbered(30), "hidden needle", ...numbered(30)].join("\n"));
  stage.say(reply(`${numbered(30).join("\n")}\n日本 **needle** last`));
  stage.rows();
  const { transcript } = stage;
  transcript.search("needle");
  expect(transcript.matches).toEqual({ index: 3, total: 3 });
  const screen = await emulated(stage.rows(), 60);
  expect([5, 6, 11, 12].map((x) => !!screen.cell(x, 9).isInverse())).toEqual([false, true, true, false]);

  transcript.nextMatch(-1);
  expect(stage.text()).toContain("hidden needle");
  transcript.nextMatch(-1);
  expect(stage.text()).toMatch(/a Needle first[\s\S]*read a {2}61 lines/);
  expect(stage.text()).not.toContain("│ line 1");
  transcript.nextMatch(-1);
  expect(transcript.matches.index).toBe(3);

  transcript.search("Needle");
  expect(transcript.matches.total).toBe(1);
  transcript.search("(.*");
  expect(transcript.matches).toEqual({ index: 0, total: 0 });
});

test("a match that wraps is marked on both rows", async () => {
  const stage = staged({ width: 14, height: 3 });
  stage.say(reply("some first second"));
  stage.rows();
  stage.transcript.search("first second");
  const screen = await emulated(stage.rows(), 14);
  expect([screen.cell(1, 1), screen.cell(6, 1), screen.cell(1, 2)].map((cell) => !!cell.isInverse())).toEqual([
    false,
    true,
    true,
  ]);
});

test("a drag copies the text as it was written, without borders or the breaks of wrapping", () => {
  const stage = staged({ width: 30 });
  const code = `if (a) {\n  run("${"x".repeat(40)}", 日本語, and, more, words);\n\n}`;
  stage.say(reply(`Try this one, which is long enough to wrap:\n\`\`\`js\n${code}\n\`\`\`\nDone`));
  const [from, to] = [stage.find("this"), stage.find("Done")];
  const expected = { copy: `this one, which is long enough to wrap:\n\n${code}\n\nD` };
  expect(drag(stage, from, to)).toEqual(expected);
  expect(drag(stage, to, from)).toEqual(expected);
});

test("a selection is shown, and grows past the edge by scrolling", async () => {
  const stage = conversation(3);
  const { copy } = drag(stage, { x: 6, y: 2 }, ...Array(4).fill({ x: 0, y: -1 })) ?? {};
  expect(copy).toBe("prompt 2 line 6\nprompt 2 line 7\nprompt 2 line 8\n\nprompt 3\n\nprompt");
  expect((await emulated(stage.rows(), 60)).cell(1, 0).getBgColor()).toBe(0x2f4260);
});

test("a double click copies a word, and a click on a link yields its address", () => {
  const stage = staged();
  stage.say(reply("See (src/a.ts:12) or [docs](https://a.test)."));
  const spot = stage.find("a.ts");
  expect(drag(stage, spot)).toBeUndefined();
  expect(drag(stage, spot)).toEqual({ copy: "src/a.ts:12" });
  const docs = stage.find("docs");
  expect(drag(stage, docs)).toEqual({ link: "https://a.test" });
  expect(drag(stage, { ...docs, x: docs.x - 1 })).toBeUndefined();
  expect(drag(stage, { ...docs, x: docs.x + 4 })).toBeUndefined();
});

test("a click unfolds one call where it stands, and another folds it", () => {
  const stage = staged({ height: 10 });
  for (const path of ["a", "b"]) stage.ran("read", { path }, numbered(30, path).join("\n"));
  const before = stage.text();
  const spot = stage.find("read a");
  drag(stage, spot);
  expect(page(stage).slice(spot.y, spot.y + 2)).toEqual(["✓ read a  30 lines", "│ a 1"]);
  drag(stage, spot);
  expect(stage.text()).toBe(before);
});

test("the padding and the scrollbar follow their settings", () => {
  const stage = conversation(3);
  Object.assign(stage.transcript, { padding: 3, scrollbar: "always" });
  expect(bare(stage.rows())[9]).toMatch(/^ {3}prompt 3 line 8 +┃$/);
  stage.transcript.scrollbar = "hidden";
  stage.transcript.scrollBy(-1);
  expect(stage.text()).not.toMatch(/[│┃]/);
});
