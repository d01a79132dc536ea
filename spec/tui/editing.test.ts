import { chmodSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { converse, desk, editorHolds } from "./harness.ts";

const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
  "base64",
);

test("a prompt of several lines is edited by word, sent whole, and comes back from history", async () => {
  const { open, prompts } = await desk();
  const terminal = await open();
  terminal.type("world hello");
  terminal.press("C-w", "C-a", "C-y", "Space", "C-e", "S-Enter");
  terminal.type("日本語 e\u0301 😀 oops");
  terminal.press("C-_");
  await editorHolds(terminal, "hello world\n日本語 e\u0301 😀");
  await terminal.has("cursor_x", "12");
  await converse(terminal, "", "Done.");
  expect(await prompts(0)).toEqual(["hello world \n日本語 e\u0301 😀"]);
  terminal.press("Up");
  await editorHolds(terminal, "hello world\n日本語 e\u0301 😀");
});

test("pastes keep their tabs, fold when large, and submit nothing even when unmarked", async () => {
  const { open, prompts } = await desk();
  const terminal = await open();
  const makefile = "all:\n\tcc main.c\n".repeat(20_000);
  terminal.paste(makefile);
  await editorHolds(terminal, "[paste #1 +40001 lines]");
  terminal.type("one\rtwo");
  await editorHolds(terminal, "[paste #1 +40001 lines]one\ntwo");
  terminal.press("Enter");
  expect(await prompts(0)).toEqual([`${makefile}one\ntwo`]);
});

test("@ finds a file by some of its letters, leaves ignored ones out, and Tab completes a path", async () => {
  const { open, write } = await desk();
  for (const path of ["src/deep/parser.ts", "src/my notes.md", "build/parser.ts"]) write(path, "");
  write(".gitignore", "build/\n");
  const terminal = await open();
  terminal.type("see @prsr");
  await terminal.shows(/❯ parser.ts +src\/deep/, { not: "build" });
  terminal.press("Enter");
  await editorHolds(terminal, "see src/deep/parser.ts");
  terminal.type("src/m\t");
  await editorHolds(terminal, 'see src/deep/parser.ts "src/my notes.md"');
});

test("@ offers a file that is newer than the last listing, without another key", async () => {
  const { open, write } = await desk();
  write("src/parser.ts", "");
  const terminal = await open();
  terminal.type("@prsr");
  await terminal.shows(/❯ parser.ts/);
  write("src/parser-two.ts", "");
  terminal.press("C-u");
  // A listing serves for a second.
  await sleep(1100);
  terminal.type("@prsr");
  await terminal.shows(/parser-two.ts/);
});

test("/ offers commands, templates and skills, and a mistyped command is not sent unasked", async () => {
  const { open, write, prompts } = await desk();
  write("../.reprise/prompts/review.md", "---\ndescription: Look it over\nargument-hint: <file>\n---\nReview $1");
  write("../.reprise/skills/knit/SKILL.md", "---\nname: knit\ndescription: Makes socks\n---\nPurl.");
  const terminal = await open();
  terminal.type("/knit");
  await terminal.shows(/❯ skill:knit +Makes socks/);
  terminal.press("C-u");
  terminal.type("/rvw");
  await terminal.shows(/❯ review <file> +Look it over/);
  terminal.press("Enter");
  await editorHolds(terminal, "/review");
  await converse(terminal, "a.ts", "Done.");
  terminal.submit("/zzz");
  await terminal.shows("There is no command /zzz");
  await editorHolds(terminal, "/zzz");
  terminal.submit("");
  expect(await prompts(1)).toEqual(["Review a.ts", "/zzz"]);
});

test("an image that the prompt names by its path goes with it", async () => {
  const { open, write, server } = await desk();
  write("my shot.png", PNG);
  write("fake.png", "not an image");
  const terminal = await open();
  terminal.submit("what is my\\ shot.png? not fake.png or missing.png");
  const { content } = (await server.request(0)).body.messages.at(-1);
  expect(content.map(({ type }: any) => type)).toEqual(["text", "image_url"]);
});

test("!command is shown to the model, !!command is not, and Esc stops one", async () => {
  const { open, prompts } = await desk();
  const terminal = await open();
  terminal.submit("!echo pub$((1+1))");
  await terminal.shows(/✓.*echo pub[\s\S]*pub2/);
  terminal.submit("!!echo sec$((1+2)); sleep 100");
  await terminal.shows("sec3");
  terminal.press("Escape");
  await terminal.shows(/aborted/);
  terminal.submit("go");
  const said = (await prompts(0)).join();
  expect(said).toContain("pub2");
  expect(said).not.toContain("sec");
});

test("Ctrl+G hands the prompt and the terminal to $EDITOR, and takes both back", async () => {
  const { open, write, cwd } = await desk();
  write("edit.sh", 'echo "editing: $(cat "$1")"; IFS= read more; printf "%s\\n" "$more" >>"$1"');
  const terminal = await open([], { env: { EDITOR: `sh ${cwd}/edit.sh` } });
  terminal.type("draft");
  terminal.press("C-g");
  await terminal.shows("editing: draft");
  expect(terminal.leftoverModes()).toEqual([]);
  terminal.type(" and more\r");
  await editorHolds(terminal, "draft and more");
});

test("keybindings.json rebinds, names its mistakes, and is read again by /reload", async () => {
  const { open, write } = await desk();
  write("../.reprise/keybindings.json", '\ufeff{ // mine\r\n "app.model.select": "f2", "app.exit": "ctrl+banana", }');
  const terminal = await open([], { columns: 160 });
  await terminal.shows('keybindings.json: "app.exit": "ctrl+banana" is not a key');
  terminal.press("F2");
  await terminal.shows("─ Model ─");
  terminal.press("Escape");
  write("../.reprise/keybindings.json", { "app.exit": ["f3"] });
  terminal.submit("/reload");
  await terminal.shows("Reloaded");
  terminal.submit("/hotkeys");
  await terminal.shows(/f3 +Quit/);
  terminal.press("F3");
  expect(await terminal.exited()).toBe(0);
});

test.skipIf(process.platform !== "linux")(
  "Ctrl+V pastes the clipboard's picture, and Ctrl+X copies the reply",
  async () => {
    const { open, write, read, server, cwd, home } = await desk();
    write("shot.png", PNG);
    write("bin/xclip", '#!/bin/sh\ncase "$*" in *image/png) cat shot.png;; *) cat >copied;; esac');
    chmodSync(`${cwd}/bin/xclip`, 0o755);
    const terminal = await open([], { env: { DISPLAY: "none", TMPDIR: home, PATH: `${cwd}/bin:${process.env.PATH}` } });
    terminal.press("C-v");
    await terminal.shows("reprise-clipboard-");
    await converse(terminal, "", "Done.");
    expect(server.requests[0]!.body.messages.at(-1).content[1].type).toBe("image_url");
    terminal.press("C-x");
    await terminal.shows("Copied");
    expect(read("copied")).toBe("Done.");
  },
);
