import { fromCallback } from "xstate";
import { messageOf } from "../../../events/common/errors.ts";
import type { Effect } from "../../../events/effects.ts";
import type { EffectOutcome } from "../../../events/events.ts";
import type { Deadline } from "../patience.ts";
import type { Host, Report, SessionView, Work } from "./effect.ts";
import { perform } from "./perform.ts";

/** A kill loses less than a second of what has streamed. */
const FLUSH_MS = 900;

export interface Surroundings {
  host: Host;
  session: SessionView;
  /** Says whether the outcome was still wanted. */
  send(outcome: EffectOutcome): boolean;
}

export function addressed({ actor, id }: Effect, report: Report): EffectOutcome {
  return Object.assign({ type: report.type, actor, effect: id }, report);
}

type Instruction = { type: "flush" } | { type: "hurry"; graceMs: number };

/** The life of any effect: it works under a deadline, reports in events, and can be hurried. Stopping it abandons it. */
export const effectActor = fromCallback<Instruction, Surroundings & { effect: Effect }>(({ input, receive }) => {
  const { effect, host, session, send } = input;
  let isOver = false;
  let controller: AbortController | undefined;
  let deadline: Deadline | undefined;
  let cancelFlush: (() => void) | undefined;
  let stopWork: (() => void) | undefined;
  let flushWork: (() => void) | undefined;

  // It has no getter, and no function is assigned to it: V8 takes either for long-lived, and with it a whole request.
  const work: Work & { isStopped: boolean } = {
    effect,
    host,
    session,
    isStopped: false,
    signal(): AbortSignal {
      controller ??= new AbortController();
      if (work.isStopped) controller.abort();
      return controller.signal;
    },
    report: (report) => !isOver && send(addressed(effect, report)),
    finish(report): void {
      if (isOver) return;
      isOver = true;
      try {
        send(addressed(effect, report));
      } catch (error) {
        send(addressed(effect, failure(error)));
      }
    },
    onStop(listener): void {
      if (work.isStopped) listener();
      else stopWork = listener;
    },
    onFlush(listener): void {
      flushWork = listener;
    },
    keepAlive: () => deadline?.renew(),
    flushSoon(): void {
      cancelFlush ??= host.clock.after(FLUSH_MS, flush);
    },
  };

  function failure(error: unknown): Report {
    return { type: "effect.failed", message: messageOf(error), waitingFor: work.waitingFor };
  }

  function flush(): void {
    cancelFlush?.();
    cancelFlush = undefined;
    flushWork?.();
  }

  function allow(limitMs: number, pauses: boolean): void {
    deadline?.cancel();
    const reportOverdue = (): void => {
      flush();
      work.report({ type: "deadline.passed", waitingFor: work.waitingFor });
    };
    deadline = host.patience.deadline(limitMs, reportOverdue, pauses);
  }

  function stop(): void {
    if (work.isStopped) return;
    work.isStopped = true;
    stopWork?.();
    controller?.abort();
  }

  async function begin(): Promise<void> {
    if (isOver) return;
    if (effect.deadlineMs && !deadline) allow(effect.deadlineMs, effect.type !== "callModel");
    try {
      work.finish(await perform(work));
    } catch (error) {
      work.finish(failure(error));
    }
  }

  receive((instruction) => {
    if (instruction.type === "flush") flush();
    else if (!work.isStopped) {
      allow(instruction.graceMs, false);
      stop();
    }
  });
  // The work begins outside this call, so that it may stop its own actor.
  void Promise.resolve().then(begin);
  return (): void => {
    deadline?.cancel();
    cancelFlush?.();
    if (isOver) return;
    isOver = true;
    stop();
  };
});
