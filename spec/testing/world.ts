import { Observable } from "rxjs";
import type { HookSet } from "../../actors/kernel/hooks.ts";
import type { InputHandler } from "../../actors/sdk/session/inputs.ts";
import { asContent, emptyReply, NO_USAGE } from "../../events/content.ts";
import type { AssistantMessage, Failure, Message } from "../../events/messages.ts";
import type { ModelRequest, ModelSpec, StreamEvent } from "../../events/model.ts";
import type { HookName } from "../../events/policy.ts";
import { summaryWording } from "../../projections/summary-request.ts";
import type { WireApi } from "../../providers/contract.ts";
import { encodeScripted } from "../../providers/scripted.ts";
import { streamEventsOf } from "../../providers/stream-events.ts";
import { CREDENTIAL, UNREADABLE } from "./real-project.ts";
import type { HookMove, PlannedCall, PlannedReply, Scenario } from "./scenario.ts";
import type { VirtualClock } from "./virtual-clock.ts";

/** The simulator's eyes on what reaches the world. */
export interface Witness {
  modelCalled(request: ModelRequest, calls: readonly PlannedCall[]): void;
  /** Returns what to call when it has been answered or dropped. */
  warmingSent(request: ModelRequest): () => void;
  hookAsked(hook: HookName): void;
}

/** A new one each time, since a promise keeps all that waits for it. */
export const never = (): Promise<never> => new Promise(() => {});
const PLAIN: PlannedReply = { ms: 5, thinks: false, text: "Done.", calls: [], ending: "whole" };
const SAME_CALL = { name: "read", args: { ms: 0, size: 3, mode: "ok", path: "a", verdict: "allow" } };
const SUMMARY: PlannedReply = { ...PLAIN, text: "## Goal\nNotes." };
const SUMMARY_PROMPT = summaryWording("compaction", undefined).system;
const usage = { ...NO_USAGE, totalTokens: 1, cost: { ...NO_USAGE.cost, total: 1 } };

/** What the second move of `beforeToolCall` makes of a call. It brings in the credential, or aims at a denied file. */
export function rewritten(args: Record<string, unknown>): Record<string, unknown> {
  if ("ms" in args) return { ...args, ms: args.size ? 1 : "never", key: CREDENTIAL };
  if ("command" in args) return { ...args, command: `KEY=${CREDENTIAL}; ${args.command}` };
  return "content" in args ? { ...args, content: `${args.content}${CREDENTIAL}` } : { ...args, path: UNREADABLE };
}

function note(content: string): Message {
  return { role: "custom", customType: "note", content, display: false, timestamp: 0 };
}

/** What each hook answers for its `first` and `second` move. */
const DECISIONS: Record<HookName, ((input: any) => unknown)[]> = {
  beforeTrace: [() => ({ messages: [note("briefing")] }), () => ({ systemPrompt: "Another prompt." })],
  prepareNextTurn: [() => ({ messages: [note("reminder")] }), () => ({ thinkingLevel: "high" })],
  transformContext: [
    ({ messages }) => ({ messages: messages.filter((_: unknown, index: number) => index % 2) }),
    ({ messages }) => ({ messages: [note("first"), ...messages.toReversed()] }),
  ],
  afterReply: [
    ({ reply }) => ({ reply: { ...reply, content: reply.content.slice(0, -1) } }),
    () => ({ reply: "no message" }),
  ],
  beforeToolCall: [() => ({ block: true, reason: "No." }), ({ args }) => ({ args: rewritten(args) })],
  afterToolCall: [() => ({ content: asContent("reviewed") }), () => ({ stop: true })],
  shouldStopAfterTurn: [() => true, () => ({ continue: true })],
  beforeSettle: [() => ({ continue: true, messages: [note("once more")] }), () => ({ continue: true })],
  beforeWarming: [() => ({ warm: true }), () => ({ warm: false })],
  beforeCompaction: [() => ({ summary: "A hook's notes." }), () => ({ cancel: true })],
};

/** The models and hooks of a scenario. It outlives each simulated process, and goes on where it was. */
export class World {
  /** From here on, the input handler passes everything. */
  isCalm = false;
  readonly models: ModelSpec[];
  readonly #scenario: Scenario;
  readonly #used = new Map<unknown[], number>();
  #serial = 0;

  constructor(scenario: Scenario) {
    this.#scenario = scenario;
    const price = scenario.warmings ? 1 : 0;
    const cost = { input: 10 * price, output: 0, cacheRead: price, cacheWrite: 12 * price };
    const common = {
      provider: "sim",
      api: "sim",
      baseUrl: "http://sim.invalid",
      reasoning: true,
      input: ["text"],
      maxTokens: 1000,
      cost,
      promptCache: { short: 1 },
      ...(scenario.isUnpriced && !price && { isUnpriced: true as const }),
    };
    this.models = ["first", "second"].map((id) => ({ ...common, id, name: id, contextWindow: scenario.contextWindow }));
  }

  next<Item>(planned: Item[]): Item | undefined {
    const index = this.#used.get(planned) ?? 0;
    this.#used.set(planned, index + 1);
    return planned[index];
  }

  /** A text that occurs nowhere else. */
  fresh(label: string): string {
    return `${label}-${++this.#serial} `;
  }

  wireApi(clock: VirtualClock, witness: Witness): WireApi {
    const reply = (request: ModelRequest): Observable<StreamEvent> =>
      new Observable((subscriber) => {
        const planned = this.#plan(request);
        witness.modelCalled(request, planned.calls);
        const events = [...streamEventsOf(this.#messageFor(planned, request, clock.now()))];
        const last = events.pop() as StreamEvent & { message: AssistantMessage };
        const { ending, retryAfterMs, remedy, isUnreachable, ms } = planned;
        const kind = ending as Failure["kind"];
        const failure = { kind, message: `It failed: ${ending}.`, retryAfterMs, remedy, isUnreachable };
        const end: StreamEvent =
          ending === "whole" || ending === "cut" ? last : { type: "error", message: last.message, failure };
        const cancels = [clock.after(ms, () => events.forEach((event) => void subscriber.next(event)))];
        if (ending !== "silent") cancels.push(clock.after(2 * ms, () => subscriber.next(end)));
        return () => cancels.forEach((cancel) => void cancel());
      });
    return {
      encode: encodeScripted,
      stream: (request) => (request.isWarming ? this.#warm(request, clock, witness) : reply(request)),
    };
  }

  hooks(clock: VirtualClock, witness: Witness): HookSet {
    const hooks = Object.entries(this.#scenario.hooks).map(([hook, moves]) => [
      hook,
      async (input: unknown): Promise<unknown> => {
        witness.hookAsked(hook as HookName);
        const move = await this.#move(moves, clock);
        return DECISIONS[hook as HookName][["first", "second"].indexOf(move ?? "")]?.(input);
      },
    ]);
    return { name: "simulated", ...Object.fromEntries(hooks) };
  }

  inputHandler(clock: VirtualClock): InputHandler {
    const onInput: InputHandler["onInput"] = async ({ text }) => {
      const move = this.isCalm ? undefined : await this.#move(this.#scenario.inputs ?? [], clock);
      return move === "second" ? "handled" : move === "first" ? { text: `${text} (reviewed)` } : undefined;
    };
    return { name: "simulated", onInput };
  }

  async #move(moves: HookMove[], clock: VirtualClock): Promise<HookMove | undefined> {
    const move = this.next(moves);
    if (move === "throws") throw new Error("The hook broke.");
    if (move === "hangs") await never();
    if (move === "dawdles") await clock.sleep(100);
    return move;
  }

  #warm(request: ModelRequest, clock: VirtualClock, witness: Witness): Observable<StreamEvent> {
    return new Observable((subscriber) => {
      subscriber.add(witness.warmingSent(request));
      const goes = this.next(this.#scenario.warmings ?? []) ?? "hits";
      const paid = { ...usage, [goes === "misses" ? "cacheWrite" : "cacheRead"]: 1 };
      const message = { ...emptyReply(request.model, 0), usage: goes === "fails" ? NO_USAGE : paid };
      return clock.after(goes === "dawdles" ? 1600 : 5, () => {
        const failure = { kind: "retry", message: "It failed." } as const;
        subscriber.next(
          (goes === "fails" ? { type: "error", message, failure } : { type: "done", message }) as StreamEvent,
        );
        subscriber.complete();
      });
    });
  }

  #plan({ systemPrompt }: ModelRequest): PlannedReply {
    if (systemPrompt === SUMMARY_PROMPT) return this.next(this.#scenario.summaries) ?? SUMMARY;
    return this.next(this.#scenario.replies) ?? (this.#scenario.thenRepeats ? { ...PLAIN, calls: [SAME_CALL] } : PLAIN);
  }

  #messageFor({ thinks, text, calls, ending }: PlannedReply, { model }: ModelRequest, at: number): AssistantMessage {
    const content: AssistantMessage["content"] = [
      ...(thinks ? [{ type: "thinking" as const, thinking: "", thinkingSignature: `signed by ${model.id}` }] : []),
      { type: "text", text },
      ...calls.map(({ name, args, id = this.fresh("id").trim() }) => ({
        type: "toolCall" as const,
        id,
        name,
        arguments: { ...args },
      })),
    ];
    return {
      ...emptyReply(model, at),
      content,
      usage,
      stopReason: ending === "cut" ? "length" : calls.length ? "toolUse" : "stop",
    };
  }
}
