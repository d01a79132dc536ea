import type { Fields } from "../../../../events/common/json.ts";
import type { Extension } from "../extension.ts";
import type { ExtensionRuntime } from "../runtime.ts";

/** A handler that hangs is given up before the charts give up the whole round, so that the other verdicts count. */
const SHARE_OF_DEADLINE = 0.9;

/** One extension being asked for a verdict. The charts record the outcome. */
export class Asking {
  readonly runtime: ExtensionRuntime;
  readonly extension: Extension;
  readonly #signal: AbortSignal;
  readonly #errors: [type: string, error: unknown][] = [];

  constructor(runtime: ExtensionRuntime, extension: Extension, signal: AbortSignal) {
    this.runtime = runtime;
    this.extension = extension;
    this.#signal = signal;
  }

  /** Gives the event to each handler, and its answer to `take`. False from `take` asks no further. */
  async each(event: Fields, take: (answer: Fields) => unknown, context?: Fields): Promise<void> {
    const { runtime, extension } = this;
    const type = event.type as string;
    for (const handler of extension.handlers.get(type) ?? []) {
      if (this.#signal.aborted) break;
      try {
        const work = runtime.run(extension, (ctx) => handler(event, ctx), context);
        const answer = await runtime.patience.wait(work, this.#signal, SHARE_OF_DEADLINE);
        if (take((answer ?? {}) as Fields) === false) break;
      } catch (error) {
        // A guard that breaks must not let the call through.
        if (type === "tool_call") throw error;
        // The record of a request has no place for errors.
        if (type === "before_provider_request") runtime.report(extension, type, error);
        else this.#errors.push([type, error]);
      }
    }
    await runtime.sent();
  }

  /** A failure takes the place of an empty verdict, so that the log has it. */
  conclude<Verdict>(verdict: Verdict): Verdict {
    const isEmpty = Object.values(verdict ?? {}).every((value) => value === undefined);
    const thrown = isEmpty ? this.#errors.pop() : undefined;
    for (const [type, error] of this.#errors) this.runtime.report(this.extension, type, error);
    if (thrown) throw thrown[1];
    return verdict;
  }
}

const rounds = new WeakMap<AbortSignal, unknown>();

/** What the extensions that are asked in one round share. A round is known by its signal. */
export function sharedIn<Value>(signal: AbortSignal, create: () => Value): Value {
  if (!rounds.has(signal)) rounds.set(signal, create());
  return rounds.get(signal) as Value;
}
