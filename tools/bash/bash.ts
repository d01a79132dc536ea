import { plural } from "../../events/common/wording.ts";
import { textResult } from "../../events/content.ts";
import type { ToolResult } from "../../events/messages.ts";
import type { ToolContext } from "../tool.ts";
import { formatSize, withNotes } from "../truncate.ts";
import { Capture, type Captured } from "./capture.ts";
import type { Jobs } from "./jobs.ts";
import { type Ending, execute, type ShellCommand } from "./run.ts";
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

async function runInForeground(command: ShellCommand, context: ToolContext): Promise<ToolResult> {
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
  const ending = await execute({ ...command, signal: context.signal }, { onData }).finally(() => clearTimeout(timer));
  const captured = capture.finish();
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

async function tendJob(jobs: Jobs, id: string, args: BashInput, signal: AbortSignal): Promise<ToolResult> {
  if (args.command === "stop") await jobs.stop(id);
  else if (args.command !== "output")
    throw new Error('With job, command must be "output" or "stop". Leave job out to run a command.');
  const { job, output } = await jobs.read(id, (args.timeout ?? 0) * 1000, signal);
  const states = { running: "is still running", stopped: "was stopped", exited: `exited with code ${job.exitCode}` };
  return resultOf(output, `${id} ${states[job.status]}.`, id);
}

export async function bash(
  cwd: string,
  args: BashInput,
  context: ToolContext,
  { jobs, timeoutSeconds, ...shell }: BashToolOptions,
): Promise<ToolResult> {
  const command = { ...shell, command: args.command, cwd };
  if (!args.job && !args.background)
    return runInForeground({ ...command, timeoutSeconds: args.timeout ?? timeoutSeconds }, context);
  if (!jobs) throw new Error("Background jobs are not available here. Leave out background and job.");
  if (args.job) return tendJob(jobs, args.job, args, context.signal);
  context.signal.throwIfAborted();
  const { id } = await jobs.start({ ...command, timeoutSeconds: args.timeout });
  const advice = `Call bash with job "${id}" and the command "output" or "stop". You will be told when it ends.`;
  return textResult(`Started ${id}. ${advice}`, { job: id });
}
