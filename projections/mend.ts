import { chartOf } from "../events/actor-names.ts";
import type { Event } from "../events/events.ts";
import type { Fact } from "../events/facts.ts";
import { dueMessages, inLanes } from "../events/queue.ts";
import type { Activity } from "./activity.ts";
import type { Branch } from "./branch.ts";

/**
 * The facts of a lost line, where this event shows what they were. One line starts a turn and delivers its messages,
 * and without those facts the whole turn would be lost with it. A whole log never needs any.
 */
export function lostFacts({ turn, queue, policy }: Activity, branch: Branch, event: Event): Fact[] {
  if (event.type !== "request.built" && event.type !== "message.queued") return [];
  if (!queue.length && (event.type === "message.queued" || turn?.actor === event.actor)) return [];
  const prompts = inLanes(queue, "prompt");
  const startsTurn = event.type === "request.built" && chartOf(event.actor) === "turn";
  if (!startsTurn || turn?.actor === event.actor) {
    const isPastPrompt = startsTurn || (event.type === "message.queued" && event.lane === "prompt" && !event.whileBusy);
    return isPastPrompt && prompts.length ? [{ type: "messages.delivered", ids: prompts, actor: "session" }] : [];
  }
  const { actor } = event;
  const ids = dueMessages({ queue, policy }, branch.owesReply ?? false);
  return [
    { type: "turn.started", actor },
    { type: "messages.delivered", ids, actor },
  ];
}
