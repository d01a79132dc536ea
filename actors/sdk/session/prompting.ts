import { UserError } from "../../../events/common/errors.ts";
import { asContent, textOf } from "../../../events/content.ts";
import type { Lane } from "../../../events/events.ts";
import type { FactOf } from "../../../events/facts.ts";
import type { Content, Message } from "../../../events/messages.ts";
import { messagesOf } from "../../../projections/conversation.ts";
import type { Outcome } from "../../../projections/pi/events.ts";
import type { Change } from "../../../projections/state.ts";
import { fitImages } from "../../../tools/images.ts";
import type { SessionActor } from "../../kernel/index.ts";
import type { Environment } from "./environment.ts";
import type { Input, Inputs } from "./inputs.ts";
import type { Loadout } from "./loadout.ts";

export interface PromptOptions extends Partial<Omit<Input, "text">> {
  /** False sends the text as it is, without commands, templates or skills. */
  expand?: boolean;
  /** Called once the prompt's fate is known, before any event that follows from it. */
  onAccepted?(disposition: "started" | "queued" | "handled"): void;
}

export interface SendOptions extends Pick<PromptOptions, "onAccepted" | "whileBusy"> {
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
}

function isSettled({ happening }: Change): boolean {
  return happening.type === "trace.settled" && happening.outcome !== "interrupted";
}

function resultOf({ happening, after }: Change): RunResult {
  const { outcome, reason } = happening as FactOf<"trace.settled">;
  const last = messagesOf(after.branch).findLast(({ role }) => role === "assistant" || role === "user");
  // With neither left, a compaction has just taken the reply in.
  return {
    outcome,
    reason,
    text: last ? (last.role === "assistant" ? textOf(last.content) : "") : (after.branch.lastReplyText ?? ""),
  };
}

function handled({ onAccepted }: PromptOptions): RunResult {
  onAccepted?.("handled");
  return { outcome: "handled", text: "" };
}

/** The way from what a user writes to a message in the queue: commands, handlers, templates, images. */
export class Prompting {
  /** Inputs that wait for a handler or an image. They are queued in the order in which they came. */
  preparing?: Promise<unknown>;
  /** How to abort each of them. */
  readonly #aborts = new Set<() => void>();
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

  /** Gives up the inputs that are still being prepared. */
  noteAbort(): void {
    for (const abort of this.#aborts) abort();
  }

  async submit(text: string, lane: "prompt" | "steer" | "followUp", options: PromptOptions): Promise<RunResult> {
    const command = options.expand !== false && this.#inputs.commandIn(text);
    if (command && lane !== "prompt") throw new UserError("A command cannot be queued. Send it as a prompt.");
    if (command) return command().then(() => handled(options));
    if (!this.preparing && !this.#inputs.handlers.size && !options.images?.length) {
      return this.send([this.#userMessage(this.#expanded(text, options))], lane, options);
    }
    // A handler may itself send something, which must not wait behind the input that it is handling.
    if (options.source === "extension" && this.preparing)
      return (await this.#prepareAndSend(text, lane, options, undefined)).result;
    const queued = this.#prepareAndSend(text, lane, options, this.preparing);
    const preparing = queued
      .catch(() => {})
      .then(() => {
        if (this.preparing === preparing) this.preparing = undefined;
      });
    this.preparing = preparing;
    return (await queued).result;
  }

  send(messages: Message[], wanted: Lane, { by, whileBusy, onAccepted }: SendOptions): Promise<RunResult> {
    const actor = this.#actor;
    // A prompt that waits for a summary counts as a run, though that has not started yet.
    const isBusy = actor.isTracing || actor.state.activity.queue.some(({ lane }) => lane === "prompt");
    const lane = (wanted === "prompt" && isBusy && whileBusy) || wanted;
    const event = { type: "message.queued", lane, messages, by: by?.length ? by : undefined } as const;
    if (lane !== "prompt") {
      actor.require(event);
      onAccepted?.("queued");
      return Promise.resolve({ outcome: "queued", text: "" });
    }
    this.readyToRun();
    const settled = actor.command(event, isSettled, "A run is under way. Steer it, queue a follow-up, or wait for it.");
    onAccepted?.("started");
    return settled.then(resultOf);
  }

  async resume(): Promise<RunResult> {
    this.readyToRun();
    return resultOf(
      await this.#actor.command(
        { type: "trace.resumed", owesReply: this.#actor.state.branch.owesReply ?? false },
        isSettled,
      ),
    );
  }

  readyToRun(): void {
    if (!this.#actor.state.branch.model) {
      throw new UserError("No model is selected. Choose one with --model or /model, or add a key with /login.");
    }
    this.#loadout.record(this.#actor);
  }

  async #prepareAndSend(
    text: string,
    lane: Lane,
    options: PromptOptions,
    earlier: unknown,
  ): Promise<{ result: RunResult | Promise<RunResult> }> {
    const actor = this.#actor;
    const { images = [], source = "interactive" } = options;
    let abort = (): void => {};
    const aborted = new Promise<"aborted">((resolve) => {
      abort = (): void => resolve("aborted");
    });
    const prepare = async (): Promise<{ content: Content; by: string[] } | undefined> => {
      await earlier;
      const filtered = await this.#inputs.filter({
        text,
        images,
        source,
        whileBusy: actor.isIdle ? undefined : options.whileBusy,
      });
      if (!filtered) return undefined;
      const content = [...this.#expanded(filtered.input.text, options), ...filtered.input.images];
      return { content: await fitImages(content, { resize: this.#environment.resizesImages() }), by: filtered.by };
    };
    this.#aborts.add(abort);
    const prepared = await Promise.race([aborted, prepare()]).finally(() => this.#aborts.delete(abort));
    if (!prepared) return { result: handled(options) };
    if (prepared !== "aborted")
      return { result: this.send([this.#userMessage(prepared.content)], lane, { ...options, by: prepared.by }) };
    // A handler may be there to keep something from the model, so what it has not passed is not sent.
    const reason = "The message was aborted before it was sent.";
    if (lane !== "prompt" || options.onAccepted) throw new UserError(reason);
    return { result: { outcome: "aborted", reason, text: "" } };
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
