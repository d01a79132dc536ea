import { parseArgs } from "node:util";
import { plainText } from "../../events/common/plain-text.ts";
import type { CommandContext } from "../subcommand.ts";

export const summary = "Check the configuration, credentials, shell and terminal";

export const help = `Usage: reprise doctor

Checks what reprise needs in this folder, and says how to mend what is wrong. It sends nothing to
any model and prints no key. The exit code is 1 if it finds a problem; warnings do not count.
`;

const MARKS = { ok: "ok     ", warning: "warning", problem: "PROBLEM" };

export async function run(args: string[], context: CommandContext): Promise<number> {
  parseArgs({ args });
  const { diagnose } = await import("../doctor/checks.ts");
  let problems = 0;
  for await (const [heading, findings] of diagnose(context)) {
    const lines = findings.map(
      ({ level, text }) => `  ${MARKS[level]}  ${plainText(text).replace(/\n(?=.)/g, "\n           ")}`,
    );
    process.stdout.write(`${heading}\n${lines.join("\n")}\n`);
    problems += findings.filter(({ level }) => level === "problem").length;
  }
  return problems ? 1 : 0;
}
