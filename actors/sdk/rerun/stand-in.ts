import type { Policy } from "../../../events/policy.ts";
import type { SessionState } from "../../../projections/state.ts";
import type { Settings } from "../../workspace/index.ts";
import type { Agent } from "../agent/agent.ts";
import { kernelOf } from "../session/kernel-of.ts";
import { move } from "../session/navigation.ts";
import type { Session } from "../session/session.ts";
import type { Relocation } from "./compare.ts";
import { entryNames } from "./milestones.ts";
import type { Action, Script } from "./script.ts";

/** The settings that make the charts decide as they did. Retries do not wait, and a time limit becomes an abort. */
function settingsOf({
  retry,
  compaction,
  limits,
  steeringMode,
  followUpMode,
  toolExecution,
  fallbackModels,
}: Policy): Settings {
  const { enabled, maxRetries, maxRetryAfterMs } = retry;
  return {
    retry: { enabled, maxRetries, baseDelayMs: 0, provider: { maxRetryDelayMs: maxRetryAfterMs } },
    ...{ maxTurns: limits.maxTurns, maxCost: limits.maxCost, maxTime: 0 },
    ...{ compaction, steeringMode, followUpMode, toolExecution, fallbackModels },
  };
}

/** Does to a session what the user of the log did. */
export class StandIn {
  readonly #agent: Agent;
  readonly #script: Script;
  readonly #relocation: Relocation;
  readonly #own: Pick<Session, "send" | "compact">;

  constructor(agent: Agent, session: Session, script: Script, relocation: Relocation) {
    [this.#agent, this.#script, this.#relocation] = [agent, script, relocation];
    // A log does not tell an extension's messages and compactions from the user's. All come from it, and only once.
    this.#own = { send: session.send.bind(session), compact: session.compact.bind(session) };
    const drop = async (): ReturnType<Session["send"]> => ({ outcome: "handled", text: "" });
    [session.send, session.prompt] = [drop, drop];
    session.compact = (): Promise<never> => new Promise(() => {});
  }

  /** Returns a promise for work that later actions must wait for, beyond the session's being idle. */
  act({ event, state, cue }: Action): Promise<unknown> | undefined {
    const { session, settings } = this.#agent;
    const isChoice = event.type === "entry.appended" && ["model", "thinking", "tools"].includes(event.entry.type);
    if (isChoice || (!cue && event.type !== "entry.imported" && event.type !== "move.requested")) this.#equip(state);
    switch (event.type) {
      case "session.opened":
      case "policy.changed":
        settings.override(settingsOf(event.policy));
        break;
      case "message.queued":
        return this.#own.send(this.#relocation.move(event.messages), event.lane, { whileBusy: event.whileBusy });
      case "trace.resumed":
        return session.resume();
      case "compaction.requested":
        // One that failed or was aborted in the log does so again.
        return this.#own.compact(event.instructions).catch(() => {});
      case "move.requested": {
        const name = this.#script.entryNames.get(event.toId ?? "");
        const toId =
          (name && [...entryNames(session.tree().entries())].find(([, other]) => other === name)?.[0]) || null;
        return move(kernelOf(session), { toId, cause: event.cause }, event).catch(() => {});
      }
      case "entry.appended":
        if (event.entry.type === "branchSummary") session.append(event.entry);
        break;
      case "entry.imported":
        kernelOf(session).dispatch(this.#relocation.move(event));
        break;
      case "queue.cleared":
      case "abort.requested":
      case "retry.abandoned":
        kernelOf(session).dispatch(event);
        break;
    }
    return undefined;
  }

  #equip({ branch: { model, thinkingLevel, tools, inactiveTools = [] } }: SessionState): void {
    const { session } = this.#agent;
    if (model) session.setModel(model);
    if (thinkingLevel) session.setThinkingLevel(thinkingLevel);
    if (tools)
      session.tools.choose(
        tools.map(({ name }) => name),
        inactiveTools,
      );
  }
}
