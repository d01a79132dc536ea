import { type Static, type TObject, type TProperties, Type } from "@sinclair/typebox";
import { Entry, EntryDraft, FileChange, FileLists, MaybeEntryId } from "./entries.ts";
import { AssistantMessage, Content, Failure, Message, ToolCall, ToolResult, Usage } from "./messages.ts";
import { ModelSpec } from "./model.ts";
import { HookName, Policy } from "./policy.ts";
import { Json, JsonObject, oneOf, tagged } from "./schema.ts";

const { Optional } = Type;
const Text = Type.String();
const Count = Type.Integer({ minimum: 0 });
const Flag = Type.Boolean();
const Names = Type.Array(Text);

/**
 * When a queued message enters the conversation.
 * - `prompt` starts a trace, and `withPrompt` waits for the next one that does.
 * - `steer` enters before the next model call, and `followUp` when the trace would end.
 * - `aside` enters between turns, or at once when idle, and asks for no reply.
 */
export const Lane = oneOf("prompt", "withPrompt", "steer", "followUp", "aside");
export type Lane = Static<typeof Lane>;

/** A queued message is known by the number of the record that queued it. */
export const Queued = Type.Object({ id: Count, lane: Lane });
export type Queued = Static<typeof Queued>;

export const ToolAccess = oneOf("read", "write", "any");
export type ToolAccess = Static<typeof ToolAccess>;

/** How far a call had come when its process died. */
export const CrashedCall = Type.Object({
  stage: oneOf("proposed", "launched", "finished", "ended", "answered"),
  readOnly: Flag,
});
export type CrashedCall = Static<typeof CrashedCall>;

/** What a process left open: always a trace, and perhaps a turn. */
export const Unfinished = Type.Object({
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
});
export type SummaryPlan = Static<typeof SummaryPlan>;

export const FilesRestored = Type.Object({
  restored: Names,
  skipped: Type.Array(Type.Object({ path: Text, reason: Text })),
});
export type FilesRestored = Static<typeof FilesRestored>;

const Commands = Type.Union([
  /** A process took the log. It resets the charts, so that they never depend on stepping through older records. */
  tagged("session.opened", {
    cwd: Text,
    policy: Policy,
    queue: Type.Array(Queued),
    counts: Type.Record(Text, Count),
    unfinished: Optional(Unfinished),
  }),
  tagged("policy.changed", { policy: Policy }),
  /** `by` names those who rewrote the input, and `shell` the record of the command that this reports. */
  tagged("message.queued", { lane: Lane, messages: Type.Array(Message), by: Optional(Names), shell: Optional(Count) }),
  tagged("queue.cleared", {}),
  tagged("trace.resumed", { owesReply: Flag }),
  /** With `failure`, a subscriber threw, and the trace fails instead. */
  tagged("abort.requested", { failure: Optional(Text) }),
  tagged("retry.abandoned", {}),
  tagged("compaction.requested", { instructions: Optional(Text) }),
  tagged("move.requested", {
    toId: MaybeEntryId,
    summarize: Flag,
    instructions: Optional(Text),
    /** Brings the files that `write` and `edit` changed along. */
    withFiles: Flag,
    cause: Optional(oneOf("undo", "redo")),
  }),
  tagged("entry.appended", { entry: EntryDraft }),
  /** An entry of another session, with the place that it had there. */
  tagged("entry.imported", { entry: Entry }),
  tagged("approval.decided", { call: Text, allow: Flag, reason: Optional(Text) }),
  tagged("shell.started", { command: Text, excludeFromContext: Flag }),
  tagged("job.started", { job: Text, command: Text }),
  /** `report` tells the model. */
  tagged("job.ended", { job: Text, report: Optional(Message) }),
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
  outcome("context.measured", { tokens: Count, contextWindow: Count, compactable: Flag }),
  outcome("summary.planned", { plan: SummaryPlan }),
  outcome("request.built", {
    digest: Text,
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
  outcome("model.replied", { message: AssistantMessage, failure: Optional(Failure), firstTokenMs: Optional(Count) }),
  outcome("fallback.chosen", { model: Optional(ModelSpec), position: Count }),
  /** `args` is there only if the repair changed them. */
  outcome("tool.prepared", { args: Optional(JsonObject), access: ToolAccess, sequential: Flag, deadlineMs: Count }),
  outcome("tool.rejected", { error: Text }),
  outcome("tool.judged", {
    verdict: oneOf("allow", "ask", "deny"),
    reason: Text,
    preview: Optional(Text),
    rules: Names,
  }),
  outcome("tool.progressed", { tail: Text }),
  outcome("tool.requested", { call: ToolCall }),
  outcome("file.saved", FileChange.properties),
  outcome("tool.finished", { result: ToolResult, durationMs: Optional(Count) }),
  outcome("files.restored", FilesRestored.properties),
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
