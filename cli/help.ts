import type { Plugin } from "../actors/sdk/index.ts";
import { FLAG_GROUPS, type Flag } from "./flags.ts";
import { subcommands } from "./subcommand.ts";

const USAGE = `reprise: a coding agent whose every step is logged and can be replayed

Usage:
  reprise [options] [@file...] [message...]    in the terminal UI
  reprise -p [options] [@file...] <message>    once; piped input joins the message
  reprise <command> [--help]`;

const EXIT_CODES = "Exit codes: 0 done, 1 failed or stopped, 2 usage, 130 interrupted.";

function section(heading: string, rows: [string, string][]): string {
  return [`${heading}:`, ...rows.map(([name, about]) => `  ${name.padEnd(34)} ${about}`)].join("\n");
}

function flagRow([name, { short, value, about }]: [string, Flag]): [string, string] {
  return [[short && `-${short},`, `--${name}`, value].filter(Boolean).join(" "), about];
}

export async function helpText(extensionFlags: NonNullable<Plugin["flags"]>): Promise<string> {
  const commands = await Promise.all(
    [...subcommands].map(async ([name, load]): Promise<[string, string]> => [name, (await load()).summary]),
  );
  const added = extensionFlags.map(({ name, description = "", type }) =>
    flagRow([name, { about: description, value: type === "string" ? "<value>" : undefined }]),
  );
  return [
    USAGE,
    section("Commands", commands),
    ...Object.entries(FLAG_GROUPS).map(([heading, flags]) => section(heading, Object.entries(flags).map(flagRow))),
    ...(added.length ? [section("From extensions", added)] : []),
    EXIT_CODES,
  ].join("\n\n");
}
