import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import {
  bodyOf,
  type Divergence,
  describeDivergence,
  openScratch,
  Replay,
  type Replayed,
} from "../../actors/archive/index.ts";
import { createAgent } from "../../actors/create-agent.ts";
import { LogReader } from "../../actors/kernel/index.ts";
import type { RerunOptions } from "../../actors/sdk/index.ts";
import { describeDifference, rerun } from "../../actors/sdk/index.ts";
import { UsageError, UserError } from "../../events/common/errors.ts";
import { plainText } from "../../events/common/plain-text.ts";
import { plural } from "../../projections/inspect/words.ts";
import { toPiHeader } from "../../projections/pi/entries.ts";
import { statOf } from "../../tools/files/local.ts";
import { findLogOrDemo } from "../demo-log.ts";
import { jsonLine, Output, warn } from "../output.ts";
import { passagesOf } from "../passages.ts";
import { historyOf, warnOfEach } from "../project-history.ts";
import { onStopSignal } from "../signals.ts";
import type { CommandContext } from "../subcommand.ts";

export const summary = "Run a session's log back through the charts, and check it";

export const help = `Usage: reprise replay [log|id] [options]

Runs the log back through the charts with no network and no effect, checks each move and each
request's digest, and prints the conversation. With no log, it takes this folder's latest session.
A divergence is reported with its record, and the exit code is then 1. Where another version of
reprise wrote the log, its requests are checked and its moves are not.

  --requests        Print each request's body as it was sent, one a line
  --mode json       Print the events of the live run, less the streamed updates
  --play            Watch it in the terminal UI. Space pauses, the arrows step, [ and ] or a
                    number go to a turn, and - and + set the speed
  --rerun [folder]  Use the session as a regression test: see below

--rerun RUNS THE LOG'S COMMANDS AND EDITS FOR REAL, with your rights, in that folder, or else in
a scratch copy of the project as the session found it. Give it only a log that you trust. The model's
replies and the user's actions come from the log, so no model is called; tools, hooks and
extensions run. At the first result that differs it shows the difference, and exits with 1.

  -e, --extension <path>  With --rerun: load this extension too; may repeat
  -a, --approve           With --rerun: trust the folder's own settings and extensions
`;

type Print = (replayed: Replayed) => string | Promise<string>;

const PRINTERS: Record<"text" | "json" | "requests", Print> = {
  text: ({ events }) => events.map(passagesOf).join(""),
  json: ({ events }) => events.map((event) => (event.type === "notice" ? "" : jsonLine(event))).join(""),
  requests: async (replayed) => (replayed.request ? `${new TextDecoder().decode(await bodyOf(replayed))}\n` : ""),
};

interface Checked {
  requests: number;
  unchecked: number;
  foreign: number;
  difference?: Divergence;
}

function verdictOn(records: number, { requests, unchecked, foreign, difference }: Checked): string {
  const lines = [
    `Replayed ${records} records and ${requests} requests. Every ${foreign ? "" : "move and "}digest agrees.`,
    foreign && `Another version wrote ${plural(foreign, "record")}, whose moves were not compared.`,
    difference &&
      `Today's charts would first decide otherwise at record ${difference.seq}: ${JSON.stringify(difference.found)} in place of ${JSON.stringify(difference.expected)}.`,
    unchecked && `Unchecked, since the log does not hold their wording: ${plural(unchecked, "request")}.`,
  ];
  return `${lines.filter(Boolean).join("\n")}\n`;
}

async function verify(path: string, format: keyof typeof PRINTERS): Promise<number> {
  const log = new LogReader(path);
  const output = new Output();
  const replay = new Replay(log.header);
  const checked: Checked = { requests: 0, unchecked: 0, foreign: 0 };
  try {
    if (format === "json") await output.json(toPiHeader(log.header));
    for (const record of log.records()) {
      const replayed = replay.next(record);
      if (replayed.divergence) throw new UserError(describeDivergence(replayed.divergence));
      checked.requests += Number(replayed.request !== undefined);
      checked.unchecked += Number(replayed.isUnchecked);
      checked.foreign += Number(replayed.isForeign);
      checked.difference ??= replayed.difference;
      const text = await PRINTERS[format](replayed);
      if (text) await output.write(text);
      if (output.isClosed) return 1;
    }
    if (log.damage.length) return 1;
    if (format === "text") await output.write(verdictOn(replay.state.seq, checked));
    return 0;
  } finally {
    await output.flush();
    for (const problem of log.damage.slice(0, 10)) warn(`${path}: ${problem}.`);
    if (log.tornLine) warn(`${path}: line ${log.tornLine} was only partly written, and is left out.`);
    log.close();
  }
}

async function rerunIn(cwd: string, path: string, options: Omit<RerunOptions, "cwd">): Promise<number> {
  if (!statOf(cwd)?.isDirectory()) throw new UserError(`${cwd} is not a folder.`);
  const output = new Output();
  const stop = new AbortController();
  onStopSignal((exitCode) => stop.abort(exitCode));
  const onSame = (title: string): void => void output.write(`same  ${plainText(title)}\n`);
  const { same, difference } = await rerun(
    path,
    {
      ...options,
      cwd: realpathSync(cwd),
      signal: stop.signal,
      onSame,
      onWarning: warn,
    },
    createAgent,
  );
  const verdict = difference ? describeDifference(difference) : `Compared ${plural(same, "result")}. None has changed.`;
  if (!stop.signal.aborted) output.write(`${same ? "\n" : ""}${plainText(verdict)}\n`);
  await output.flush();
  return stop.signal.aborted ? stop.signal.reason : Number(difference !== undefined);
}

const OPTIONS = {
  requests: { type: "boolean" },
  mode: { type: "string" },
  play: { type: "boolean" },
  rerun: { type: "string" },
  extension: { type: "string", short: "e", multiple: true },
  approve: { type: "boolean", short: "a" },
} as const;

export async function run(args: string[], context: CommandContext): Promise<number> {
  const inScratch = args.findIndex((word, at) => word === "--rerun" && (args[at + 1]?.startsWith("-") ?? true));
  const { values, positionals } = parseArgs({
    args: inScratch < 0 ? args : args.with(inScratch, "--rerun=."),
    options: OPTIONS,
    allowPositionals: true,
  });
  const { mode = "text", extension = [], approve } = values;
  const uses = (["requests", "mode", "play", "rerun"] as const).filter((name) => values[name] !== undefined);
  if (positionals.length > 1) throw new UsageError("reprise replay takes one log.");
  if (uses.length > 1) throw new UsageError(`--${uses[0]} and --${uses[1]} do not go together.`);
  if (mode !== "text" && mode !== "json") throw new UsageError(`--mode takes text or json here, not "${mode}".`);
  if (values.rerun === "") throw new UsageError("--rerun needs a folder.");
  if (!values.rerun && (approve || extension.length))
    throw new UsageError("--extension and --approve are for --rerun.");

  const { cwd, agentDir } = context;
  const path = await findLogOrDemo(positionals[0], context);
  if (values.play) return (await import("../tui/player/play.ts")).playSession(path, context);
  if (!values.rerun) return verify(path, values.requests ? "requests" : mode);
  // A path is meant from here, though the agent works elsewhere.
  const extensions = extension.map((name) => (existsSync(resolve(cwd, name)) ? resolve(cwd, name) : name));
  const options = { agentDir, approve, resources: { extensions } };
  if (inScratch < 0) return rerunIn(resolve(cwd, values.rerun), path, options);
  const scratch = await openScratch(await historyOf(path, context), [], (name) => warn(`Copying ${name}`));
  try {
    warnOfEach(await scratch.moveTo(0), "Missing: ");
    return await rerunIn(scratch.folder, path, options);
  } finally {
    scratch.close();
  }
}
