import { type AnyStateMachine, setup } from "xstate";
import { announce, type ChartEvent, onTrouble, perform, tellParent, troubleOf, type WaitTag } from "./kit.ts";

export interface InputInput {
  /** An earlier input is still under review, and inputs enter the queue in the order in which they came. */
  isBehind: boolean;
}

/**
 * What a user wrote, while handlers and images keep it from the queue. A handler may be there to keep something from
 * the model, so what it has not passed is never sent.
 */
export const inputChart = (): AnyStateMachine =>
  setup({
    types: { context: {} as InputInput, input: {} as InputInput, events: {} as ChartEvent, tags: {} as WaitTag },
    guards: { isBehind: ({ context }) => context.isBehind },
    actions: {
      // A handler may call a model of its own, so it gets as long as a tool does.
      review: ({ event }) => perform({ type: "reviewInput" }, event.world.policy.deadlines.toolMs),
      dropAsAborted: () =>
        announce({ type: "input.dropped", cause: "aborted", reason: "The message was aborted before it was sent." }),
      dropAsFailed: ({ event }) =>
        announce({ type: "input.dropped", cause: "failed", reason: troubleOf(event, "Reviewing the message") }),
      leave: ({ event }) => tellParent({ type: "input.done", input: event.world.self }),
    },
  }).createMachine({
    id: "input",
    context: ({ input }) => input,
    initial: "starting",
    on: { "abort.requested": { target: ".ended", actions: "dropAsAborted" } },
    states: {
      starting: { on: { begin: [{ guard: "isBehind", target: "waiting" }, { target: "reviewing" }] } },
      waiting: { tags: "parent", on: { "input.review": "reviewing" } },
      reviewing: {
        tags: "effect",
        entry: "review",
        on: { "input.reviewed": "ended", ...onTrouble({ target: "ended", actions: "dropAsFailed" }) },
      },
      ended: { type: "final", entry: "leave" },
    },
  });
