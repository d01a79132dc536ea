// Breakpoints. A pause leaves the charts as they are, and holds back the work that they ask for.
import { chartOf } from "../events/actor-names.ts";
import type { Cancellation, Effect } from "../events/effects.ts";
import type { Breakpoints } from "../events/events.ts";
import type { Fact } from "../events/facts.ts";
import type { Transition } from "../events/records.ts";

export interface Pause {
  /** The run goes on until its next piece of work. Otherwise it stands, and these wait. */
  readonly isStepping: boolean;
  readonly effects: readonly Effect[];
  /** That a call was launched is said only once it is, so a crash in a pause leaves it as not run. */
  readonly facts: readonly Fact[];
  /** Of the effects that wait. A call that is told to stop meanwhile is never launched. */
  readonly cancellations: readonly Cancellation[];
}

/** The parts of a step that a pause can change. */
interface Doings {
  moves: readonly Transition[];
  effects: Effect[];
  facts: Fact[];
  cancellations: Cancellation[];
}

function isOfRun({ actor }: { actor: string }): boolean {
  return ["trace", "turn", "tool", "summary"].includes(chartOf(actor));
}

function isWithin(path: string, state: string): boolean {
  return path === state || path.startsWith(`${state}.`);
}

/** The first move that enters a state at which the user wants to pause. */
function hit(
  moves: readonly Transition[],
  { states, tools }: Breakpoints,
  toolOf: (actor: string) => string,
): Transition | undefined {
  return moves.find(([actor, from, to]) => {
    const chart = chartOf(actor);
    const wanted = chart === "tool" && tools.includes(toolOf(actor)) ? [...states, "tool.running"] : states;
    return wanted.some((state) => isWithin(`${chart}.${to}`, state) && !isWithin(`${chart}.${from}`, state));
  });
}

/** Begins a pause if this step calls for one, and takes out of the step what has to wait. */
export function holding(
  step: Doings,
  before: Pause | undefined,
  breakpoints: Breakpoints | undefined,
  toolOf: (actor: string) => string,
): Pause | undefined {
  const effects = step.effects.filter(isOfRun);
  if (!before || before.isStepping) {
    const first = before && effects[0];
    const move =
      (breakpoints && hit(step.moves, breakpoints, toolOf)) ??
      (first && step.moves.findLast(([actor]) => actor === first.actor));
    if (!move) return before;
    step.facts.push({ type: "pause.began", actor: move[0], state: `${chartOf(move[0])}.${move[2]}` });
  }
  const facts = step.facts.filter(({ type }) => type === "tool.launched");
  step.effects = step.effects.filter((effect) => !effects.includes(effect));
  step.facts = step.facts.filter((fact) => !facts.includes(fact));
  const held = [...(before?.effects ?? []), ...effects];
  const stopped = step.cancellations.filter(({ actor, id }) =>
    held.some((one) => one.actor === actor && one.id === id),
  );
  return {
    isStepping: false,
    effects: held,
    facts: [...(before?.facts ?? []), ...facts].filter((fact) => !stopped.some(({ actor }) => actor === fact.actor)),
    cancellations: [...(before?.cancellations ?? []), ...stopped],
  };
}

/** Ends a pause: what waited comes before all else in the step. A call that is aborted meanwhile is never launched. */
export function releasing(
  step: Doings & { aborts: boolean },
  { isStepping, effects, facts, cancellations }: Pause,
): void {
  if (isStepping) return;
  const launches = facts.filter(
    (fact) => !step.aborts && !step.cancellations.some(({ actor }) => actor === fact.actor),
  );
  step.effects.unshift(...effects);
  step.cancellations.unshift(...cancellations);
  step.facts.unshift({ type: "pause.ended", actor: "session" }, ...launches);
}

export const STEPPING: Pause = { isStepping: true, effects: [], facts: [], cancellations: [] };
