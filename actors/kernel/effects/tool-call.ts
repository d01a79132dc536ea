import { klona } from "klona/json";
import { callActor } from "../../../events/actor-names.ts";
import { messageOf } from "../../../events/common/errors.ts";
import { asContent, errorResult, textOf } from "../../../events/content.ts";
import type { ToolResult } from "../../../events/messages.ts";
import { REFUSALS } from "../../../machines/refusals.ts";
import { messagesOf } from "../../../projections/conversation.ts";
import { callAt, type OpenCall } from "../../../projections/open-calls.ts";
import { namesOf } from "../../../projections/pi/event-stream.ts";
import { prepareArguments, validateArguments } from "../../../tools/arguments.ts";
import { fitImages } from "../../../tools/images.ts";
import { maskSecrets } from "../../../tools/secrets.ts";
import type { FileChange, Tool, ToolContext } from "../../../tools/tool.ts";
import { keyOf } from "../history/blobs.ts";
import type { Report, Run } from "./effect.ts";

/** Enough of a running tool's output to tell, after a crash, how far it came. */
const JOURNALLED_TAIL_CHARS = 2000;
/** Ends tools that call themselves. */
const DEEPEST_NESTING = 8;

export function openCall({ session, effect }: Run): OpenCall {
  const open = callAt(session.state.activity.calls, effect.actor);
  if (!open) throw new Error(`${effect.actor} is no open call.`);
  return open;
}

function toolOf(run: Run): Tool {
  const { call, parent } = openCall(run);
  const tool = run.host.toolFor(call.name, parent !== undefined);
  if (typeof tool === "string") throw new Error(tool);
  return tool;
}

export async function prepareCall(run: Run): Promise<Report> {
  const { call, parent } = openCall(run);
  const tool = run.host.toolFor(call.name, parent !== undefined);
  if (typeof tool === "string") return { type: "tool.rejected", error: tool };
  if (call.argumentsError) return { type: "tool.rejected", error: `This call did not run: ${call.argumentsError}` };
  const checked = await prepareArguments(tool, call.arguments);
  if ("error" in checked) return { type: "tool.rejected", error: checked.error };
  const { args } = checked;
  return {
    type: "tool.prepared",
    args: args === call.arguments ? undefined : args,
    access: tool.access ?? "any",
    sequential: tool.sequential ?? false,
    deadlineMs: Math.ceil(tool.deadlineMs?.(args) ?? run.session.state.activity.policy.deadlines.toolMs),
  };
}

/** Hooks may have changed the arguments, so they are validated again before the rules see them. */
export async function judgeCall(run: Run): Promise<Report> {
  const tool = toolOf(run);
  const checked = await validateArguments(tool, openCall(run).args);
  if ("error" in checked) return { type: "tool.rejected", error: checked.error };
  return { type: "tool.judged", ...(await run.host.judge(tool, checked.args)) };
}

function progressOf(run: Run): ToolContext["progress"] {
  const { session, host, effect } = run;
  let latest: ToolResult | undefined;
  run.flush = (): void => {
    const tail = latest && textOf(latest.content ?? []).slice(-JOURNALLED_TAIL_CHARS);
    if (tail && tail !== callAt(session.state.activity.calls, effect.actor)?.tail)
      run.report({ type: "tool.progressed", tail });
  };
  return (partial) => {
    const open = callAt(session.state.activity.calls, effect.actor);
    if (open?.stage !== "launched") return;
    const about = namesOf(session.state.activity, open);
    latest = maskSecrets(partial, host.models.secrets());
    session.publish({ type: "tool_execution_update", ...about, args: open.call.arguments, partialResult: latest });
    run.flushSoon();
  };
}

async function callTool(run: Run, name: string, args: Record<string, unknown>): Promise<ToolResult> {
  const { actor } = run.effect;
  if (actor.split(".").length > DEEPEST_NESTING)
    return errorResult(`Calls may be nested ${DEEPEST_NESTING} deep at most.`);
  try {
    const { call, made } = openCall(run);
    const isTaken = run.report({
      type: "tool.requested",
      call: { type: "toolCall", id: `${call.id}/${made.length + 1}`, name, arguments: args },
    });
    return isTaken ? await run.session.resultOf(callActor(actor, made.length)) : errorResult(REFUSALS.aborted);
  } catch (error) {
    return errorResult(messageOf(error));
  }
}

async function saveFile(run: Run, { path, before, after }: FileChange): Promise<void> {
  const { blobs } = run.host;
  const hashes = { before: before ? blobs.put(before) : null, after: keyOf(after) };
  if (!run.report({ type: "file.saved", path: run.host.files.nameOf(path), ...hashes }))
    throw new Error("The call was stopped before it changed the file.");
}

export async function runTool(run: Run): Promise<Report> {
  const { host, session, signal } = run;
  if (signal.aborted) return { type: "tool.finished", result: errorResult(REFUSALS.aborted) };
  const { call, args, parent } = openCall(run);
  const startedAt = host.clock.now();
  const context: ToolContext = {
    toolCallId: call.id,
    cwd: host.cwd,
    model: session.state.branch.model,
    signal,
    progress: progressOf(run),
    history: () => messagesOf(session.state.branch),
    beforeChange: (change) => saveFile(run, change),
    callTool: (name, nestedArgs) => callTool(run, name, nestedArgs),
  };
  let result: ToolResult;
  try {
    const { content, details, structuredContent, isError, usage, terminate } = await toolOf(run).execute(
      klona(args),
      context,
    );
    if (content === undefined) throw new Error(`${call.name} returned no content.`);
    const fitted = await fitImages(asContent(content), { resize: host.resizesImages() });
    // Only a calling tool reads structured content, which repeats the text at up to twenty times its size.
    result = { content: fitted, details, isError, usage, terminate, ...(parent && { structuredContent }) };
  } catch (error) {
    result = errorResult(messageOf(error));
  }
  return { type: "tool.finished", result, durationMs: Math.max(0, Math.round(host.clock.now() - startedAt)) };
}
