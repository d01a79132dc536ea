import { parseArgs } from "node:util";
import { type History, openScratch, patchOf, type Scratch } from "../../actors/archive/index.ts";
import { UsageError, UserError } from "../../events/common/errors.ts";
import { oneLine, plural } from "../../events/common/wording.ts";
import { bisect, type Verdict } from "../../projections/history/bisect.ts";
import { isAgents, type Step, titleOf } from "../../projections/history/steps.ts";
import { quote } from "../../tools/bash/quote.ts";
import { runShell } from "../../tools/bash/run.ts";
import { warn } from "../output.ts";
import { historyOf, recordIn, warnOfEach } from "../project-history.ts";
import { say } from "../say.ts";
import { onStopSignal } from "../signals.ts";
import type { CommandContext } from "../subcommand.ts";

export const summary = "Find the call after which a command first fails";

export const help = `Usage: reprise bisect [log|id] [options] -- <command>

Runs the command in scratch copies of the project as it was during the session, and prints the call
after which it first fails. The project itself is not touched. A command in one word goes to the shell.
Exit code 0 means that it passes, and 125 that this copy cannot be tested.

  --from <record>  A record at which the command passes; by default the start
  --to <record>    A record at which it fails; by default the last
  --with <path>    Copy this ignored file or folder in too; may repeat

node_modules, .venv, venv and vendor are copied from the project as it is now, once. If the session
changed the dependencies, install them in the command: -- 'npm ci && npm test'
`;

const OPTIONS = { from: { type: "string" }, to: { type: "string" }, with: { type: "string", multiple: true } } as const;
const MAX_DIFF_LINES = 200;
const MAX_OUTPUT_LINES = 20;
const CANNOT_BE_TESTED = 125;

const indented = (text: string): string => text.trimEnd().replace(/^/gm, "  ");

async function report(history: History, step: Step, output: string | undefined): Promise<void> {
  const { id } = history.header;
  const lines = Buffer.concat((await patchOf(history, step.changes)).pieces)
    .toString()
    .split("\n");
  const rest = `... reprise diff ${id} --from ${step.seq - 1} --to ${step.seq} prints all ${lines.length} lines.`;
  const diff = [...lines.slice(0, MAX_DIFF_LINES), ...(lines.length > MAX_DIFF_LINES ? [rest] : [])].join("\n");
  const sections = [
    [`The command first fails after record ${step.seq}`, titleOf(step)],
    ["For the prompt", isAgents(step) && oneLine(step.prompt, 500)],
    ["The model had said", isAgents(step) && step.words],
    ["It changed", diff || step.changes.map(({ path }) => path).join("\n")],
    ["The command then printed", output],
    ["In the debugger", `reprise inspect ${id} --at ${step.seq}`],
  ];
  say(sections.flatMap(([heading, text]) => (text ? `${heading}:\n${indented(text)}` : [])).join("\n\n"));
}

async function search(
  history: History,
  scratch: Scratch,
  command: string,
  from: number,
  steps: Step[],
): Promise<Step[]> {
  const stop = new AbortController();
  onStopSignal((exitCode) => stop.abort(Object.assign(new UserError("The search was stopped."), { exitCode })));
  const outputs = new Map<number, string>();
  const test = async (seq: number, what: string): Promise<Verdict> => {
    warnOfEach(await scratch.moveTo(seq), `Missing at record ${seq}: `);
    const { exitCode, output } = await runShell({ command, cwd: scratch.folder, signal: stop.signal });
    stop.signal.throwIfAborted();
    const verdict = exitCode === 0 ? "passes" : exitCode === CANNOT_BE_TESTED ? "skipped" : "fails";
    outputs.set(seq, output.trimEnd().split("\n").slice(-MAX_OUTPUT_LINES).join("\n"));
    warn(`${verdict.padEnd(7)} at record ${seq}, ${what}`);
    return verdict;
  };
  const last = steps.at(-1)?.seq ?? from;
  if ((await test(last, "the end")) !== "fails")
    throw new UserError("The command does not fail at the end, so there is nothing to find.");
  if ((await test(from, "the start")) !== "passes") {
    const advice = "Name a later record with --from, or bring ignored files along with --with.";
    throw new UserError(
      `The command does not pass at the start. ${advice}\n${indented(outputs.get(from) ?? "")}`.trimEnd(),
    );
  }
  const found = await bisect(steps, (step, left) =>
    test(step.seq, `about ${left} to go: ${oneLine(titleOf(step), 60)}`),
  );
  const [only, ...others] = found;
  if (only && !others.length) await report(history, only, outputs.get(only.seq));
  return found;
}

export async function run(args: string[], context: CommandContext): Promise<number> {
  const end = args.indexOf("--");
  const words = end < 0 ? [] : args.slice(end + 1);
  const command = words.length === 1 ? words[0] : words.map(quote).join(" ");
  if (!command) throw new UsageError("reprise bisect needs a command, as in: reprise bisect -- npm test");
  const { values, positionals } = parseArgs({ args: args.slice(0, end), options: OPTIONS, allowPositionals: true });
  if (positionals.length > 1) throw new UsageError("reprise bisect takes one session.");
  const history = await historyOf(positionals[0], context);
  const [from = 0, to = history.length] = [recordIn(history, "from", values.from), recordIn(history, "to", values.to)];
  const steps = history.steps.filter(({ seq }) => seq > from && seq <= to);
  if (!steps.length) throw new UserError(`No change to a file is recorded between records ${from} and ${to}.`);
  warn(`${plural(steps.length, "step")} changed files.`);
  const scratch = await openScratch(history, values.with ?? [], (path) => warn(`Copying ${path}`));
  const found = await search(history, scratch, command, from, steps).finally(() => scratch.close());
  if (found.length === 1) return 0;
  say("Some copies could not be tested. The command first fails after one of these:");
  for (const step of found) say(`  record ${step.seq}: ${oneLine(titleOf(step))}`);
  return 1;
}
