import { expect, test } from "vitest";
import { applyReplacements, planEdits } from "../../tools/edit/plan.ts";
import { encodingOf } from "../../tools/files/encoding.ts";
import { judgeCall } from "../../tools/permissions/judge.ts";
import { ruleProblem } from "../../tools/permissions/rules.ts";
import { maskSecrets } from "../../tools/secrets.ts";
import { fuzz } from "./fuzz.ts";

const cwd = import.meta.dirname;
const verdictOn = async (name: string, args: Record<string, unknown>, deny: string[]) =>
  (await judgeCall({ tool: { name }, args, cwd, rules: [{ deny }] })).verdict;

fuzz(
  "whatever follows a denied command, the line does not run unasked",
  [
    "a;",
    "|",
    "&&",
    "(",
    ")",
    "$(",
    "`",
    "{ ",
    "${",
    "$((",
    '"',
    "'",
    "\\",
    "<<E\n",
    ">f ",
    "<(",
    "#",
    "[",
    "[[ ",
    "if ",
    "eval ",
    "env ",
    "sh -c ",
    "cd a;",
    "find -exec ",
    "a/",
    "{a,",
  ],
  async (rest) => {
    const command = `git push\n${rest}`;
    expect(await verdictOn("bash", { command }, ["bash(git push *)", "read(.env)"])).not.toBe("allow");
  },
);

test.each([
  ["long", `echo ${"a".repeat(2e6)}`],
  ["many", "true;".repeat(6000)],
  ["deep", `${"( ".repeat(200)}true${" )".repeat(200)}`],
  ["wrapped", `${"env ".repeat(10)}true`],
  ["full of actions", "find -exec ".repeat(10_000)],
])("a command line that is too %s to judge is asked about", async (_how, command) => {
  expect(await verdictOn("bash", { command }, ["bash(git push *)"])).toBe("ask");
});

fuzz(
  "a rule is refused when it is read, or can judge any call",
  ["*", "**/", "/", "\\", "(", ")", "[", "]", "{", "}", "{a,b}", "!", "?", "+(", "|", "~", "..", "file://", "%"],
  async (text) => {
    const rule = `${text})`;
    if (ruleProblem(rule)) return;
    expect(await verdictOn("read", { path: "a/b" }, [rule, "read(a/b)"])).toBe("deny");
    expect(await verdictOn("bash", { command: "ls a" }, [rule, "bash(ls a)"])).toBe("deny");
  },
  ["read(", "bash("],
);

fuzz(
  "an edit changes only what it found, or says why not",
  ["\r\n", "\r", " \n", "\t", "’", "'", "—", "\u00a0", "b"],
  (text, size) => {
    const bytes = Buffer.from(`start\n${text.replaceAll("\0", "")}\nend`);
    const encoding = encodingOf(bytes);
    const file = encoding.encode(bytes.toString())!;
    const oldText = [...bytes.toString()].slice(-size).join("").replaceAll("’", "'");
    let planned: ReturnType<typeof planEdits>;
    try {
      planned = planEdits(file, encoding, [{ oldText, newText: "NEW" }]);
    } catch (error) {
      return expect(String(error)).toMatch(/Nothing was changed/);
    }
    const { start, end } = planned[0]!;
    expect(applyReplacements(file, planned, 0, file.length)).toBe(`${file.slice(0, start)}NEW${file.slice(end)}`);
    const words = (units: string) => units.replace(/[^a-z]/g, "");
    expect(words(file.slice(start, end))).toBe(words(oldText));
  },
);

const SECRET = "sk-made-up-0123456789";
fuzz("no whole credential survives masking", [SECRET, SECRET.slice(0, 9), SECRET.slice(9), "…", "\n\n["], (text) =>
  expect(maskSecrets(text, [SECRET])).not.toContain(SECRET),
);
