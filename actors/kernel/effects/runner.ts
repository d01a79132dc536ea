import { type AnyActorRef, createActor, fromCallback } from "xstate";
import type { Cancellation, Effect } from "../../../events/effects.ts";
import { onlyReadsState } from "./perform.ts";
import { RunningEffect, type Surroundings } from "./running-effect.ts";

type Order = { type: "flush" } | { type: "hurry"; graceMs: number };

/** An effect as an actor: it takes orders while it runs, and stopping it abandons the work. */
const effectLogic = fromCallback<Order, RunningEffect>(({ input: running, receive }) => {
  receive((order) => (order.type === "flush" ? running.flushNow() : running.hurry(order.graceMs)));
  // The work begins outside this call, so that it may stop its own actor.
  void Promise.resolve().then(() => running.work());
  return (): void => running.abandon();
});

/** The effects of one session, from the record that asks for them until they end. */
export class Effects {
  readonly #asked = new Map<string, { effect: Effect; actor?: AnyActorRef; graceMs?: number }>();
  readonly #shared: Surroundings;

  constructor(shared: Surroundings) {
    this.#shared = shared;
  }

  /** Notes an effect whose record is written. It starts once the subscribers have seen that record. */
  expect(effect: Effect): void {
    this.#asked.set(effect.actor, { effect });
  }

  isDue(effect: Effect): boolean {
    const slot = this.#asked.get(effect.actor);
    return slot?.effect === effect && !slot.actor;
  }

  start(effect: Effect): void {
    const slot = this.#asked.get(effect.actor);
    if (!slot || !this.isDue(effect)) return;

    const running = new RunningEffect(effect, this.#shared);
    // It would be over before an actor could hear an order.
    if (onlyReadsState(running)) running.work();
    else {
      slot.actor = createActor(effectLogic, { input: running });
      slot.actor.start();
      if (slot.graceMs !== undefined) running.hurry(slot.graceMs);
    }
  }

  cancel({ actor, id, graceMs }: Cancellation): void {
    const slot = this.#asked.get(actor);
    if (slot?.effect.id !== id) return;
    if (graceMs === undefined) {
      this.#asked.delete(actor);
      slot.actor?.stop();
    } else if (slot.actor) slot.actor.send({ type: "hurry", graceMs });
    else {
      // A tool that is stopped before it starts does nothing, so it need not wait for a slow subscriber.
      slot.graceMs = graceMs;
      if (slot.effect.type === "runTool") this.start(slot.effect);
    }
  }

  flush(): void {
    for (const { actor } of [...this.#asked.values()]) actor?.send({ type: "flush" });
  }

  cancelAll(): void {
    for (const { effect } of [...this.#asked.values()]) this.cancel(effect);
  }
}
