import { type AnyActorRef, createActor, fromCallback } from "xstate";
import type { Cancellation, Effect } from "../../events/effects.ts";
import { messageOf } from "../../events/errors.ts";
import type { EffectOutcome } from "../../events/events.ts";
import type { Host, Report, Run, SessionView } from "./effect.ts";
import { perform } from "./perform.ts";

/** A kill loses less than a second of what has streamed. */
const FLUSH_MS = 900;

interface Assignment {
  effect: Effect;
  host: Host;
  session: SessionView;
  /** Set if the effect was told to stop before it could start. */
  graceMs?: number;
  send(outcome: EffectOutcome): boolean;
}

type Order = { type: "flush" } | { type: "hurry"; graceMs: number };

/** The life of any effect: it works under a deadline, reports in events, and is abandoned when its actor stops. */
const effectLogic = fromCallback<Order, Assignment>(({ input, receive }) => {
  const { effect, host, session, send } = input;
  const { clock } = host;
  const controller = new AbortController();
  let aliveAt = clock.now();
  let isOver = false;
  let cancelDeadline: (() => void) | undefined;
  let cancelFlush: (() => void) | undefined;

  const report = (outcome: Report): boolean => !isOver && send({ ...outcome, actor: effect.actor, effect: effect.id });
  const flush = (): void => {
    cancelFlush?.();
    cancelFlush = undefined;
    run.flush?.();
  };
  const overdue = (): void => {
    flush();
    report({ type: "deadline.passed", waitingFor: run.waitingFor });
  };
  const watch = (): void => {
    const since = effect.type === "callModel" ? aliveAt : Math.max(aliveAt, host.lastAskedAt());
    const leftMs = since + effect.deadlineMs - clock.now();
    if (leftMs > 0) cancelDeadline = clock.after(leftMs, watch);
    else overdue();
  };
  const hurry = (graceMs: number): void => {
    if (controller.signal.aborted) return;
    cancelDeadline?.();
    cancelDeadline = clock.after(graceMs, overdue);
    controller.abort();
  };
  const finish = (outcome: Report): void => {
    if (isOver) return;
    isOver = true;
    const address = { actor: effect.actor, effect: effect.id };
    try {
      send({ ...outcome, ...address });
    } catch (error) {
      send({ type: "effect.failed", message: messageOf(error), waitingFor: run.waitingFor, ...address });
    }
  };
  const run: Run = {
    effect,
    host,
    session,
    // A getter, because Node builds the signal on first use, and most effects never look at it.
    get signal(): AbortSignal {
      return controller.signal;
    },
    report,
    finish,
    keepAlive: (): void => {
      aliveAt = clock.now();
    },
    flushSoon: (): void => {
      cancelFlush ??= clock.after(FLUSH_MS, flush);
    },
  };

  receive((order) => (order.type === "flush" ? flush() : hurry(order.graceMs)));
  if (input.graceMs !== undefined) hurry(input.graceMs);
  else if (effect.deadlineMs) cancelDeadline = clock.after(effect.deadlineMs, watch);
  // The work begins outside this call, so that it may stop its own actor.
  void Promise.resolve().then(async () => {
    try {
      if (isOver) return;
      const outcome = perform(run);
      finish(outcome instanceof Promise ? await outcome : outcome);
    } catch (error) {
      finish({ type: "effect.failed", message: messageOf(error), waitingFor: run.waitingFor });
    }
  });

  return (): void => {
    cancelDeadline?.();
    cancelFlush?.();
    if (isOver) return;
    isOver = true;
    controller.abort();
  };
});

/** The effects of one session, from the record that asks for them until they end. */
export class Effects {
  private readonly asked = new Map<string, { effect: Effect; actor?: AnyActorRef; graceMs?: number }>();
  private readonly shared: Pick<Assignment, "host" | "session" | "send">;

  constructor(shared: Pick<Assignment, "host" | "session" | "send">) {
    this.shared = shared;
  }

  /** Notes an effect whose record is written. It starts once the subscribers have seen that record. */
  expect(effect: Effect): void {
    this.asked.set(effect.actor, { effect });
  }

  isDue(effect: Effect): boolean {
    const slot = this.asked.get(effect.actor);
    return slot?.effect === effect && !slot.actor;
  }

  start(effect: Effect): void {
    const slot = this.asked.get(effect.actor);
    if (!slot || !this.isDue(effect)) return;

    slot.actor = createActor(effectLogic, { input: { ...this.shared, effect, graceMs: slot.graceMs } });
    slot.actor.start();
  }

  cancel({ actor, id, graceMs }: Cancellation): void {
    const slot = this.asked.get(actor);
    if (slot?.effect.id !== id) return;
    if (graceMs === undefined) {
      this.asked.delete(actor);
      slot.actor?.stop();
    } else if (slot.actor) slot.actor.send({ type: "hurry", graceMs });
    else {
      // A tool that is stopped before it starts does nothing, so it need not wait for a slow subscriber.
      slot.graceMs = graceMs;
      if (slot.effect.type === "runTool") this.start(slot.effect);
    }
  }

  flush(): void {
    for (const { actor } of [...this.asked.values()]) actor?.send({ type: "flush" });
  }

  cancelAll(): void {
    for (const { effect } of [...this.asked.values()]) this.cancel(effect);
  }
}
