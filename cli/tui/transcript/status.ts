import { elapsed } from "../../../events/common/wording.ts";
import type { View } from "../../../projections/view.ts";
import { inertLine, safeRow } from "../text/inert.ts";
import { truncate } from "../text/row.ts";
import { theme } from "../theme/theme.ts";
import { SPINNER_STEP_MS, spinner } from "./format.ts";

const QUEUE_ROWS = 5;
const MAX_STATUS_COLUMNS = 120;

export function countdown(until: number, now: number): string {
  return elapsed(until - now + 999);
}

/** Whether something on screen moves with the clock. Nothing does while a person is being asked. */
export function isMoving({ busy, compacting, retry, shell, asking }: View): boolean {
  return (busy || shell !== undefined || !!compacting || !!retry) && Object.keys(asking).length === 0;
}

/** An extension's changes to the sign that the agent works. Its texts may be coloured. */
export interface WorkingLook {
  message?: string;
  visible?: boolean;
  frames?: readonly string[];
  intervalMs?: number;
}

function workingMark({ frames, intervalMs }: WorkingLook, now: number): string {
  if (!frames) return theme.fg("accent", spinner(now));
  return safeRow(frames[Math.floor(now / (intervalMs || SPINNER_STEP_MS)) % frames.length] ?? "", MAX_STATUS_COLUMNS);
}

/** What the agent is doing, in a few words; empty when it is idle. */
export function statusText(view: View, now: number, look: WorkingLook = {}): string {
  const { retry, compacting, busySince, asking } = view;
  if (Object.keys(asking).length > 0) return theme.fg("warning", "Waiting for you");
  if (retry) return theme.fg("warning", `${spinner(now)} Retrying in ${countdown(retry.until ?? now, now)}`);
  const since = compacting?.since ?? busySince;
  if (since === undefined || (look.visible === false && !compacting)) return "";
  const doing = theme.fg("muted", compacting ? "Compacting" : safeRow(look.message ?? "Working", MAX_STATUS_COLUMNS));
  return `${workingMark(look, now)} ${doing} ${theme.fg("dim", elapsed(now - since))}`.trimStart();
}

/** The messages that wait, and the key that takes them back. */
export function queueRows({ queue }: View, width: number, takeBackKey: string): string[] {
  const waiting = [
    ...queue.steering.map((text) => ["Steering", text]),
    ...queue.followUp.map((text) => ["Follow-up", text]),
  ];
  if (waiting.length === 0) return [];
  const rows = waiting
    .slice(0, QUEUE_ROWS)
    .map(
      ([kind, text = ""]) =>
        `${theme.fg("accent", `${kind}:`)} ${theme.fg("muted", inertLine(text.slice(0, 4 * width)))}`,
    );
  const hints = [
    waiting.length > QUEUE_ROWS && `${waiting.length - QUEUE_ROWS} more`,
    takeBackKey && `${takeBackKey} to edit`,
  ];
  const hint = hints.filter(Boolean).join(" · ");
  return [...rows, ...(hint ? [theme.fg("dim", `↳ ${hint}`)] : [])].map((row) => truncate(` ${row}`, width));
}
