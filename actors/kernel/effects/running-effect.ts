import { messageOf } from "../../../events/common/errors.ts";
import type { Effect } from "../../../events/effects.ts";
import type { EffectOutcome } from "../../../events/events.ts";
import type { Host, Report, Run, SessionView } from "./effect.ts";
import { perform } from "./perform.ts";

/** A kill loses less than a second of what has streamed. */
const FLUSH_MS = 900;

export interface Surroundings {
  host: Host;
  session: SessionView;
  /** Says whether the outcome was still wanted. */
  send(outcome: EffectOutcome): boolean;
}

/** The life of any effect: it works under a deadline, reports in events, and can be hurried or abandoned. */
export class RunningEffect implements Run {
  readonly effect: Effect;
  readonly host: Host;
  readonly session: SessionView;
  isStopped: boolean = false;
  onStop: Run["onStop"];
  flush: Run["flush"];
  waitingFor: Run["waitingFor"];
  readonly #send: Surroundings["send"];
  #controller?: AbortController;
  #aliveAt: number;
  #isOver = false;
  #cancelDeadline?: () => void;
  #cancelFlush?: () => void;

  constructor(effect: Effect, { host, session, send }: Surroundings) {
    this.effect = effect;
    this.host = host;
    this.session = session;
    this.#send = send;
    this.#aliveAt = host.clock.now();
  }

  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (this.isStopped) this.#controller.abort();
    return this.#controller.signal;
  }

  work(): void {
    if (this.#isOver) return;
    const fail = (error: unknown): void => this.finish(this.#failure(error));
    try {
      const outcome = perform(this);
      if (outcome instanceof Promise) {
        outcome.then((report) => this.finish(report), fail);
        if (this.effect.deadlineMs && !this.#cancelDeadline && !this.#isOver) this.#watch();
      } else this.finish(outcome);
    } catch (error) {
      fail(error);
    }
  }

  report(report: Report): boolean {
    return !this.#isOver && this.#send(this.#addressed(report));
  }

  finish(report: Report): void {
    if (this.#isOver) return;
    this.#isOver = true;
    try {
      this.#send(this.#addressed(report));
    } catch (error) {
      this.#send(this.#addressed(this.#failure(error)));
    }
  }

  keepAlive(): void {
    this.#aliveAt = this.host.clock.now();
  }

  flushSoon(): void {
    this.#cancelFlush ??= this.host.clock.after(FLUSH_MS, () => this.flushNow());
  }

  flushNow(): void {
    this.#cancelFlush?.();
    this.#cancelFlush = undefined;
    this.flush?.();
  }

  hurry(graceMs: number): void {
    if (this.isStopped) return;
    this.#cancelDeadline?.();
    this.#cancelDeadline = this.host.clock.after(graceMs, () => this.#reportOverdue());
    this.#stop();
  }

  abandon(): void {
    this.#cancelDeadline?.();
    this.#cancelFlush?.();
    if (this.#isOver) return;
    this.#isOver = true;
    this.#stop();
  }

  #stop(): void {
    if (this.isStopped) return;
    this.isStopped = true;
    this.onStop?.();
    this.#controller?.abort();
  }

  #watch(): void {
    const { effect, host } = this;
    const since = effect.type === "callModel" ? this.#aliveAt : Math.max(this.#aliveAt, host.lastAskedAt());
    const leftMs = since + effect.deadlineMs - host.clock.now();
    if (leftMs > 0) this.#cancelDeadline = host.clock.after(leftMs, () => this.#watch());
    else this.#reportOverdue();
  }

  #reportOverdue(): void {
    this.flushNow();
    this.report({ type: "deadline.passed", waitingFor: this.waitingFor });
  }

  #failure(error: unknown): Report {
    return { type: "effect.failed", message: messageOf(error), waitingFor: this.waitingFor };
  }

  #addressed(report: Report): EffectOutcome {
    return Object.assign({ type: report.type, actor: this.effect.actor, effect: this.effect.id }, report);
  }
}
