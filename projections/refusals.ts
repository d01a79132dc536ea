import { textOf } from "../events/content.ts";
import { callAt } from "./open-calls.ts";
import type { Change } from "./state.ts";

/** The type of the custom entry that holds a subagent's `Refusal` in its parent's log. */
export const REFUSAL_OF_CHILD = "reprise.refused";

/** A call that a rule, a mode, a hook or the user did not let run. */
export interface Refusal {
  tool: string;
  arguments: Record<string, unknown>;
  reason: string;
}

export const isDenial = (cause: string | undefined): boolean => cause === "denied" || cause === "blocked";

export function refusalIn({ happening, before, added: [entry] }: Change): Refusal | undefined {
  if (happening.type === "entry.appended" && entry?.type === "custom" && entry.customType === REFUSAL_OF_CHILD)
    return entry.data as Refusal;
  if (happening.type !== "tool.ended" || !isDenial(happening.cause)) return undefined;
  const open = callAt(before.activity.calls, happening.actor);
  return open && { tool: open.call.name, arguments: open.args, reason: textOf(happening.refusal?.content ?? []) };
}
