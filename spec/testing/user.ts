import { saveSnapshot } from "../../actors/kernel/journal/snapshot.ts";
import { kernelOf } from "../../actors/sdk/session/kernel-of.ts";
import type { Session } from "../../actors/sdk/session/session.ts";
import { asContent } from "../../events/content.ts";
import { changesOf } from "../../projections/file-changes.ts";
import type { SimulatedProcess } from "./process.ts";
import { CREDENTIAL } from "./real-project.ts";
import type { Action } from "./scenario.ts";

export class SubscriberFault extends Error {}

const SCHEMA = { type: "object", required: ["n"] };

/** A long message ends in the credential, as a pasted file might. */
function say(
  { session, simulation: { world, accepted } }: SimulatedProcess,
  { type: lane, size, whileBusy, wantsValue }: Extract<Action, { size: number }>,
): Promise<unknown> {
  const label = world.fresh(lane);
  const text = size > label.length ? label.padEnd(size, "lorem ") + CREDENTIAL : label;
  const onAccepted = (fate: string): void => void (fate !== "handled" && accepted.push(label));
  if (lane === "aside")
    return session.send([{ role: "user", content: asContent(text), timestamp: 1 }], lane, { onAccepted });
  if (lane !== "prompt") return session[lane](text, { onAccepted });
  if (!session.model) session.setModel(world.models[0] as NonNullable<Session["model"]>);
  return session.prompt(text, { onAccepted, whileBusy, answerSchema: wantsValue ? SCHEMA : undefined });
}

/** Makes an awaited effect fail or run out of time: that of `actor`, or else the newest. */
function sabotage(session: Session, type: "failEffect" | "passDeadline", actor?: string): void {
  const kernel = kernelOf(session);
  const { live, pause } = kernel.charts;
  // What a pause holds back has not started, so it can neither fail nor be late.
  const isHeld = (name: string): boolean => Boolean(pause?.effects.some((effect) => effect.actor === name));
  const waiting = [...live].filter(([name, { awaited }]) => awaited && !isHeld(name) && (!actor || name === actor));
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
  const text = simulation.log().toString("latin1");
  const lines = text.split("\n");
  if (lines.pop() !== "" || !lines.at(-1)?.startsWith(`{"seq":${state.seq},`)) return;
  const position = { offset: text.length, line: lines.length, seq: state.seq };
  const log = { disk, fd: disk.openSync(simulation.stage.logPath, "r") };
  saveSnapshot(log, simulation.stage.logPath, { state, position });
}

function takeBack(session: Session): unknown {
  const last = session.tree().pathTo(session.state.branch.leafId).flatMap(changesOf).at(-1);
  if (!last) return undefined;
  const { path, before, after, modeBefore, modeAfter } = last;
  return session.applyChanges([{ path, before: after, after: before, modeBefore: modeAfter, modeAfter: modeBefore }]);
}

export function takeAction(process: SimulatedProcess, action: Action, actor?: string): unknown {
  const { session, simulation, clock } = process;
  const { world, project } = simulation;
  switch (action.type) {
    case "prompt":
    case "steer":
    case "followUp":
    case "aside":
      return say(process, action);
    case "abort":
      return session.stayIdle() || session.abort();
    case "abortRetry":
    case "clearQueue":
    case "resume":
    case "redo":
      return session[action.type]();
    case "compact":
      return session.compact("Keep the ids.");
    case "undo":
      return project.undo(session);
    case "undoAndRedo":
      return project.undoAndRedo(session);
    case "takeBack":
      return takeBack(session);
    case "setMode":
      return simulation.setGuards(session, { mode: action.mode, allowed: [`bash(never-in-${action.mode})`] });
    case "setBreakpoints":
      return session.setBreakpoints(action);
    case "abortShell":
      return session.abortBash();
    case "suspend":
      return clock.after(0, () => clock.suspend(5000));
    case "kill":
      return clock.after(3, () => world.isCalm || process.disk.kill());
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
      return project.edit(session, world.fresh("user"));
    case "snapshot":
      return snapshot(process);
    case "shell":
      return session.bash(`echo ${world.fresh("shell")}> b; cat .env`);
    case "throwInSubscriber":
      return Object.assign(process, { subscriberThrows: true });
    case "answerLate":
      return answerLate(process);
    case "failEffect":
    case "passDeadline":
      return sabotage(session, action.type, actor);
  }
}
