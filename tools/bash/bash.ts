import { isAbsolute } from "node:path";
import { plural } from "../../events/common/wording.ts";
import { textResult } from "../../events/content.ts";
import type { ToolResult } from "../../events/messages.ts";
import { absolutePath, displayPath } from "../files/paths.ts";
import { type Caps, capsFor } from "../output/caps.ts";
import { present } from "../output/present.ts";
import type { ToolContext } from "../tool.ts";
import { withNotes } from "../truncate.ts";
import { Capture, type Captured } from "./capture.ts";
import { unattendedEnvironment } from "./environment.ts";
import { type JobNews, startJob, tendJob } from "./job-calls.ts";
import type { Jobs } from "./jobs.ts";
import { runMovable } from "./movable.ts";
import { outputText } from "./output-text.ts";
import { quote } from "./quote.ts";
import type { Ending, ShellCommand } from "./run.ts";
import type { Saved } from "./spool.ts";
import type { BashInput, BashToolOptions } from "./tool.ts";

const PROGRESS_MS = 100;

async function resultOf(captured: Captured, caps: Caps, status: string, job?: string): Promise<ToolResult> {
  const { text, details } = await present(captured, caps);
  return textResult(withNotes(text || "(no output)", status ? [status] : []), job ? { ...details, job } : details);
}

function statusOf({ exitCode, stoppedBy }: Ending, timeoutSeconds: number = 0): string {
  if (stoppedBy === "timeout") return `The command timed out after ${plural(timeoutSeconds, "second")} and was killed.`;
  if (stoppedBy === "abort") return "The command was aborted.";
  return exitCode === 0 ? "" : `The command exited with code ${exitCode}.`;
}

async function runInForeground(
  command: ShellCommand,
  context: ToolContext,
  caps: Caps,
  jobs?: Jobs,
): Promise<ToolResult> {
  const started = performance.now();
  const capture = new Capture({ sifts: true });
  let timer: NodeJS.Timeout | undefined;
  const onData = (data: Buffer): void => {
    capture.push(data);
    timer ??= setTimeout(() => {
      timer = undefined;
      context.progress(textResult(capture.peek()));
    }, PROGRESS_MS);
  };
  let captured: Captured | undefined;
  const printed = (): Buffer => {
    captured = capture.finish();
    const path = captured.start && captured.save().fullOutputPath;
    return Buffer.concat([Buffer.from(path ? `[What came before is in ${path}]\n` : ""), captured.end]);
  };
  const call = { signal: context.signal, onData, printed };
  let ending: Ending & { job?: string };
  try {
    ending = await runMovable(jobs, command, call);
  } finally {
    clearTimeout(timer);
    captured ??= capture.finish();
  }
  if (ending.job)
    return resultOf(
      captured,
      caps,
      `The user moved it to the background as ${ending.job}. You will be told when it ends.`,
      ending.job,
    );
  const result = await resultOf(captured, caps, statusOf(ending, command.timeoutSeconds));
  if (ending.exitCode !== 0) result.isError = true;
  const { fullOutputPath, fullOutputError } = (result.details ?? {}) as Saved;
  if (ending.exitCode !== undefined)
    result.structuredContent = {
      output: outputText(captured.end.toString()),
      truncated: captured.start !== undefined,
      ...(fullOutputPath && { full_output_path: fullOutputPath }),
      ...(fullOutputError && { full_output_error: fullOutputError }),
      exit_code: ending.exitCode,
      wall_time_seconds: Math.round((performance.now() - started) / 100) / 10,
    };
  return result;
}

async function jobResult({ id, output, status, waits }: JobNews, caps: Caps): Promise<ToolResult> {
  return { ...(await resultOf(output, caps, status, id)), ...(waits && { waits }) };
}

export async function bash(
  cwd: string,
  args: BashInput,
  context: ToolContext,
  { jobs, timeoutSeconds, caps: chosen, env: given, ...shell }: BashToolOptions,
): Promise<ToolResult> {
  // The shell changes folder itself: a sandbox may open the folder that `exec` is given, or map it to another machine.
  const folder = args.cwd && displayPath(cwd, absolutePath(cwd, args.cwd));
  const move = folder && `cd ${quote(isAbsolute(folder) ? folder : `./${folder}`)} || exit`;
  const commandPrefix = [shell.commandPrefix, move].filter(Boolean).join("\n") || undefined;
  const env = (): NodeJS.ProcessEnv =>
    unattendedEnvironment(args.command, typeof given === "function" ? given() : given);
  const command = { ...shell, command: args.command, commandPrefix, cwd, env };
  const caps = capsFor(context.model, chosen);
  if (!(args.job || args.background || args.terminal || args.until || args.input))
    return runInForeground({ ...command, timeoutSeconds: args.timeout ?? timeoutSeconds }, context, caps, jobs);
  if (!jobs) throw new Error("Background jobs are not available here. Leave out background and job.");
  if (args.job) return jobResult(await tendJob(jobs.get(args.job), args, context.signal), caps);
  return jobResult(await startJob(jobs, { ...command, timeoutSeconds: args.timeout }, args, context.signal), caps);
}
