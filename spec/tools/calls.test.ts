import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { parseArguments } from "../../providers/wire/tool-arguments.ts";
import { workspace } from "./workspace.ts";

const FILES = { f: "1\n2\n3\n4\n", "sub/g": "Sub\n" };

test.each([
  ["bash", { cmd: "cat g", workdir: "sub", description: "Look" }, "Sub\n"],
  ["bash", { command: ["bash", "-lc", "echo $((1+1))"], run_in_background: false }, "2\n"],
  ["bash", { command: ["echo", "a  'b'", "$HOME"] }, "a  'b' $HOME\n"],
  ["bash", { command: "sleep 300", timeout_ms: 100 }, /after 0.1 seconds/],
  ["bash", { command: "true; ls", cwd: "f" }, /^[^\n]*f: Not a directory\n\n.*code 1/],
  ["read", { file_path: "f", start_line: 2, end_line: 3 }, /^2\n3\n\n/],
  ["read", { path: "f", view_range: [3, -1] }, "3\n4\n"],
  ["read", { path: "f", tail_lines: 1 }, /^1\n.*Ignored: read has no parameter tail_lines/s],
  ["read", { path: "f", file_path: "sub/g" }, /no parameter file_path/],
  ["edit", { path: "f", edits: [{ old_str: "1", new_str: "0", line: 1 }] }, /Made 1 edit.*no parameter line/s],
  ["edit", { path: "f", old_string: "\n", new_string: ",", replace_all: true }, /Made 4 edits/],
  ["edit", { path: "f", edits: '[{"old_string":"1\n2","new_string":"\t"}]' }, /Made 1 edit/],
  ["grep", { query: "sub", "-i": true, include: "g" }, "sub/g:1: Sub"],
  ["read", { path: "sub/g.ts" }, /does not exist. These do: sub\/g\./],
  ["read", { path: "g" }, /These do: sub\/g\./],
  ["ls", { path: "Sub" }, /These do: sub\.|^g$/],
])("%s %j", async (tool, args, text) => {
  expect((await workspace(FILES).call(tool, args)).text).toEqual(
    typeof text === "string" ? text : expect.stringMatching(text),
  );
});

test("a parameter that may have been meant to hold a call back does", async () => {
  const { call, exists } = workspace();
  expect((await call("bash", { command: "touch a", dry_run: true })).text).toMatch(/no parameter dry_run/);
  expect((await call("write", { path: "a", content: "", append: true })).text).toMatch(/no parameter append/);
  expect(exists("a")).toBe(false);
});

test("a file that rules hide is not suggested", async () => {
  const { call } = workspace(FILES, { hiddenPaths: () => () => (path) => path.includes("/sub/") });
  expect((await call("read", { path: "g" })).text).toBe("Cannot read g: it does not exist.");
});

test("a raw line break in a string is repaired, and a cut string is not", () => {
  expect(parseArguments('{\n"a":"x\\"\n\ty"}')).toEqual({ arguments: { a: 'x"\n\ty' } });
  expect(parseArguments('{"a":"x\ny')).toHaveProperty("argumentsError");
});

test("commands find rg, and git waits for no editor", async () => {
  const { call, cwd, put } = workspace(FILES);
  put("editor", "touch opened");
  execFileSync(
    "sh",
    [
      "-c",
      "git init -q; git config user.name A; git config user.email a@example.invalid; git config core.editor 'sh editor'; git add f",
    ],
    { cwd },
  );
  expect((await call("bash", { command: "git commit; ls opened" })).text).toMatch(/-m or -F.*No such file/s);
  expect((await call("bash", { command: "PATH=${PATH##*:} rg -c Sub sub/g" })).text).toBe("1\n");
});
