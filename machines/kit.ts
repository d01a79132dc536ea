import type { ChartName } from "../events/actor-names.ts";
import type { EffectBody } from "../events/effects.ts";
import type { Breakpoints, Event, EventOf, Queued } from "../events/events.ts";
import type { FactBody } from "../events/facts.ts";
import type { Guards } from "../events/guards.ts";
import type { HookName, Policy } from "../events/policy.ts";
import type { Signal } from "./signals.ts";

/** What every guard and action may read besides its own chart's context. */
export interface World {
  /** A pause holds back the launch of this call. */
  isHeld?: boolean;
  /** The actor that receives the event. */
  self: string;
  seq: number;
  at: number;
  policy: Policy;
  guards: Guards;
  queue: readonly Queued[];
  /** The background jobs that are running. */
  jobs: readonly string[];
  breakpoints?: Breakpoints;
}

export type ChartEvent = (Event | Signal) & { world: World };

/** What an action returns. Actions run nothing: `step` collects these. */
export type Order =
  | { kind: "perform"; effect: EffectBody; deadlineMs: number }
  | { kind: "release" }
  | { kind: "hurry"; graceMs: number }
  | { kind: "abortAll"; event: EventOf<"abort.requested"> }
  | { kind: "announce"; fact: FactBody }
  | { kind: "spawn"; chart: ChartName; input: unknown; actor?: string; begins: boolean }
  | { kind: "tell"; signal: Signal; actor?: string }
  | { kind: "tellAll"; chart: ChartName; signal: Signal };

/** Effects that only compute are quick. Their deadline catches a fault, such as a disk that hangs. */
const ROUTINE_DEADLINE_MS = 120_000;

/** Starts an effect and awaits its outcome, in place of the one that this chart awaited before. */
export function perform(effect: EffectBody, deadlineMs: number = ROUTINE_DEADLINE_MS): Order {
  return { kind: "perform", effect, deadlineMs };
}

/** Cancels the effect that this chart awaits, if it is still running. */
export function release(): Order {
  return { kind: "release" };
}

/** Tells the awaited effect to stop, and gives it a short grace to say how far it came. */
export function hurry({ event }: { event: ChartEvent }): Order {
  return { kind: "hurry", graceMs: event.world.policy.deadlines.graceMs };
}

/** Aborts all that is under way, as the user's own abort would. */
export function abortAll(limit?: string): Order {
  return { kind: "abortAll", event: { type: "abort.requested", limit } };
}

/** A timer that is this late has been lost. */
const TIMER_SLACK_MS = 60_000;

export function wait(delayMs: number): Order {
  return perform({ type: "wait", delayMs }, delayMs + TIMER_SLACK_MS);
}

export function announce(fact: FactBody): Order {
  return { kind: "announce", fact };
}

/** Starts a chart, which then receives `begin`. It is numbered unless `actor` names it. */
export function spawn(chart: ChartName, input: unknown, actor?: string): Order {
  return { kind: "spawn", chart, input, actor, begins: true };
}

/** Starts the chart of a call, which waits until it is told to prepare. */
export function propose(input: unknown, actor: string): Order {
  return { kind: "spawn", chart: "tool", input, actor, begins: false };
}

export function tell(actor: string, signal: Signal): Order {
  return { kind: "tell", actor, signal };
}

export function deliver(ids: number[]): Order[] {
  return ids.length
    ? [announce({ type: "messages.delivered", ids }), tell("session", { type: "queue.taken", ids })]
    : [];
}

export function tellParent(signal: Signal): Order {
  return { kind: "tell", signal };
}

export function tellAll(chart: ChartName, signal: Signal): Order {
  return { kind: "tellAll", chart, signal };
}

export function stopWarming(): Order {
  return tellAll("cache", { type: "cache.superseded" });
}

export function askHook(hook: HookName): (args: { event: ChartEvent }) => Order {
  return ({ event }) => perform({ type: "askHook", hook }, event.world.policy.deadlines.hookMs);
}

export function isHooked(hook: HookName): (args: { event: ChartEvent }) => boolean {
  return ({ event }) => event.world.policy.hooks.includes(hook);
}

/** Narrows the event of a guard or action that stands on one kind of edge only. */
export function expect<Tag extends ChartEvent["type"]>(
  event: ChartEvent,
  type: Tag,
): Extract<ChartEvent, { type: Tag }> {
  if (event.type !== type) throw new Error(`expected ${type}, got ${event.type}`);
  return event as Extract<ChartEvent, { type: Tag }>;
}

/** Why an effect gave no outcome. */
export function troubleOf(event: ChartEvent, doing: string): string {
  return event.type === "effect.failed" ? event.message : `${doing} did not finish in time.`;
}

/** The two ways in which an effect gives no outcome, on one edge each. */
export function onTrouble<const Edge>(edge: Edge): { "deadline.passed": Edge; "effect.failed": Edge } {
  return { "deadline.passed": edge, "effect.failed": edge };
}

/**
 * Tags say what a state waits for.
 * - `effect`: an outcome, so it has a deadline edge.
 * - `person`: an answer, for as long as that takes.
 * - `child` and `parent`: another chart, which has the deadline.
 */
export type WaitTag = "effect" | "person" | "child" | "parent";

/** A short way passes some states by, unless the user wants to pause in one of them. */
export function pausesIn({ world }: ChartEvent, ...states: string[]): boolean {
  return world.breakpoints?.states.some((wanted) => states.includes(wanted.split(".", 2).join("."))) ?? false;
}
