import { callActor, chartOf } from "../events/actor-names.ts";
import { toolCallsOf } from "../events/content.ts";
import type { ContextPieces, EventOf } from "../events/events.ts";
import type { AssistantMessage, Usage } from "../events/messages.ts";
import type { Activity, Happening } from "./activity.ts";
import { opened } from "./open-calls.ts";

export interface OpenTurn {
  actor: string;
  /** What was journalled of the reply while it streamed. */
  streamed: EventOf<"model.progressed">["deltas"];
  usage?: Usage;
  reply?: AssistantMessage;
  /** The reply is in the tree. */
  replied: boolean;
  /** What `transformContext` made of this turn's request. */
  context?: ContextPieces;
  systemPrompt?: string;
}

/** The counts of charts, once this one has started. */
export function countsWith(counts: Activity["counts"], actor: string): Activity["counts"] {
  return { ...counts, [chartOf(actor)]: Number(actor.slice(actor.indexOf(":") + 1)) };
}

/** What happens in every turn, which is too often to pay for a draft. Anything else gives undefined. */
export function applyToTurn(before: Activity, happening: Happening): Activity | undefined {
  const { turn } = before;
  switch (happening.type) {
    case "turn.started": {
      const { actor } = happening;
      const counts = countsWith(before.counts, actor);
      return { ...before, counts, turn: { actor, streamed: [], replied: false }, calls: [] };
    }
    case "model.progressed": {
      const { deltas, usage } = happening;
      return { ...before, turn: turn && { ...turn, streamed: [...turn.streamed, ...deltas], usage } };
    }
    case "model.replied":
      if (before.summary && chartOf(happening.actor) === "summary") return undefined;
      return { ...before, turn: turn && { ...turn, reply: happening.message, streamed: [] } };
    case "reply.kept":
    case "reply.abandoned": {
      const reply = happening.type === "reply.kept" ? turn?.reply : undefined;
      const made = reply && reply.stopReason !== "error" ? toolCallsOf(reply) : [];
      const calls = made.map((call, index) => opened(call, callActor(happening.actor, index)));
      return { ...before, turn: turn && { ...turn, replied: true }, calls };
    }
    case "turn.ended":
      return { ...before, turn: undefined, calls: [] };
    default:
      return undefined;
  }
}
