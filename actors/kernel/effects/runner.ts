import { type AnyActorRef, createActor } from "xstate";
import { messageOf } from "../../../events/common/errors.ts";
import type { Cancellation, Effect } from "../../../events/effects.ts";
import { addressed, effectActor, type Surroundings } from "./effect-actor.ts";
import { describe } from "./perform.ts";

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

  start(effect: Effect): void {
    const slot = this.#asked.get(effect.actor);
    if (slot?.effect !== effect || slot.actor) return;

    if (this.#answerAtOnce(effect)) return;
    slot.actor = createActor(effectActor, { input: { ...this.#shared, effect } });
    slot.actor.start();
    if (slot.graceMs !== undefined) slot.actor.send({ type: "hurry", graceMs: slot.graceMs });
  }

  /** An effect that only describes the state needs no actor: it is over before any record can slip in. */
  #answerAtOnce(effect: Effect): boolean {
    const { send } = this.#shared;
    try {
      const report = describe(effect, this.#shared);
      if (report) send(addressed(effect, report));
      return report !== undefined;
    } catch (error) {
      send(addressed(effect, { type: "effect.failed", message: messageOf(error) }));
      return true;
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
