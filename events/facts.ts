import type { Static } from "@sinclair/typebox";
import * as Type from "@sinclair/typebox";
import { EntryDraft, MaybeEntryId, RefusalCause, Restoring } from "./entries.ts";
import { Remedy, ToolResult } from "./messages.ts";
import { oneOf, tagged } from "./schema.ts";

const Optional = Type.Optional;
const Text = Type.String();
const Count = Type.Integer({ minimum: 0 });

/** Why a summary is written: one of the three reasons for a compaction, or a branch that is left. */
export const SummaryCause = oneOf("manual", "threshold", "overflow", "branch");
export type SummaryCause = Static<typeof SummaryCause>;

export type CompactionReason = Exclude<SummaryCause, "branch">;

/** How a run ended. `stopped` is a limit or a hook, and `interrupted` is a crash. */
export const Outcome = oneOf("completed", "aborted", "failed", "stopped", "interrupted");
export type Outcome = Static<typeof Outcome>;

/** What a chart decided on an event. Facts are written with that event, so projections need no chart. */
export const FactBody = Type.Union([
  tagged("trace.started", {}),
  /** The loop is over. A compaction or a last continuation may follow. */
  tagged("trace.settling", {}),
  tagged("trace.settled", {
    outcome: Outcome,
    reason: Optional(Text),
  }),
  /** The prompt of this record joins another lane, because a run is under way. */
  tagged("message.diverted", { lane: oneOf("steer", "followUp") }),
  tagged("input.dropped", { cause: oneOf("aborted", "failed"), reason: Text }),
  /** The command gave no result of its own. */
  tagged("shell.abandoned", { reason: Text }),
  tagged("messages.delivered", { ids: Type.Array(Count) }),
  tagged("turn.started", {}),
  tagged("reply.kept", {}),
  /** The call was given up. Its reply is whatever was journalled of it. */
  tagged("reply.abandoned", { stopReason: oneOf("error", "aborted"), errorMessage: Text }),
  /** The model declined what it was last sent. That leaves the context, and `note` stands in for results. */
  tagged("request.declined", { note: Text }),
  /** From here on, requests take the provider's advice. */
  tagged("request.remedied", { remedy: Remedy }),
  tagged("turn.ended", {}),
  tagged("tool.admitted", {}),
  tagged("tool.asked", {}),
  /** The guards changed, so the question is withdrawn and the call is judged again. */
  tagged("tool.waived", {}),
  tagged("tool.launched", {}),
  /** The result is final. `refusal` stands in for it, or follows what a tool that was cut short had printed. */
  tagged("tool.ended", { refusal: Optional(ToolResult), cause: Optional(RefusalCause) }),
  tagged("tool.answered", {}),
  tagged("retry.scheduled", { attempt: Count, maxAttempts: Count, delayMs: Count, errorMessage: Text }),
  tagged("summary.started", { cause: SummaryCause, instructions: Optional(Text), toId: Optional(MaybeEntryId) }),
  /** The last reply is now the summary so far. */
  tagged("summary.advanced", {}),
  tagged("summary.ended", { outcome: oneOf("written", "aborted", "failed"), errorMessage: Optional(Text) }),
  tagged("entry.added", { entry: EntryDraft }),
  /** No new work starts until the pause has ended. */
  tagged("pause.began", { state: Text }),
  tagged("pause.ended", {}),
  tagged("restore.started", Restoring.properties),
  tagged("restore.ended", {}),
  tagged("tree.moved", { toId: MaybeEntryId, cause: Optional(oneOf("undo", "redo")) }),
  tagged("notice.raised", { level: oneOf("info", "warning", "error"), message: Text }),
]);
export type FactBody = Static<typeof FactBody>;

/** A fact and the chart that stated it. */
export const Fact = Type.Intersect([Type.Object({ actor: Text }), FactBody]);
export type Fact = FactBody & { actor: string };
export type FactOf<Tag extends Fact["type"]> = Extract<Fact, { type: Tag }>;
