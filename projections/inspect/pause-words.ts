import { mainArgument, oneLine } from "../../events/common/wording.ts";
import type { Activity } from "../activity.ts";
import { callAt } from "../open-calls.ts";

const CALL_CHARS = 22;

/** Where a run stands, with the call if it is one that waits. Undefined if it is not paused. */
export function pauseWords({ pause, calls, breakpoints }: Activity): string | undefined {
  if (!pause) return undefined;
  const open = callAt(calls, pause.actor);
  // The user knows the state by the name that they gave.
  const named = [...(breakpoints?.states ?? []), "tool.running"].find((state) => pause.state.startsWith(`${state}.`));
  const call = open && oneLine(`${open.call.name} ${mainArgument(open.args) ?? ""}`, CALL_CHARS);
  return `Paused before ${named ?? pause.state}${call ? `: ${call}` : ""}`;
}
