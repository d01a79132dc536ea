// All that the page may ask of a live session.
import type { Static } from "@sinclair/typebox";
import * as Type from "@sinclair/typebox";
import { UserError } from "../../events/common/errors.ts";
import { Breakpoints } from "../../events/events.ts";
import { describeChart, statesIn } from "../../machines/describe.ts";

const EXACT = { additionalProperties: false };
export const Control = Type.Union([
  Type.Object({ breakpoints: Breakpoints }, EXACT),
  Type.Object({ step: Type.Boolean() }, EXACT),
]);
export type Control = Static<typeof Control>;

export interface Controlled {
  setBreakpoints(breakpoints: Breakpoints): void;
  proceed(how: { step: boolean }): void;
}

/** Only a run pauses, so these are the states of its charts. */
export const BREAKABLE_STATES: readonly string[] = (["turn", "tool", "trace", "summary"] as const).flatMap((chart) =>
  describeChart(chart)
    .root.states.flatMap(statesIn)
    .flatMap(({ id, kind }) => (kind === "final" ? [] : id)),
);

export function namesIn({ states, tools }: Breakpoints): string[] {
  return [...states, ...tools];
}

/** Sets the breakpoint on a state or a tool, or if it is set, takes it away. */
export function toggled(breakpoints: Breakpoints, name: string, tools: readonly string[]): Breakpoints {
  const isSet = namesIn(breakpoints).includes(name);
  if (!isSet && !BREAKABLE_STATES.includes(name) && !tools.includes(name))
    throw new UserError(`${name} is neither a tool of this session nor a state such as turn.calling or tool.running.`);
  const names = isSet ? namesIn(breakpoints).filter((other) => other !== name) : [...namesIn(breakpoints), name];
  const isState = (one: string): boolean => BREAKABLE_STATES.includes(one) || breakpoints.states.includes(one);
  return { states: names.filter(isState), tools: names.filter((one) => !isState(one)) };
}
