import { parseArgs } from "node:util";
import { LogReader } from "../../actors/journal/reader.ts";
import { bodyOf, describeDivergence, Replay, type Replayed } from "../../actors/replay/replay.ts";
import { UsageError, UserError } from "../../events/errors.ts";
import { toPiHeader } from "../../projections/pi-entries.ts";
import { findLog } from "../find-log.ts";
import { Output, warn } from "../output.ts";
import { passagesOf } from "../passages.ts";
import type { CommandContext } from "../subcommand.ts";

export const summary = "Run a session's log back through the charts, and check it";

export const help = `Usage: reprise replay [log|id] [options]

Runs the log back through the charts with no network and no effect, checks each move and each
request's digest, and prints the conversation. With no log, it takes this folder's latest session.
A divergence is reported with its record, and the exit code is then 1.

  --requests        Print each request's body as it was sent, one a line
  --mode json       Print the events of the live run, less the streamed updates
`;

type Print = (replayed: Replayed) => string | Promise<string>;

const PRINTERS: Record<"text" | "json" | "requests", Print> = {
  text: ({ events }) => events.map(passagesOf).join(""),
  json: ({ events }) => events.map((event) => (event.type === "notice" ? "" : `${JSON.stringify(event)}\n`)).join(""),
  requests: async (replayed) => (replayed.request ? `${new TextDecoder().decode(await bodyOf(replayed))}\n` : ""),
};

async function verify(path: string, format: keyof typeof PRINTERS): Promise<number> {
  const log = new LogReader(path);
  const output = new Output();
  const replay = new Replay(log.header);
  let requests = 0;
  try {
    if (format === "json") await output.json(toPiHeader(log.header));
    for (const record of log.records()) {
      const replayed = replay.next(record);
      if (replayed.divergence) throw new UserError(describeDivergence(replayed.divergence));
      if (replayed.request) requests++;
      const text = await PRINTERS[format](replayed);
      if (text) await output.write(text);
      if (output.isClosed) return 1;
    }
    if (log.damage.length) return 1;
    if (format === "text")
      await output.write(
        `Replayed ${replay.state.seq} records and ${requests} requests. Every move and digest agrees.\n`,
      );
    return 0;
  } finally {
    await output.flush();
    for (const problem of log.damage.slice(0, 10)) warn(`${path}: ${problem}.`);
    log.close();
  }
}

export async function run(args: string[], context: CommandContext): Promise<number> {
  const options = { requests: { type: "boolean" }, mode: { type: "string", default: "text" } } as const;
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  if (positionals.length > 1) throw new UsageError("reprise replay takes one log.");
  if (values.mode !== "text" && values.mode !== "json")
    throw new UsageError(`--mode takes text or json here, not "${values.mode}".`);
  return verify(await findLog(positionals[0], context), values.requests ? "requests" : values.mode);
}
