import { UserError } from "../../../events/common/errors.ts";
import { asContent, textOf } from "../../../events/content.ts";
import type { Lane } from "../../../events/events.ts";
import type { FactOf } from "../../../events/facts.ts";
import type { Content, Message } from "../../../events/messages.ts";
import { isReviewing, isRunning } from "../../../machines/step.ts";
import { entriesOf } from "../../../projections/branch.ts";
import { liveContext, type Placed } from "../../../projections/live-context.ts";
import { compactionResultOf } from "../../../projections/pi/event-stream.ts";
import type { CompactionResult, Outcome } from "../../../projections/pi/events.ts";
import type { Change } from "../../../projections/state.ts";
import { fitImages } from "../../../tools/images.ts";
import type { SessionActor } from "../../kernel/index.ts";
import type { Environment } from "./environment.ts";
import type { Input, Inputs } from "./inputs.ts";
import type { Loadout } from "./loadout.ts";

export interface PromptOptions extends Partial<Omit<Input, "text">> {
  /** False sends the text as it is, without commands, templates or skills. */
  expand?: boolean;
  /** The run must end in a JSON value that fits this schema. The model is told what is wrong with any other. */
  answerSchema?: Record<string, unknown>;
  /** Called once the prompt's fate is known, before any event that follows from it. */
  onAccepted?(disposition: "started" | "queued" | "handled"): void;
}

export interface SendOptions extends Pick<PromptOptions, "onAccepted" | "whileBusy" | "answerSchema"> {
  /** Who rewrote the input. */
  by?: string[];
}

export interface RunResult {
  /** `queued` and `handled` mean that this call started no run. */
  outcome: Outcome | "queued" | "handled";
  /** Why it failed or stopped. */
  reason?: string;
  /** The text of the reply that ended the run. */
  text: string;
  /** With `answerSchema`, the value that fitted it. */
  value?: unknown;
}

const QUEUED: RunResult = { outcome: "queued", text: "" };

function isSettled({ happening }: Change): boolean {
  return happening.type === "trace.settled" && happening.outcome !== "interrupted";
}

function resultOf({ happening, before, after }: Change): RunResult {
  const { outcome, reason } = happening as FactOf<"trace.settled">;
  const isSpeech = ({ message: { role } }: Placed): boolean => role === "assistant" || role === "user";
  const last = liveContext(after.branch).placed.findLast(isSpeech)?.message;
  // With neither left, a compaction has just taken the reply in.
  return {
    outcome,
    reason,
    ...(before.activity.policy.answer && outcome === "completed" && { value: before.activity.trace?.value }),
    text: last ? (last.role === "assistant" ? textOf(last.content) : "") : (after.branch.lastReplyText ?? ""),
  };
}

function handled({ onAccepted }: PromptOptions): RunResult {
  onAccepted?.("handled");
  return { outcome: "handled", text: "" };
}

/** What a user asks of the model. A prompt passes commands, handlers, templates and images on its way to the queue. */
export class Prompting {
  /** How to review each input that waits for it, by the record that submitted it. */
  readonly #reviews = new Map<number, (signal: AbortSignal) => Promise<void>>();
  readonly #actor: SessionActor;
  readonly #inputs: Inputs;
  readonly #loadout: Loadout;
  readonly #environment: Environment;

  constructor(actor: SessionActor, inputs: Inputs, loadout: Loadout, environment: Environment) {
    this.#actor = actor;
    this.#inputs = inputs;
    this.#loadout = loadout;
    this.#environment = environment;
  }

  async submit(text: string, lane: "prompt" | "steer" | "followUp", options: PromptOptions): Promise<RunResult> {
    const command = options.expand !== false && this.#inputs.commandIn(text);
    if (command && lane !== "prompt") throw new UserError("A command cannot be queued. Send it as a prompt.");
    if (command) return command().then(() => handled(options));
    if (this.#inputs.reviewsInput || options.images?.length || isReviewing(this.#actor.charts))
      return this.#submitForReview(text, lane, options);
    return this.send([this.#userMessage(this.#expanded(text, options))], lane, options);
  }

  async enqueue(text: string, lane: "steer" | "followUp", options: PromptOptions): Promise<"queued" | "handled"> {
    const { outcome } = await this.submit(text, lane, { ...options, whileBusy: lane });
    return outcome === "handled" ? outcome : "queued";
  }

  async review(seq: number, signal: AbortSignal): Promise<void> {
    await this.#reviews.get(seq)?.(signal);
  }

  send(messages: Message[], lane: Lane, { by, whileBusy, onAccepted, answerSchema }: SendOptions): Promise<RunResult> {
    const actor = this.#actor;
    if (lane === "prompt") this.#readyToRun(answerSchema);
    const event = { type: "message.queued", lane, messages, by: by?.length ? by : undefined } as const;
    const changes = lane === "prompt" ? actor.dispatch({ ...event, whileBusy }) : actor.require(event);
    if (!changes) throw actor.refusal("A run is under way. Steer it, queue a follow-up, or wait for it.");
    const starts = lane === "prompt" && !changes.some(({ happening }) => happening.type === "message.diverted");
    const result = starts ? actor.outcomeOf(changes, isSettled).then(resultOf) : Promise.resolve(QUEUED);
    onAccepted?.(starts ? "started" : "queued");
    return result;
  }

  async resume({ answerSchema }: Pick<PromptOptions, "answerSchema">): Promise<RunResult> {
    this.#readyToRun(answerSchema);
    const owesReply = this.#actor.state.branch.owesReply ?? false;
    return resultOf(await this.#actor.command({ type: "trace.resumed", owesReply }, isSettled));
  }

  async compact(instructions?: string): Promise<CompactionResult> {
    this.#readyToRun();
    const { happening, after } = await this.#actor.command(
      { type: "compaction.requested", instructions },
      ({ happening, before }) => happening.type === "summary.ended" && before.activity.summary?.cause === "manual",
    );
    const [first] = entriesOf(after.branch);
    if (happening.type === "summary.ended" && happening.outcome === "written" && first?.type === "compaction")
      return compactionResultOf(first, after);
    throw new UserError(("errorMessage" in happening && happening.errorMessage) || "The compaction was cancelled.");
  }

  #readyToRun(answerSchema?: PromptOptions["answerSchema"]): void {
    if (!this.#actor.state.branch.model) {
      throw new UserError("No model is selected. Choose one with --model or /model, or add a key with /login.");
    }
    // A run that is under way keeps its own schema, and records its own tools.
    if (isRunning(this.#actor.charts)) return;
    if (answerSchema !== this.#loadout.answerSchema) this.#loadout.invalidate();
    this.#loadout.answerSchema = answerSchema;
    this.#loadout.record(this.#actor);
  }

  async #submitForReview(text: string, lane: Lane, options: PromptOptions): Promise<RunResult> {
    const actor = this.#actor;
    const { images = [], source = "interactive" } = options;
    // A handler may itself send something, which must not wait behind the input that it is handling.
    actor.require({ type: "input.submitted", skipsLine: source === "extension" });
    const { seq } = actor.state;
    let result: Promise<RunResult> | undefined;
    this.#reviews.set(seq, async (signal) => {
      const whileBusy = isRunning(actor.charts) ? options.whileBusy : undefined;
      const filtered = await this.#inputs.filter({ text, images, source, whileBusy });
      if (!filtered) return;
      const content = [...this.#expanded(filtered.input.text, options), ...filtered.input.images];
      const fitted = await fitImages(content, { resize: this.#environment.resizesImages() });
      if (signal.aborted) return;
      result = this.send([this.#userMessage(fitted)], lane, { ...options, by: filtered.by });
      // It is awaited below, unless the log fails first.
      result.catch(() => {});
    });
    const { happening } = await actor
      .when(
        ({ happening }) =>
          (happening.type === "input.reviewed" || happening.type === "input.dropped") &&
          happening.actor === `input:${seq}`,
      )
      .finally(() => this.#reviews.delete(seq));
    if (result || happening.type !== "input.dropped") return result ?? handled(options);
    const { cause, reason } = happening;
    if (cause === "failed" || lane !== "prompt" || options.onAccepted) throw new UserError(reason);
    return { outcome: "aborted", reason, text: "" };
  }

  #expanded(text: string, { expand = true }: PromptOptions): Content {
    const whole = expand ? this.#environment.expand(text) : text;
    return whole.trim() ? asContent(whole) : [];
  }

  #userMessage(content: Content): Message {
    if (!content.length) throw new UserError("The message is empty.");
    return { role: "user", content, timestamp: this.#environment.clock.now() };
  }
}
