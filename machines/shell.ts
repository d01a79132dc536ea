import { type AnyStateMachine, setup } from "xstate";
import { announce, type ChartEvent, hurry, onTrouble, perform, tellParent, troubleOf, type WaitTag } from "./kit.ts";

/** A `!command` of the user's own. It runs beside whatever else is under way, and its result joins the asides. */
export const shellChart = (): AnyStateMachine =>
  setup({
    types: { events: {} as ChartEvent, tags: {} as WaitTag },
    actions: {
      hurry,
      // The user is watching it, so it has a deadline only once it is told to stop.
      run: () => perform({ type: "runShell" }, 0),
      abandon: ({ event }) => announce({ type: "shell.abandoned", reason: troubleOf(event, "Stopping the command") }),
      leave: () => tellParent({ type: "shell.done" }),
    },
  }).createMachine({
    id: "shell",
    initial: "starting",
    states: {
      starting: { on: { begin: "running" } },
      running: {
        tags: "effect",
        entry: "run",
        on: {
          "shell.finished": "ended",
          "shell.cancelled": { actions: "hurry" },
          // An abort is for the agent's work.
          "abort.requested": {},
          ...onTrouble({ target: "ended", actions: "abandon" }),
        },
      },
      ended: { type: "final", entry: "leave" },
    },
  });
