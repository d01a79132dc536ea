// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are prompt templates
import { expect, test } from "vitest";
import { expandInput } from "../../actors/workspace/resources/expand.ts";
import { homeWith, skill } from "./home.ts";

test.each([
  ["$1|${@:2}|${4:-none}|$ARGUMENTS", '"a b" c d', 'a b|c d|none|"a b" c d'],
  ["${@:2:1}|${@:0}|${@:9}|${3}", "a\nb", "b|a b||"],
  ["${@:-all}|${ARGUMENTS:-x y}", "", "all|x y"],
  ["$1|$2|$3", "doesn't 'work it's", "doesn't|work its|"],
  ["$1|$2", '"open quote', '"open|quote'],
  ["$1|$2", String.raw`"the \"fast\" path" C:\dir`, String.raw`the "fast" path|C:\dir`],
  ["${1:-empty}|$2", '"" b', "empty|b"],
  ["$1 $2", "$2 $&", "$2 $&"],
  ["Fix:\n$ARGUMENTS|$@", "\n  if a:\n    'b'\n", "Fix:\n  if a:\n    'b'|if a: b"],
  ["Under $250, $5 or $1.50", "a b c d e", "Under $250, $5 or $1.50\n\na b c d e"],
  ["Buy $1. Spend $20, not $0", "tea", "Buy tea. Spend $20, not $0"],
  ["Review $1", "a.ts mind  the\ntests", "Review a.ts\n\nmind  the\ntests"],
  ["```\ngrep '$1' f | awk -F: '{print $1, $2}'\n```", "x", "```\ngrep 'x' f | awk -F: '{print $1, $2}'\n```"],
  ["awk -F ',' -v n=2 '$1 > n' $ARGUMENTS", "f", "awk -F ',' -v n=2 '$1 > n' f"],
  [String.raw`echo \$1 $1`, "a", "echo $1 a"],
  ["Costs $HOME", "and  this", "Costs $HOME\n\nand  this"],
])("the template %j with %j gives %j", (content, args, expected) => {
  expect(expandInput(`/t ${args}`, { skills: [], templates: [{ name: "t", content }] })).toBe(expected);
});

test("a huge pasted argument arrives whole", () => {
  const text = `"${"word ".repeat(4_000_000)}"`;
  expect(expandInput(`/t ${text}`, { skills: [], templates: [{ name: "t", content: "$1" }] })).toHaveLength(
    text.length - 2,
  );
});

test("a skill is read when it is used, and other text is left alone", async () => {
  const home = homeWith({ "agent/skills/tea/SKILL.md": skill("tea") });
  const resources = await home.resources();
  home.write({ "agent/skills/tea/SKILL.md": skill("tea", "About", "Boil $1\n\n---\nPour") });
  expect(expandInput("/skill:tea two\ncups", resources)).toMatch(
    /^<skill name="tea" location=".*">\n.*\n\nBoil \$1\n\n---\nPour\n<\/skill>\n\ntwo\ncups$/,
  );
  for (const text of ["/etc/hosts is wrong", "/skill:coffee", "use /skill:tea"])
    expect(expandInput(text, resources)).toBe(text);
});

test("the command of a broken file is an error, and is not sent as plain text", async () => {
  const broken = "---\ndescription:\n\t- a: b: c\n---\n";
  const resources = await homeWith({ "agent/prompts/t.md": broken, "agent/skills/s/SKILL.md": broken }).resources();
  expect(() => expandInput("/t now", resources)).toThrow(/t\.md, line 3/);
  expect(() => expandInput("/skill:s", resources)).toThrow(/SKILL\.md, line 3/);
});
