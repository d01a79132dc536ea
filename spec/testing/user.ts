import { saveSnapshot } from "../../actors/kernel/journal/snapshot.ts";
import { kernelOf } from "../../actors/sdk/session/kernel-of.ts";
import type { Session } from "../../actors/sdk/session/session.ts";
import { asContent } from "../../events/content.ts";
import type { Lane } from "../../events/events.ts";
import type { Message } from "../../events/messages.ts";
import type { SimulatedProcess } from "./process.ts";
import type { Action } from "./scenario.ts";
import { LOG_PATH } from "./virtual-disk.ts";

export class SubscriberFault extends Error {}

function say({ session, simulation }: SimulatedProcess, lane: Lane, size: number): Promise<unknown> {
  const text = simulation.world.fresh(lane, size);
  const message: Message = { role: "user", content: asContent(text), timestamp: 1 };
  if (lane === "prompt" && !session.model)
    session.setModel(simulation.world.models[0] as NonNullable<Session["model"]>);
  return session.send([message], lane, { onAccepted: () => simulation.accepted.push(text) });
}

/** Makes an awaited effect fail or run out of time: that of `actor`, or else the newest. */
function sabotage(session: Session, type: "failEffect" | "passDeadline", actor?: string): void {
  const kernel = kernelOf(session);
  const waiting = [...kernel.charts.live].filter(([name, { awaited }]) => awaited && (!actor || name === actor));
  const [name, { awaited: effect = 0 } = {}] = waiting.at(-1) ?? [""];
  const address = { actor: name, effect };
  kernel.dispatch(
    type === "failEffect"
      ? { type: "effect.failed", message: "It broke.", ...address }
      : { type: "deadline.passed", ...address },
  );
}

function answerLate({ session, simulation }: SimulatedProcess): void {
  const kernel = kernelOf(session);
  for (const [actor, { awaited = 1 }] of [...kernel.charts.live]) {
    const isTaken = kernel.post({ type: "deadline.passed", actor, effect: awaited - 1 });
    simulation.demand(7, !isTaken, `${actor} took an outcome that it no longer awaited`);
  }
}

/** A snapshot at any record, where the journal itself would wait for a long tail. */
function snapshot({ session: { state }, disk, simulation }: SimulatedProcess): void {
  const text = simulation.storage.read(LOG_PATH).toString("latin1");
  const lines = text.split("\n");
  if (lines.pop() !== "" || !lines.at(-1)?.startsWith(`{"seq":${state.seq},`)) return;
  const position = { offset: text.length, line: lines.length, seq: state.seq };
  const log = { disk, fd: disk.openSync(LOG_PATH, "r") };
  saveSnapshot(log, LOG_PATH, { state, position });
}

export function takeAction(process: SimulatedProcess, action: Action, actor?: string): unknown {
  const { session, simulation } = process;
  const { world } = simulation;
  switch (action.type) {
    case "prompt":
    case "steer":
    case "followUp":
    case "aside":
      return say(process, action.type, action.size);
    case "abort":
      return session.abort();
    case "abortRetry":
    case "clearQueue":
    case "resume":
    case "redo":
      return session[action.type]();
    case "compact":
      return session.compact("Keep the ids.");
    case "undo":
      return simulation.checkUndo(session);
    case "move": {
      const entries = session.tree().entries();
      return session.navigate(entries[action.to % (entries.length + 1)]?.id ?? null, action);
    }
    case "changeModel":
      return session.setModel(world.models.find(({ id }) => id !== session.model?.id) as NonNullable<Session["model"]>);
    case "changeThinking":
      return session.setThinkingLevel(session.thinkingLevel === "low" ? "off" : "low");
    case "changeTools":
      return session.setActiveTools(
        session.tools.all().flatMap(({ name }) => (name === "read" && session.tools.isActive(name) ? [] : [name])),
      );
    case "toggleHooks":
      return process.toggleHooks();
    case "editFile":
      return simulation.editFile();
    case "snapshot":
      return snapshot(process);
    case "shell":
      return session.bash("sleep");
    case "throwInSubscriber":
      return Object.assign(process, { subscriberThrows: true });
    case "answerLate":
      return answerLate(process);
    case "failEffect":
    case "passDeadline":
      return sabotage(session, action.type, actor);
  }
}
