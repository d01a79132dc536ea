import { klona } from "klona/json";
import { callActor } from "../../../events/actor-names.ts";
import { messageOf } from "../../../events/common/errors.ts";
import type { Fields } from "../../../events/common/json.ts";
import { asContent, errorResult, textOf } from "../../../events/content.ts";
import type { FileChange } from "../../../events/entries.ts";
import { holdsStub } from "../../../events/log-address.ts";
import type { ToolResult } from "../../../events/messages.ts";
import { mayChange, type Traits } from "../../../events/subjects.ts";
import { REFUSALS } from "../../../machines/refusals.ts";
import { messagesOf } from "../../../projections/conversation.ts";
import { callAt, isChanging, type OpenCall } from "../../../projections/open-calls.ts";
import { recall } from "../../../projections/recall.ts";
import { seenVersion } from "../../../projections/seen-files.ts";
import { type CheckedArguments, prepareArguments, validateArguments } from "../../../tools/arguments.ts";
import { fitImages } from "../../../tools/images.ts";
import { maskSecrets, SECRET_MASK } from "../../../tools/secrets.ts";
import type { FileChange as FileWrite, Tool, ToolContext } from "../../../tools/tool.ts";
import { namesItsFiles } from "../history/recorder.ts";
import type { Report, Work } from "./effect.ts";

/** Enough of a running tool's output to tell, after a crash, how far it came. */
const JOURNALLED_TAIL_CHARS = 2000;
const LONGEST_STRUCTURED_CHARS = 100_000;
/** Ends tools that call themselves. */
const DEEPEST_NESTING = 8;

const MASK_REFUSAL =
  `This call did not run: it contains ${SECRET_MASK}, which stands for a credential that is hidden from you, and would ` +
  "replace the real one. Use edit on the text around it, or leave that text out.";

const STUB_REFUSAL =
  "This call did not run: one of its arguments is the note that stands for shelved text. Write the text itself.";

export function openCall({ session, effect }: Work): OpenCall {
  const open = callAt(session.state.activity.calls, effect.actor);
  if (!open) throw new Error(`${effect.actor} is no open call.`);
  return open;
}

function toolOf(work: Work): Tool {
  const { call, parent } = openCall(work);
  const tool = work.host.toolFor(call.name, parent !== undefined);
  if (typeof tool === "string") throw new Error(tool);
  return tool;
}

/** The mask and a stub stand for what the model is not shown. Written anywhere, they would take the real text's place. */
async function check(
  tool: Tool,
  checked: CheckedArguments,
  { host }: Work,
): Promise<(Traits & { args: Fields }) | string> {
  if ("error" in checked) return checked.error;
  const { args } = checked;
  const traits = { access: tool.access ?? "any", subjects: await tool.subjects?.(args, host.cwd) };
  const text = mayChange(traits) ? JSON.stringify(args) : "";
  if (!tool.resolvesMask && text.includes(SECRET_MASK) && host.models.secrets().length) return MASK_REFUSAL;
  return holdsStub(text) ? STUB_REFUSAL : { ...traits, args };
}

export async function prepareCall(work: Work): Promise<Report> {
  const { call, parent } = openCall(work);
  const tool = work.host.toolFor(call.name, parent !== undefined);
  if (typeof tool === "string") return { type: "tool.rejected", error: tool };
  if (call.argumentsError) return { type: "tool.rejected", error: `This call did not run: ${call.argumentsError}` };
  const given = work.session.unmasked(call.arguments);
  const checked = await check(tool, await prepareArguments(tool, given), work);
  if (typeof checked === "string") return { type: "tool.rejected", error: checked };
  const { args, access, subjects } = checked;
  return {
    type: "tool.prepared",
    name: tool.name === call.name ? undefined : tool.name,
    args: args === given ? undefined : args,
    access,
    subjects,
    sequential: tool.sequential ?? false,
    deadlineMs: Math.ceil(tool.deadlineMs?.(args) ?? work.session.state.activity.policy.deadlines.toolMs),
  };
}

/** Hooks may have changed the arguments, so they are checked again before the rules see them. */
export async function judgeCall(work: Work): Promise<Report> {
  const { host, session } = work;
  const [tool, open] = [toolOf(work), openCall(work)];
  const checked = await check(tool, await validateArguments(tool, session.unmasked(open.args)), work);
  if (typeof checked === "string") return { type: "tool.rejected", error: checked };
  const { args, subjects } = checked;
  const judgement = await host.judge(tool, args, subjects, session.state.activity.guards);
  const isAsPrepared = JSON.stringify(subjects) === JSON.stringify(open.subjects);
  return { type: "tool.judged", ...judgement, subjects: isAsPrepared ? undefined : subjects };
}

function progressOf(work: Work): ToolContext["progress"] {
  const { session, host, effect } = work;
  let latest: ToolResult | undefined;
  work.onFlush(() => {
    const tail = latest && textOf(latest.content ?? []).slice(-JOURNALLED_TAIL_CHARS);
    if (tail && tail !== callAt(session.state.activity.calls, effect.actor)?.tail)
      work.report({ type: "tool.progressed", tail });
  });
  return (partial) => {
    const open = callAt(session.state.activity.calls, effect.actor);
    if (open?.stage !== "launched") return;
    latest = maskSecrets(partial, host.models.secrets());
    session.publish({ type: "call.progressed", actor: effect.actor, partial: latest });
    work.flushSoon();
  };
}

async function callTool(work: Work, name: string, args: Record<string, unknown>): Promise<ToolResult> {
  const { actor } = work.effect;
  if (actor.split(".").length > DEEPEST_NESTING)
    return errorResult(`Calls may be nested ${DEEPEST_NESTING} deep at most.`);
  try {
    const { call, made } = openCall(work);
    const isTaken = work.report({
      type: "tool.requested",
      call: { type: "toolCall", id: `${call.id}/${made.length + 1}`, name, arguments: args },
    });
    return isTaken ? await work.session.resultOf(callActor(actor, made.length)) : errorResult(REFUSALS.aborted);
  } catch (error) {
    return errorResult(messageOf(error));
  }
}

async function saveFile(work: Work, write: FileWrite): Promise<FileChange> {
  const change = await work.session.recorder.keep(write);
  if (!work.report({ type: "file.saved", ...change }))
    throw new Error("The call was stopped before it changed the file.");
  // Only this record can tell, after a power cut, that the file was being written.
  await work.session.recorder.flush();
  return change;
}

async function execute(work: Work): Promise<Report> {
  const { host, session } = work;
  if (work.isStopped) return { type: "tool.finished", result: errorResult(REFUSALS.aborted) };
  const { call, args, parent } = openCall(work);
  const startedAt = host.clock.now();
  const written: FileChange[] = [];
  const context: ToolContext = {
    toolCallId: call.id,
    cwd: host.cwd,
    model: session.state.branch.model,
    signal: work.signal(),
    progress: progressOf(work),
    history: () => messagesOf(session.state.branch),
    seenVersion: (names) => seenVersion(session.state.branch, names),
    recall: (address) => recall(session.tree().pathTo(session.state.branch.leafId), address),
    secrets: () => host.models.secrets(),
    beforeChange: async (write) => void written.push(await saveFile(work, write)),
    callTool: (name, nestedArgs) => callTool(work, name, nestedArgs),
  };
  let result: ToolResult;
  try {
    const { content, details, structuredContent, isError, usage, terminate, waits } = await toolOf(work).execute(
      klona(session.unmasked(args)),
      context,
    );
    if (content === undefined) throw new Error(`${call.name} returned no content.`);
    const fitted = await fitImages(asContent(content), { resize: host.resizesImages() });
    // Structured content repeats the text at up to twenty times its size. Only a calling tool gets that much of it.
    const isKept = parent || (JSON.stringify(structuredContent)?.length ?? 0) <= LONGEST_STRUCTURED_CHARS;
    result = { content: fitted, details, isError, usage, terminate, waits, ...(isKept && { structuredContent }) };
  } catch (error) {
    result = errorResult(messageOf(error));
  }
  if (result.isError) session.recorder.settle(work.effect.actor, written);
  return { type: "tool.finished", result, durationMs: Math.max(0, Math.round(host.clock.now() - startedAt)) };
}

export function runTool(work: Work): Promise<Report> {
  const open = openCall(work);
  if (work.isStopped || !isChanging(open)) return execute(work);
  return work.session.recorder.around(work.effect.actor, () => execute(work), namesItsFiles(open.subjects));
}
