import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { maskedNotice } from "../../actors/archive/index.ts";
import { readLog } from "../../actors/kernel/index.ts";
import { UsageError } from "../../events/common/errors.ts";
import { plainText } from "../../events/common/plain-text.ts";
import { openInBrowser } from "../../providers/credentials/browser.ts";
import { contextFor, findLogOrDemo } from "../demo-log.ts";
import { warn } from "../output.ts";
import { say } from "../say.ts";
import { heldCredentials, offerForce } from "../sharing.ts";
import { onStopSignal } from "../signals.ts";
import type { CommandContext } from "../subcommand.ts";

export const summary = "See a session's time, money, files and statecharts, in the browser";

export const help = `Usage: reprise inspect [log|id] [log|id] [options]

Opens the debugger on a session, and follows it if it is running. With no log, it takes this
folder's latest session, and with two it compares them.
The page is served on 127.0.0.1 behind a random token, until Ctrl+C.

  --out <file>      Write one self-contained page instead. It holds the whole session and the files that
                    it changed, masked as an export is
  --force           With --out, replace a file that exists
  --at <record>     Open the page at this record
  --port <number>   Listen on this port, and not on a free one
  --no-open         Print the address, and start no browser
`;

export async function run(args: string[], context: CommandContext): Promise<number> {
  const options = {
    out: { type: "string" },
    force: { type: "boolean" },
    at: { type: "string" },
    port: { type: "string", default: "0" },
    "no-open": { type: "boolean" },
  } as const;
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  if (positionals.length > 2) throw new UsageError("reprise inspect takes one log, or two to compare.");
  if (!/^\d+$/.test(values.port) || Number(values.port) > 65_535)
    throw new UsageError(`--port takes a number up to 65535, not "${values.port}".`);
  if (values.at !== undefined && (!/^\d+$/.test(values.at) || values.out !== undefined))
    throw new UsageError("--at takes a record's number, and does not go with --out.");
  const path = await findLogOrDemo(positionals[0], context);
  const other = positionals[1] === undefined ? undefined : await findLogOrDemo(positionals[1], context);
  const place = contextFor(path, context);
  // What is no log is refused here, and not by an empty page.
  for (const log of [path, other ?? path]) readLog(log, () => {});

  if (values.out !== undefined) {
    const file = resolve(context.cwd, values.out);
    const { saveInspector } = await import("../inspector/save.ts");
    const secrets = await heldCredentials(context);
    const count = await saveInspector(path, file, { ...place, other, secrets, overwrite: values.force }).catch(
      offerForce,
    );
    if (count) warn(maskedNotice(count));
    say(`Wrote ${file}`);
    return 0;
  }
  const { serveInspector } = await import("../inspector/server.ts");
  const inspector = await serveInspector(path, { ...place, other, port: Number(values.port) });
  const url = inspector.url + (values.at ? `#${values.at}/files` : "");
  const stopped = new Promise(onStopSignal);
  process.stdout.write(`Inspecting ${plainText(path)}\n\n  ${url}\n\nPress Ctrl+C to stop.\n`);
  if (!values["no-open"] && process.stdout.isTTY) openInBrowser(url);
  await stopped;
  inspector.close();
  return 0;
}
