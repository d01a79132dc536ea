import { plainText } from "../events/common/plain-text.ts";

/** Prints a line of a subcommand's result. */
export function say(line: string): void {
  process.stdout.write(`${plainText(line)}\n`);
}
