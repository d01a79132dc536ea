import type { Lane, Queued } from "../events/events.ts";
import type { QueueMode } from "../events/policy.ts";
import { announce, type Order, tell, type World } from "./kit.ts";

export function inLanes(queue: readonly Queued[], ...lanes: Lane[]): number[] {
  return queue.filter(({ lane }) => lanes.includes(lane)).map(({ id }) => id);
}

function next(queue: readonly Queued[], lane: Lane, mode: QueueMode): number[] {
  return inLanes(queue, lane).slice(0, mode === "all" ? undefined : 1);
}

/** Whether a queued message asks for a reply. */
export function hasRequestsIn(queue: readonly Queued[]): boolean {
  return inLanes(queue, "prompt", "steer", "followUp").length > 0;
}

/** The messages that enter before the next model call, oldest first. A follow-up waits until nothing else is owed. */
export function dueMessages({ queue, policy }: World, owesReply: boolean): number[] {
  if (!queue.length) return [];
  const prompts = inLanes(queue, "prompt");
  const asking = [...prompts, ...next(queue, "steer", policy.steeringMode)];
  if (!owesReply && !asking.length) asking.push(...next(queue, "followUp", policy.followUpMode));
  const companions = prompts.length ? inLanes(queue, "withPrompt") : [];
  return [...[...asking, ...inLanes(queue, "aside")].sort((a, b) => a - b), ...companions];
}

export function deliver(ids: number[]): Order[] {
  return ids.length
    ? [announce({ type: "messages.delivered", ids }), tell("session", { type: "queue.taken", ids })]
    : [];
}

/** A prompt that got no turn still enters the conversation when its trace ends, so that it is never lost. */
export function deliverLeftovers({ queue }: World): Order[] {
  return deliver(inLanes(queue, "prompt", "aside"));
}
