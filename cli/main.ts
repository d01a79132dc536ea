import { homedir } from "node:os";
import { join } from "node:path";
import { messageOf, UserError } from "../events/errors.ts";
import { subcommands } from "./subcommand.ts";

export async function main([name = "", ...args]: string[]): Promise<void> {
  const agentDir = process.env.REPRISE_AGENT_DIR ?? join(homedir(), ".reprise");
  try {
    const command = await subcommands.get(name)?.();
    process.exitCode = (await command?.run(args, { cwd: process.cwd(), agentDir })) ?? 2;
  } catch (error) {
    process.stderr.write(`reprise: ${messageOf(error)}\n`);
    process.exitCode = error instanceof UserError ? error.exitCode : 1;
  }
}
