import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { messageOf } from "../../../events/common/errors.ts";
import { pauseWords } from "../../../projections/inspect/pause-words.ts";
import { callAt } from "../../../projections/open-calls.ts";
import { BREAKABLE_STATES, type Control, namesIn, toggled } from "../controls.ts";
import { Json } from "./json.tsx";
import { classes, type Viewing } from "./parts.tsx";
import { ask } from "./source.ts";

/** The controls of a live session. They show its end, whichever record is selected, and change only as its log does. */
export function Breakpoints({ view }: Viewing): VNode | null {
  const [problem, setProblem] = useState("");
  const { recording, boot, connection, chosen } = view;
  if (!boot.isControlled || connection !== "live") return null;
  const { activity, branch } = recording.folds.latest;
  const { pause, breakpoints = { states: [], tools: [] } } = activity;
  const tools = branch.tools?.map(({ name }) => name) ?? [];
  const send = async (control: () => Control): Promise<void> => {
    try {
      const body = JSON.stringify(control());
      await ask("control", {}, { method: "POST", headers: { "content-type": "application/json" }, body });
      setProblem("");
    } catch (error) {
      setProblem(messageOf(error));
    }
  };
  const toggle = (name: string): Promise<void> => send(() => ({ breakpoints: toggled(breakpoints, name, tools) }));
  const button = (text: string, onClick: () => unknown, label?: string): VNode => (
    <button key={text} type="button" class="plain" aria-label={label} onClick={onClick}>
      {text}
    </button>
  );
  const unset = [...tools, ...BREAKABLE_STATES].filter((name) => !namesIn(breakpoints).includes(name));
  const clicked = unset.find((name) => name === chosen?.ids[0]);
  const call = pause && callAt(activity.calls, pause.actor);
  return (
    <section class={classes("breakpoints", pause && "paused")} aria-label="Breakpoints">
      <b role="status">{pauseWords(activity)}</b>
      {pause && button("Step", () => send(() => ({ step: true })))}
      {pause && button("Go on", () => send(() => ({ step: false })))}
      {pause?.state.includes(".calling") && button("See the request", () => view.go(recording.length, "request"))}
      {namesIn(breakpoints).map((name) => button(`${name} ×`, () => toggle(name), `Remove the breakpoint on ${name}`))}
      {clicked && button(`Break on ${clicked}`, () => toggle(clicked))}
      <select
        aria-label="Break on"
        class="plain"
        value=""
        onChange={(event): unknown => toggle(event.currentTarget.value)}
      >
        <option value="">Break on…</option>
        {unset.map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
      {problem && (
        <span role="alert" class="failure">
          {problem}
        </span>
      )}
      {call && <Json value={call.args} />}
    </section>
  );
}
