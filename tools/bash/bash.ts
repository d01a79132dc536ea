import { plural } from "../../events/common/wording.ts";
import { textResult } from "../../events/content.ts";
import type { ToolResult } from "../../events/messages.ts";
import type { ToolContext } from "../tool.ts";
import { formatSize, withNotes } from "../truncate.ts";
import { Capture, type Captured } from "./capture.ts";
import { type JobNews, startJob, tendJob } from "./job-calls.ts";
import type { Jobs } from "./jobs.ts";
import { runMovable } from "./movable.ts";
import type { Ending, ShellCommand } from "./run.ts";
import type { BashInput, BashToolDetails, BashToolOptions } from "./tool.ts";

const PROGRESS_MS = 100;

function resultOf({ tail, fullOutputPath, fullOutputError }: Captured, status: string, job?: string): ToolResult {
  let text = tail.content || "(no output)";
  const details: BashToolDetails = job ? { job } : {};
  if (tail.truncated) {
    const shown = tail.lastLinePartial
      ? `The last ${formatSize(tail.outputBytes)} of ${formatSize(tail.totalBytes)}.`
      : `The last ${tail.outputLines} of ${plural(tail.totalLines, "line")}.`;
    const rest = fullOutputPath
      ? `Full output: ${fullOutputPath}`
      : `The full output was not saved: ${fullOutputError}`;
    text = withNotes(text, [shown, rest]);
    Object.assign(details, fullOutputPath ? { fullOutputPath } : { fullOutputError });
    details.truncation = { ...tail, content: "" };
  }
  return textResult(withNotes(text, status ? [status] : []), job || tail.truncated ? details : undefined);
}

function statusOf({ exitCode, stoppedBy }: Ending, timeoutSeconds: number = 0): string {
  if (stoppedBy === "timeout") return `The command timed out after ${plural(timeoutSeconds, "second")} and was killed.`;
  if (stoppedBy === "abort") return "The command was aborted.";
  return exitCode === 0 ? "" : `The command exited with code ${exitCode}.`;
}

async function runInForeground(command: ShellCommand, context: ToolContext, jobs?: Jobs): Promise<ToolResult> {
  const started = performance.now();
  const capture = new Capture();
  let timer: NodeJS.Timeout | undefined;
  const onData = (data: Buffer): void => {
    capture.push(data);
    timer ??= setTimeout(() => {
      timer = undefined;
      context.progress(textResult(capture.peek()));
    }, PROGRESS_MS);
  };
  const call = { signal: context.signal, onData, printed: (): Buffer => Buffer.from(capture.peek()) };
  const ending = await runMovable(jobs, command, call).finally(() => clearTimeout(timer));
  const captured = capture.finish();
  if (ending.job)
    return resultOf(
      captured,
      `The user moved it to the background as ${ending.job}. You will be told when it ends.`,
      ending.job,
    );
  const result = resultOf(captured, statusOf(ending, command.timeoutSeconds));
  if (ending.exitCode !== 0) result.isError = true;
  if (ending.exitCode !== undefined)
    result.structuredContent = {
      output: captured.longTail,
      truncated: captured.isLongTailCut,
      ...(captured.fullOutputPath && { full_output_path: captured.fullOutputPath }),
      ...(captured.fullOutputError && { full_output_error: captured.fullOutputError }),
      exit_code: ending.exitCode,
      wall_time_seconds: Math.round((performance.now() - started) / 100) / 10,
    };
  return result;
}

function jobResult({ id, output, status, waits }: JobNews): ToolResult {
  return { ...resultOf(output, status, id), ...(waits && { waits }) };
}

export async function bash(
  cwd: string,
  args: BashInput,
  context: ToolContext,
  { jobs, timeoutSeconds, ...shell }: BashToolOptions,
): Promise<ToolResult> {
  const command = { ...shell, command: args.command, cwd };
  if (!(args.job || args.background || args.terminal || args.until || args.input))
    return runInForeground({ ...command, timeoutSeconds: args.timeout ?? timeoutSeconds }, context, jobs);
  if (!jobs) throw new Error("Background jobs are not available here. Leave out background and job.");
  if (args.job) return jobResult(await tendJob(jobs.get(args.job), args, context.signal));
  return jobResult(await startJob(jobs, { ...command, timeoutSeconds: args.timeout }, args, context.signal));
}
