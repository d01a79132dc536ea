import { execFile } from "node:child_process";
import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { marked } from "marked";
import { expect, test } from "vitest";
import { scratchFolder, writeFile } from "../support/home.ts";
import { CACHE, PROGRAM } from "../support/program.ts";

const SEPARATOR = "--- next block ---";
const withoutRecordNumbers = (text: string) => text.replace(/record \d+/g, "record N");

test("the tutorial's commands succeed in one shell, and print what it shows", { timeout: 120_000 }, async () => {
  const blocks = marked.lexer(readFileSync("docs/tutorial.md", "utf8")).filter(({ type }) => type === "code");
  const steps = blocks.flatMap(({ lang, text }, index) => {
    const next = blocks[index + 1];
    return lang === "sh" ? { commands: text, shown: next?.lang === "text" ? next.text.split("\n") : [] } : [];
  });
  expect(steps.flatMap(({ shown }) => shown)).not.toEqual([]);

  const home = scratchFolder();
  chmodSync(writeFile(join(home, "bin/reprise"), `#!/bin/sh\nexec "${process.execPath}" "${PROGRAM}" "$@"`), 0o755);
  const script = ["exec </dev/null", ...steps.map(({ commands }) => `${commands}\necho "${SEPARATOR}"`)].join("\n");
  const env = { PATH: `${home}/bin:${process.env.PATH}`, HOME: home, TMPDIR: home, XDG_CACHE_HOME: CACHE };
  const { stdout } = await promisify(execFile)("sh", ["-ec", script], { cwd: home, env });

  const printed = withoutRecordNumbers(stdout).split(SEPARATOR);
  for (const [index, { commands, shown }] of steps.entries())
    for (const line of shown) expect(printed[index], commands).toContain(withoutRecordNumbers(line));
});
