import type { AgentContext, ContentBlock, SessionUpdate, StopReason } from "@agentclientprotocol/sdk";
import { createAgent } from "../../actors/create-agent.ts";
import type { Agent, AgentOptions, RunResult, Session, UserInterface } from "../../actors/sdk/index.ts";
import { UserError } from "../../events/common/errors.ts";
import { messageOfEntry } from "../../projections/messages.ts";
import type { PublicEvent } from "../../projections/pi/events.ts";
import { decodeText } from "../../tools/files/encoding.ts";
import { readIfPresent } from "../../tools/files/local.ts";
import { maskSecrets } from "../../tools/secrets.ts";
import { askForApprovals } from "../rpc/approvals.ts";
import { commandsOf, OWN_COMMANDS, optionsOf } from "./choices.ts";
import { type Ask, askToAllow, interfaceFor } from "./permissions.ts";
import { promptOf } from "./prompt.ts";
import { remark, Updates } from "./updates.ts";

const LARGEST_DIFFED_BYTES = 1 << 20;

export interface Editor {
  client: AgentContext;
  showsNotices: boolean;
}

function noticeOf(event: PublicEvent): Parameters<UserInterface["notify"]> | undefined {
  if (event.type === "notice") return [event.message, event.level];
  if (event.type === "extension_error")
    return [`${event.extensionPath} failed in ${event.event}: ${event.error}`, "error"];
  if (event.type === "auto_retry_start")
    return [`${event.errorMessage} Retry ${event.attempt} of ${event.maxAttempts}.`, "warning"];
  if (event.type !== "compaction_end" || event.reason === "manual" || event.aborted) return undefined;
  return event.result ? ["The conversation was compacted."] : [`Compacting failed. ${event.errorMessage}`, "warning"];
}

/** One of an editor's sessions: an agent of its own, in the folder that the editor named. */
export class Thread {
  agent!: Agent;
  readonly id: string;
  readonly #editor: Editor;
  readonly #updates: Updates;
  /** An editor drops updates for a session that it has not been told of yet. */
  #held?: SessionUpdate[] = [];
  #turn?: AbortController;
  #session?: Session;
  /** Whether the model declined the last request of this prompt. */
  #wasDeclined = false;

  constructor(id: string, cwd: string, editor: Editor) {
    this.id = id;
    this.#editor = editor;
    this.#updates = new Updates(cwd, (name) => this.#session?.tools.get(name));
  }

  async open(options: AgentOptions): Promise<void> {
    const ui = interfaceFor(this.#ask, this.#notify);
    const onSession = (session: Session): void => this.#follow(session);
    this.agent = await createAgent({ ...options, sessionId: this.id, mode: "rpc", ui, onSession });
  }

  /** Sends the conversation so far, with what was compacted. */
  async retell(): Promise<void> {
    const { session } = this.agent;
    await session.idle();
    // What recovery did meanwhile is part of the conversation now.
    this.#held = this.#held?.filter(({ sessionUpdate }) => !sessionUpdate.startsWith("tool_call"));
    for (const entry of session.tree().pathTo(session.state.branch.leafId)) {
      const message = messageOfEntry(entry);
      for (const update of message ? this.#updates.ofMessage(message) : []) await this.#deliver(update);
    }
  }

  /** The editor knows the session from now on. */
  greet(): void {
    const held = this.#held;
    if (!held) return;
    this.#held = undefined;
    void this.#send([
      { sessionUpdate: "available_commands_update", availableCommands: commandsOf(this.agent) },
      ...held,
    ]);
  }

  async prompt(blocks: ContentBlock[], request: AbortSignal): Promise<StopReason> {
    if (this.#turn) throw new UserError("A prompt is under way. Cancel it, or wait for it.");
    this.greet();
    const turn = new AbortController();
    const cancel = (): void => void this.cancel();
    this.#turn = turn;
    this.#wasDeclined = false;
    request.addEventListener("abort", cancel);
    try {
      const { outcome, reason = "The run failed." } = await this.#run(blocks, turn.signal);
      await this.agent.session.idle();
      if (outcome === "aborted" || turn.signal.aborted) return "cancelled";
      if (outcome !== "failed" && outcome !== "stopped") return "end_turn";
      if (outcome === "failed" && this.#wasDeclined) {
        await this.#send([remark(reason)]);
        return "refusal";
      }
      const last = this.agent.session.messages.at(-1);
      if (last?.role === "assistant" && last.stopReason === "length") return "max_tokens";
      if (outcome === "failed") throw new UserError(reason);
      await this.#send([remark(reason)]);
      return "max_turn_requests";
    } catch (error) {
      if (turn.signal.aborted) return "cancelled";
      throw error;
    } finally {
      this.#turn = undefined;
      request.removeEventListener("abort", cancel);
    }
  }

  async cancel(): Promise<void> {
    this.#turn?.abort();
    await this.agent.session.abort().catch(() => {});
  }

  async #run(blocks: ContentBlock[], signal: AbortSignal): Promise<Omit<RunResult, "text">> {
    const { text, images } = promptOf(blocks);
    const [, name = "", args = ""] = /^\/(\S+)\s*(.*)$/s.exec(text) ?? [];
    const { session } = this.agent;
    await session.idle();
    const command = OWN_COMMANDS.get(name);
    if (command) {
      await this.#send([remark(await command.run(session, args.trim()))]);
      return { outcome: "handled" };
    }
    // A cancel may arrive while the prompt is being prepared, when there is no run to abort yet.
    return session.prompt(text, { images, source: "rpc", onAccepted: () => void (signal.aborted && this.cancel()) });
  }

  #follow(session: Session): void {
    this.#session = session;
    session.follow(({ record }) => {
      if (record?.event.type === "model.replied") this.#wasDeclined = record.event.failure?.kind === "refusal";
    });
    session.subscribe((event) => {
      const notice = noticeOf(event);
      if (notice) this.#notify(...notice);
      if (event.type === "model_changed" && !this.#held) return this.#sendOptions();
      const usage = event.type === "turn_end" && session.contextUsage;
      if (!usage) return this.#send(this.#updates.ofEvent(event, (path) => this.#textAt(path)));
      const cost = session.model?.isUnpriced ? undefined : { amount: session.usage.cost.total, currency: "USD" };
      return this.#send([{ sessionUpdate: "usage_update", used: usage.tokens, size: usage.contextWindow, cost }]);
    });
    session.onRecord(({ event }) => {
      if (event.type !== "guards.changed" || this.#held) return undefined;
      void this.#send([{ sessionUpdate: "current_mode_update", currentModeId: event.guards.mode }]);
      return this.#sendOptions();
    });
    askForApprovals(session, (request, signal) =>
      askToAllow(this.#ask, this.#updates.ofApproval(request), request, signal),
    );
  }

  #textAt(path: string): string | undefined {
    try {
      const bytes = readIfPresent(path, LARGEST_DIFFED_BYTES);
      return bytes && maskSecrets(decodeText(bytes), this.agent.models.secrets());
    } catch {
      return undefined;
    }
  }

  readonly #notify: UserInterface["notify"] = (title, severity = "info") => {
    void this.#send([this.#editor.showsNotices ? { sessionUpdate: "notice", severity, title } : remark(title)]);
  };

  readonly #ask: Ask = (toolCall, options, { signal, timeout } = {}) => {
    const ends = [signal, this.#turn?.signal, timeout ? AbortSignal.timeout(timeout) : undefined];
    const cancellationSignal = AbortSignal.any(ends.filter((end) => end !== undefined));
    if (this.#held || cancellationSignal.aborted) return Promise.resolve(undefined);
    return new Promise((resolve) => {
      cancellationSignal.addEventListener("abort", () => resolve(undefined));
      this.#editor.client
        .request("session/request_permission", { sessionId: this.id, toolCall, options }, { cancellationSignal })
        .then(({ outcome }) => resolve(outcome.outcome === "selected" ? outcome.optionId : undefined))
        .catch(() => resolve(undefined));
    });
  };

  async #sendOptions(): Promise<void> {
    await this.#send([{ sessionUpdate: "config_option_update", configOptions: await optionsOf(this.agent) }]);
  }

  #send(updates: SessionUpdate[]): Promise<unknown> | undefined {
    if (!this.#held) return updates.length ? Promise.all(updates.map((update) => this.#deliver(update))) : undefined;
    this.#held.push(...updates);
    return undefined;
  }

  /** When the editor has gone, the mode ends every thread. */
  #deliver(update: SessionUpdate): Promise<void> {
    return this.#editor.client.notify("session/update", { sessionId: this.id, update }).catch(() => {});
  }
}
