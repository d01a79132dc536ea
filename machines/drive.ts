// XState works out anew, for every event, which guards to ask and which states to leave and enter. That is most of
// the cost of a step, and it depends only on the state, the type of the event and the guards' answers. So the calls
// that XState makes are noted as a route, and an event that gets the same answers follows that route without it.
import { type AnyMachineSnapshot, type AnyStateMachine, assign } from "xstate";
import { begin, type Driven, gather, type Hop, interpret, stateOf } from "./interpret.ts";
import type { ChartEvent, Output } from "./kit.ts";

type Args = { context: object; event: ChartEvent };
type Part = (args: Args) => unknown;
type Kind = "guard" | "assignment" | "action";

/** A call, and what comes after it. Only a guard that says no leads to `otherwise`. */
interface Call {
  kind: Kind;
  part: Part;
  next?: Route;
  otherwise?: Route;
}
type Route = Call | { kind: "end"; snapshot: AnyMachineSnapshot; hops: readonly Hop[] };

/** The calls of one transition, in order. It rides on the event. */
type Trail = { kind: Kind; part: Part; saidNo: boolean }[];

function noted(kind: Kind, part: Part): (args: Args) => never {
  return (args) => {
    const result = part(args);
    (args.event as { trail?: Trail }).trail?.push({ kind, part, saidNo: kind === "guard" && !result });
    return result as never;
  };
}

function notedAction(action: Part & { assignment?: Part | Record<string, unknown> }): unknown {
  const { assignment } = action;
  if (!assignment) return noted("action", action);
  if (typeof assignment === "function") return assign(noted("assignment", assignment) as never);
  const fields = Object.entries(assignment);
  const update: Part = (args) => {
    const changes: Record<string, unknown> = {};
    for (const [name, value] of fields) changes[name] = typeof value === "function" ? value(args) : value;
    return changes;
  };
  return assign(noted("assignment", update) as never);
}

function mapParts(parts: object, map: (part: Part) => unknown): never {
  return Object.fromEntries(Object.entries(parts).map(([name, part]) => [name, map(part)])) as never;
}

function joined(route: Route | undefined, [first, ...rest]: Trail, end: Route): Route {
  if (!first) return end;
  const call = (route as Call | undefined) ?? { kind: first.kind, part: first.part };
  const side = first.saidNo ? "otherwise" : "next";
  call[side] = joined(call[side], rest, end);
  return call;
}

function follow(start: Route | undefined, context: object, event: ChartEvent): Driven | undefined {
  const outputs: Output[] = [];
  let args: Args = { context, event };
  let route = start;
  while (route && route.kind !== "end") {
    const result = route.part(args);
    if (route.kind === "assignment") args = { context: Object.assign({}, args.context, result), event };
    else if (route.kind === "action") gather(outputs, result as Output | Output[]);
    route = route.kind === "guard" && !result ? route.otherwise : route.next;
  }
  return route && { snapshot: { ...route.snapshot, context: args.context }, outputs, hops: route.hops };
}

/** Runs one chart. Its answers are always those of `begin` and `interpret`. */
export class Driver {
  private readonly chart: AnyStateMachine;
  private readonly routes = new Map<string, Route>();
  private first?: AnyMachineSnapshot;

  constructor(chart: AnyStateMachine) {
    const { guards, actions } = chart.implementations;
    this.chart = chart.provide({
      guards: mapParts(guards, (guard) => noted("guard", guard)),
      actions: mapParts(actions, notedAction),
    });
  }

  /** No chart does anything before its first event. */
  begin(input: unknown): AnyMachineSnapshot {
    const { context } = this.chart.config;
    this.first ??= begin(this.chart, input);
    return { ...this.first, context: typeof context === "function" ? context({ input }) : context };
  }

  drive(before: AnyMachineSnapshot, event: ChartEvent): Driven {
    const key = `${stateOf(before)} ${event.type}`;
    const known = this.routes.get(key);
    const followed = follow(known, before.context, event);
    if (followed) return followed;

    const trail: Trail = [];
    const driven = interpret(before, Object.assign({ trail }, event));
    const end: Route = { kind: "end", snapshot: { ...driven.snapshot, context: undefined }, hops: driven.hops };
    this.routes.set(key, joined(known, trail, end));
    return driven;
  }
}
