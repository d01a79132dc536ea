import type { View } from "../../../projections/view.ts";
import { inertLine } from "../text/inert.ts";
import { truncate } from "../text/row.ts";
import { theme } from "../theme/theme.ts";
import { elapsed, spinner } from "./format.ts";

const QUEUE_ROWS = 5;

export function countdown(until: number, now: number): string {
  return elapsed(until - now + 999);
}

/** Whether something on screen moves with the clock. Nothing does while a person is being asked. */
export function isMoving({ busy, compacting, retry, shell, asking }: View): boolean {
  return (busy || shell !== undefined || !!compacting || !!retry) && Object.keys(asking).length === 0;
}

/** What the agent is doing, in a few words; empty when it is idle. */
export function statusText(view: View, now: number): string {
  const { retry, compacting, busySince, asking } = view;
  if (Object.keys(asking).length > 0) return theme.fg("warning", "Waiting for you");
  if (retry) return theme.fg("warning", `${spinner(now)} Retrying in ${countdown(retry.until ?? now, now)}`);
  const since = compacting?.since ?? busySince;
  if (since === undefined) return "";
  const doing = theme.fg("muted", compacting ? "Compacting" : "Working");
  return `${theme.fg("accent", spinner(now))} ${doing} ${theme.fg("dim", elapsed(now - since))}`;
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
