import type { AssistantMessage } from "../../../../events/messages.ts";
import type { BlockEvent } from "../../../../events/model.ts";

/** Events that are pushed at one end and iterated at the other, and the result that the last one holds. */
export class EventStream<Event, Result = Event> implements AsyncIterable<Event> {
  #waiting: Event[] = [];
  #isDone = false;
  #wake?: () => void;
  #settle?: (result: Result) => void;
  readonly #outcome = new Promise<Result>((resolve) => {
    this.#settle = resolve;
  });
  readonly #isLast: (event: Event) => boolean;
  readonly #resultOf: (event: Event) => Result;

  constructor(isLast: (event: Event) => boolean, resultOf: (event: Event) => Result) {
    this.#isLast = isLast;
    this.#resultOf = resultOf;
  }

  push(event: Event): void {
    if (this.#isDone) return;
    this.#waiting.push(event);
    if (this.#isLast(event)) this.end(this.#resultOf(event));
    this.#wake?.();
  }

  end(result?: Result): void {
    this.#isDone = true;
    if (result !== undefined) this.#settle?.(result);
    this.#wake?.();
  }

  result(): Promise<Result> {
    return this.#outcome;
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Event> {
    while (this.#waiting.length || !this.#isDone) {
      if (this.#waiting.length) yield* this.#waiting.splice(0);
      else
        await new Promise<void>((resolve) => {
          this.#wake = resolve;
        });
    }
  }
}

/** A stream event as Pi has it. */
export type ReplyEvent =
  | ((BlockEvent | { type: "start" }) & { partial: AssistantMessage })
  | { type: "done"; reason: string; message: AssistantMessage }
  | { type: "error"; reason: string; error: AssistantMessage };

export class AssistantMessageEventStream extends EventStream<ReplyEvent, AssistantMessage> {
  constructor() {
    super(
      ({ type }) => type === "done" || type === "error",
      (event) => (event.type === "done" ? event.message : event.type === "error" ? event.error : event.partial),
    );
  }
}
