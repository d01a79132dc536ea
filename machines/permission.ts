// What a mode makes of a call. The rules themselves are the judge's: it says only how far a call reaches.
import type { EventOf } from "../events/events.ts";
import { PERMISSION_MODES, type PermissionMode } from "../events/guards.ts";

export type Judged = Pick<EventOf<"tool.judged">, "verdict" | "reason" | "reach" | "unapproved">;

export function planForbids({ reach }: Judged, mode: PermissionMode): boolean {
  return mode === "plan" && reach !== "looks";
}

export function needsApproval(
  { verdict, reach = "anything", unapproved = reach }: Judged,
  mode: PermissionMode,
): boolean {
  if (verdict === "ask") return true;
  return mode === "edits" ? unapproved === "anything" : mode !== "open" && unapproved !== "looks";
}

export function isStricter(mode: PermissionMode, than: PermissionMode): boolean {
  return PERMISSION_MODES.indexOf(mode) > PERMISSION_MODES.indexOf(than);
}
