import type { Static, TObject, TProperties } from "@sinclair/typebox";
import * as Type from "@sinclair/typebox";
import {
  Entry,
  EntryDraft,
  FileChange,
  FileLists,
  MaybeEntryId,
  Origin,
  Restoring,
  Stub,
  Verbatim,
} from "./entries.ts";
import { Guards, Reach } from "./guards.ts";
import {
  AssistantMessage,
  BashExecutionMessage,
  Content,
  Failure,
  Message,
  ToolCall,
  ToolResult,
  Usage,
} from "./messages.ts";
import { ModelSpec } from "./model.ts";
import { HookName, Policy } from "./policy.ts";
import { Json, JsonObject, oneOf, tagged } from "./schema.ts";
import { Subjects, ToolAccess } from "./subjects.ts";

const Optional = Type.Optional;
const Text = Type.String();
const Count = Type.Integer({ minimum: 0 });
const Flag = Type.Boolean();
const Names = Type.Array(Text);

/**
 * When a queued message enters the conversation.
 * - `prompt` starts a trace, and `withPrompt` waits for the next one that does.
 * - `steer` enters before the next model call, and `followUp` when the trace would end.
 * - `aside` enters between turns, or at once when idle, and asks for no reply.
 * - `report` is an aside that asks for a reply, and wakes a session whose last run completed.
 */
export const Lane = oneOf("prompt", "withPrompt", "steer", "followUp", "aside", "report");
export type Lane = Static<typeof Lane>;

/** A queued message is known by the number of the record that queued it. */
export const Queued = Type.Object({ id: Count, lane: Lane });
export type Queued = Static<typeof Queued>;

/** How far a call had come when its process died. */
export const CrashedCall = Type.Object({
  stage: oneOf("proposed", "launched", "finished", "ended", "answered"),
  readOnly: Flag,
});
export type CrashedCall = Static<typeof CrashedCall>;

/** What a process left open: a run, perhaps with a turn, or files that were being restored. */
export const Unfinished = Type.Object({
  restoring: Optional(Restoring),
  turn: Optional(Type.Object({ actor: Text, replied: Flag, calls: Type.Array(CrashedCall) })),
});
export type Unfinished = Static<typeof Unfinished>;

/** A changed context, as ranges `[from, to)` of the original between the messages that are new. */
export const ContextPieces = Type.Array(Type.Union([Type.Tuple([Count, Count]), Message]));
export type ContextPieces = Static<typeof ContextPieces>;

/** What hooks decided. Each hook may set the few fields that `Hooks` in the SDK lists for it. */
export const Verdict = Type.Partial(
  Type.Object({
    entries: Type.Array(EntryDraft),
    messages: Type.Array(Message),
    systemPrompt: Text,
    context: ContextPieces,
    reply: AssistantMessage,
    args: JsonObject,
    block: Flag,
    reason: Text,
    content: Content,
    details: Json,
    structuredContent: Json,
    isError: Flag,
    usage: Usage,
    terminate: Flag,
    stop: Flag,
    continue: Flag,
    cancel: Flag,
    warm: Flag,
    summary: Text,
    firstKeptEntryId: MaybeEntryId,
  }),
);
export type Verdict = Static<typeof Verdict>;

export const SummaryPlan = Type.Object({
  /** The length of the transcript to summarise. 0 means that there is nothing to do. */
  chars: Count,
  /** How much of it fits one request. */
  pieceChars: Count,
  firstKeptEntryId: MaybeEntryId,
  fromId: MaybeEntryId,
  tokensBefore: Count,
  files: FileLists,
  verbatim: Optional(Verbatim),
  /** What the model is asked. Format 1 did not record it. */
  wording: Optional(Type.Object({ system: Text, task: Text, update: Text, closing: Text })),
});
export type SummaryPlan = Static<typeof SummaryPlan>;

export const FilesRestored = Type.Object({
  restored: Names,
  skipped: Type.Array(Type.Object({ path: Text, reason: Text, ignored: Optional(Flag) })),
  changes: Optional(Type.Array(FileChange)),
});
export type FilesRestored = Static<typeof FilesRestored>;

/** What shelving would do now. Costs are in dollars, or for a model with no price, in any one unit. */
export const Bulk = Type.Object({
  tokens: Count,
  /** What sending it has cost since it became old. */
  carriedCost: Type.Number(),
  /** What writing the rest to the cache again would cost, and thinking again what is lost with the prefix. */
  rewriteCost: Type.Number(),
  /** Until when the cache holds the conversation. 0 if it does not. */
  cachedUntil: Type.Number(),
});
export type Bulk = Static<typeof Bulk>;

/** Where a run pauses: before the work of a state such as `turn.calling`, or before a call of one of these tools. */
export const Breakpoints = Type.Object({ states: Names, tools: Names });
export type Breakpoints = Static<typeof Breakpoints>;

const Commands = Type.Union([
  /** A process took the log. It resets the charts, so that they never depend on stepping through older records. */
  tagged("session.opened", {
    cwd: Text,
    /** The fingerprint of the charts that run the session from here on. */
    charts: Optional(Text),
    policy: Policy,
    guards: Optional(Guards),
    breakpoints: Optional(Breakpoints),
    queue: Type.Array(Queued),
    counts: Type.Record(Text, Count),
    unfinished: Optional(Unfinished),
  }),
  tagged("policy.changed", { policy: Policy }),
  tagged("guards.changed", { guards: Guards }),
  /** An input waits for its review. Its text is not recorded, since a reviewer may be there to take something out. */
  tagged("input.submitted", { skipsLine: Flag }),
  tagged("message.queued", {
    lane: Lane,
    messages: Type.Array(Message),
    /** The lane that a prompt takes if a run is under way. */
    whileBusy: Optional(oneOf("steer", "followUp")),
    /** Those who rewrote the input. */
    by: Optional(Names),
    /** In format 1, the record of the `!command` that this reports. */
    shell: Optional(Count),
  }),
  tagged("breakpoints.changed", { breakpoints: Breakpoints }),
  /** Ends a pause. With `step`, the run pauses again before its next piece of work. */
  tagged("pause.lifted", { step: Flag }),
  tagged("queue.cleared", {}),
  tagged("trace.resumed", { owesReply: Flag }),
  /** With `failure`, a subscriber threw, and the run fails instead. With `limit`, it is stopped for that reason. */
  tagged("abort.requested", { failure: Optional(Text), limit: Optional(Text) }),
  tagged("retry.abandoned", {}),
  tagged("compaction.requested", { instructions: Optional(Text) }),
  tagged("move.requested", {
    toId: MaybeEntryId,
    summarize: Flag,
    instructions: Optional(Text),
    /** Brings the files along. */
    withFiles: Flag,
    cause: Optional(oneOf("undo", "redo")),
  }),
  /** Makes these changes to files, where each still holds its `before`, and leaves the conversation where it is. */
  tagged("restore.requested", { changes: Type.Array(FileChange) }),
  tagged("project.seen", { origin: Origin }),
  /** `by` is a call's actor, `shell:<record>` or `job:<id>`. Without it, somebody else made the changes. */
  tagged("files.changed", { by: Optional(Text), changes: Type.Array(FileChange), unrecorded: Optional(Text) }),
  tagged("entry.appended", { entry: EntryDraft }),
  /** An entry of another session, with the place that it had there. */
  tagged("entry.imported", { entry: Entry }),
  tagged("approval.decided", { call: Text, allow: Flag, reason: Optional(Text) }),
  tagged("shell.started", { command: Text, excludeFromContext: Flag, id: Optional(Json) }),
  tagged("shell.cancelled", {}),
  tagged("job.started", { job: Text, command: Text }),
  /** `report` tells the model. It joins the lane of that name. A job that was stopped has no `exitCode`. */
  tagged("job.ended", { job: Text, exitCode: Optional(Type.Integer()), report: Optional(Message) }),
]);

const Answering = { actor: Text, effect: Count };

/** An event that answers an effect: `effect` is the number of the record in which `actor` asked for it. */
function outcome<Tag extends string, Fields extends TProperties>(
  type: Tag,
  fields: Fields,
): TObject<ReturnType<typeof tagged<Tag, typeof Answering & Fields>>["properties"]> {
  return tagged(type, { ...Answering, ...fields });
}

/** The hook that was last asked. */
const waitingFor = Optional(Type.Object({ by: Text, hook: Text }));

const Outcomes = Type.Union([
  outcome("hook.answered", {
    hook: HookName,
    verdict: Verdict,
    by: Names,
    errors: Type.Array(Type.Object({ by: Text, message: Text })),
  }),
  outcome("context.measured", {
    tokens: Count,
    contextWindow: Count,
    compactable: Flag,
    /** The name of the model, if it has no known price. */
    unpriced: Optional(Text),
    bulk: Optional(Bulk),
    shelvedTokens: Optional(Count),
    /** Results that the model has yet to see are too large to be sent whole. */
    isFlooded: Optional(Flag),
    /** The context holds stubs, and the model has lost the tool that reads them. */
    isStranded: Optional(Flag),
  }),
  outcome("context.shelved", { stubs: Type.Array(Stub), tokens: Count, tokensBefore: Count, clears: Optional(Flag) }),
  /** Without `stakes`, the next request would no longer begin with the last one. */
  outcome("cache.weighed", {
    stakes: Optional(Type.Object({ warmCost: Type.Number(), missCost: Type.Number(), isIdle: Flag })),
  }),
  outcome("cache.warmed", { provider: Text, model: Text, usage: Usage, failure: Optional(Failure) }),
  outcome("summary.planned", { plan: SummaryPlan }),
  outcome("request.built", {
    digest: Text,
    /** How long the provider keeps this request, if keeping it longer can be priced. */
    cacheMs: Optional(Count),
    /** For a summary, the range of the transcript that the request covers. */
    piece: Optional(Type.Tuple([Count, Count])),
    /** The top-level fields of the body that hooks replaced or removed. */
    payload: Optional(Type.Object({ set: JsonObject, removed: Names, by: Names })),
  }),
  outcome("model.started", {}),
  outcome("model.progressed", {
    deltas: Type.Array(Type.Object({ index: Count, type: oneOf("text", "thinking"), text: Text })),
    usage: Optional(Usage),
  }),
  outcome("model.replied", {
    message: AssistantMessage,
    failure: Optional(Failure),
    firstTokenMs: Optional(Count),
    /** Its text ends in a call of one of the tools, written out. */
    endsInCall: Optional(Flag),
  }),
  outcome("fallback.chosen", { model: Optional(ModelSpec), position: Count }),
  /** `args` and the tool's `name` are there only if the repair changed them. */
  outcome("tool.prepared", {
    name: Optional(Text),
    args: Optional(JsonObject),
    access: ToolAccess,
    subjects: Optional(Subjects),
    sequential: Flag,
    deadlineMs: Count,
  }),
  outcome("tool.rejected", { error: Text }),
  outcome("tool.judged", {
    verdict: oneOf("allow", "ask", "deny"),
    reason: Text,
    preview: Optional(Text),
    rules: Names,
    /** Rules that also allow calls like this one. */
    widerRules: Optional(Names),
    /** The most that the call can do, and the most that no rule has allowed. Without them it is anything. */
    reach: Optional(Reach),
    unapproved: Optional(Reach),
    /** As they are after hooks have changed the arguments. */
    subjects: Optional(Subjects),
  }),
  outcome("tool.progressed", { tail: Text }),
  outcome("tool.requested", { call: ToolCall }),
  outcome("file.saved", FileChange.properties),
  outcome("tool.finished", { result: ToolResult, durationMs: Optional(Count) }),
  outcome("files.restored", FilesRestored.properties),
  outcome("input.reviewed", {}),
  outcome("shell.finished", { message: BashExecutionMessage }),
  /** `problem` says why the last reply does not fit the schema. Otherwise `value` is what it holds. */
  outcome("answer.checked", { value: Optional(Json), problem: Optional(Text) }),
  outcome("timer.elapsed", {}),
  outcome("deadline.passed", { waitingFor }),
  outcome("effect.failed", { message: Text, waitingFor }),
]);

/** Everything that can change what the agent does next. */
export const Event = Type.Union([...Commands.anyOf, ...Outcomes.anyOf]);
export type Command = Static<typeof Commands>;
export type EffectOutcome = Static<typeof Outcomes>;
export type Event = Command | EffectOutcome;
export type EventOf<Tag extends Event["type"]> = Extract<Event, { type: Tag }>;
