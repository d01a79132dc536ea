import { type AnyStateMachine, assign } from "xstate";
import type { ChartEvent } from "./kit.ts";

export type Args = { context: object; event: ChartEvent };
type Part = (args: Args) => unknown;

/** A piece of a chart that XState calls. An assignment returns the fields that change. */
export interface Call {
  kind: "guard" | "assignment" | "action";
  part: Part;
}

/** The calls of one transition, in order. It rides on the event, as `trail`. */
export type Trail = (Call & { result: unknown })[];

function noted(kind: Call["kind"], part: Part): Part {
  return (args) => {
    const result = part(args);
    (args.event as { trail?: Trail }).trail?.push({ kind, part, result });
    return result;
  };
}

function asFunction(assignment: Part | Record<string, unknown>): Part {
  if (typeof assignment === "function") return assignment;

  return (args) => {
    const changes: Record<string, unknown> = {};
    for (const name in assignment) {
      const value = assignment[name];
      changes[name] = typeof value === "function" ? value(args) : value;
    }
    return changes;
  };
}

function notedAction(action: Part & { assignment?: Part | Record<string, unknown> }): unknown {
  const { assignment } = action;
  return assignment ? assign(noted("assignment", asFunction(assignment)) as never) : noted("action", action);
}

function mapParts(parts: object, map: (part: Part) => unknown): never {
  return Object.fromEntries(Object.entries(parts).map(([name, part]) => [name, map(part)])) as never;
}

/** The same chart, with guards and actions that leave a trail. */
export function withTrail(chart: AnyStateMachine): AnyStateMachine {
  const { guards, actions } = chart.implementations;
  return chart.provide({
    guards: mapParts(guards, (guard) => noted("guard", guard)),
    actions: mapParts(actions, notedAction),
  });
}
