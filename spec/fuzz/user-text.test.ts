import { tmpdir } from "node:os";
import { expect } from "vitest";
import { parseSource } from "../../actors/workspace/packages/source.ts";
import { bodyOf, frontMatterOf, textField } from "../../actors/workspace/resources/markdown-file.ts";
import { fillTemplate, splitArguments } from "../../actors/workspace/resources/placeholders.ts";
import { Arguments } from "../../cli/arguments.ts";
import { imagesNamedIn } from "../../cli/tui/attachments.ts";
import { isInside } from "../../tools/files/paths.ts";
import { fuzz, unlessRefused } from "./fuzz.ts";

fuzz(
  "a command line is read or refused, and no word after -- is a flag",
  ["-", "--", "-p ", "-ne ", "--model ", "--tools=", "--list-models ", "--odd ", "--__proto__ ", "@a ", "=", "w "],
  async (line) => {
    const words = line.split(" ");
    await unlessRefused(() => new Arguments(words));
    const plain = new Arguments(["--", ...words]);
    expect(plain.words.length + plain.files.length).toBe(words.length);
  },
);

fuzz(
  "a template's arguments lose only quotes and spaces",
  ['"', "'", ' "a', " 'a", ' "a\\"', "\\", '\\"', '" '],
  (text) => {
    const bare = (words: string) => words.replace(/[\s"'\\]/g, "");
    expect(
      bare(
        splitArguments(text)
          .map(({ value }) => value)
          .join(""),
      ),
    ).toBe(bare(text));
  },
);

fuzz(
  "an argument is never dropped or expanded again, whatever the template",
  ["$", "$1", "$0", "$@", "$ARGUMENTS", "${", "${1:-", "${@:", "}", ":", "99999999999", "$&"],
  (template) => {
    const [argument, standIn] = ["$2$&${1}", "<stand-in>"];
    const expected = fillTemplate(template, standIn).split(standIn).join(argument);
    expect(fillTemplate(template, argument)).toBe(expected);
    expect(expected).toContain(argument);
  },
);

fuzz(
  "front matter gives fields or names its fault, and the body is the end of the file",
  [
    "---\n",
    "---",
    "name: ",
    "description: ",
    "- ",
    "[",
    "{",
    "? ",
    '"',
    "&a ",
    "*a ",
    "!!set ",
    "|\n",
    "\t",
    "#",
    ": ",
  ],
  async (text) => {
    expect(text.includes(bodyOf(text))).toBe(true);
    await unlessRefused(async () => textField(await frontMatterOf(`${text}\n---\n`, "a.md"), "name", "a.md"));
  },
  ["", "---\n"],
);

fuzz(
  "a package is kept inside the store, and is never taken for an option",
  ["/", "..", "../", ".", "@", ":", "#", "-", "\\", ".git", "example.test", "me/repo", "1.2.3", "22", "https://", "a"],
  async (text) => {
    const source = await unlessRefused(() => parseSource(text, "/base", "/store"));
    if (!source || source.type === "local") return;
    expect(isInside(source.prefix, source.root) && source.root !== source.prefix).toBe(true);
    for (const word of source.type === "git" ? [source.url, source.ref] : [source.name])
      expect(word ?? "").not.toMatch(/^-/);
  },
  ["npm:", "git:", "git:example.test/", "ssh://", "git:file://"],
);

fuzz(
  "a prompt that names no image is only text",
  ['"', "'", ' "a', "\\", "\\ ", "@", "absent.png", ".png", ".", ")", "file:///", "%", "%ff", "%2f"],
  async (text) => expect(await imagesNamedIn(`${text}.png`, tmpdir())).toEqual([]),
  ["", "file:///"],
);
