// The rules of the queue. The session chart and the projections both follow them.
import type { Lane, Queued } from "./events.ts";
import type { Policy, QueueMode } from "./policy.ts";

export function inLanes(queue: readonly Queued[], ...lanes: Lane[]): number[] {
  return queue.filter(({ lane }) => lanes.includes(lane)).map(({ id }) => id);
}

export function hasPromptIn(queue: readonly Queued[]): boolean {
  return queue.some(({ lane }) => lane === "prompt");
}

/** Whether a queued message asks for a reply. */
export function hasRequestsIn(queue: readonly Queued[]): boolean {
  return inLanes(queue, "prompt", "steer", "followUp", "report").length > 0;
}

export function without<Item extends Queued>(queue: readonly Item[], ids: readonly number[]): Item[] {
  return queue.filter(({ id }) => !ids.includes(id));
}

/** What the user may take back. */
export function retractable(queue: readonly Queued[]): number[] {
  return inLanes(queue, "steer", "followUp");
}

/** What enters the conversation even if no turn is left for it, so that it is never lost. */
export function leftovers(queue: readonly Queued[]): number[] {
  return inLanes(queue, "prompt", "aside", "report");
}

/** The messages that enter before the next model call, oldest first. A follow-up waits until nothing else is owed. */
export function dueMessages(
  { queue, policy }: { queue: readonly Queued[]; policy: Policy },
  owesReply: boolean,
): number[] {
  if (!queue.length) return [];
  const next = (lane: Lane, mode: QueueMode): number[] => inLanes(queue, lane).slice(0, mode === "all" ? undefined : 1);
  const asking = [...inLanes(queue, "prompt", "report"), ...next("steer", policy.steeringMode)];
  if (!owesReply && !asking.length) asking.push(...next("followUp", policy.followUpMode));
  const companions = hasPromptIn(queue) ? inLanes(queue, "withPrompt") : [];
  return [...[...asking, ...inLanes(queue, "aside")].sort((a, b) => a - b), ...companions];
}
