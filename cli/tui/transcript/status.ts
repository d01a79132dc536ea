import { elapsed, plural } from "../../../events/common/wording.ts";
import { messageText } from "../../../events/content.ts";
import { retractable } from "../../../events/queue.ts";
import type { QueuedMessages } from "../../../projections/activity.ts";
import { pauseWords } from "../../../projections/inspect/pause-words.ts";
import { allCalls } from "../../../projections/open-calls.ts";
import type { View } from "../../../projections/view.ts";
import { inertLine, safeRow } from "../text/inert.ts";
import { truncate } from "../text/row.ts";
import { theme } from "../theme/theme.ts";
import { SPINNER_STEP_MS, spinner } from "./format.ts";

/** A prompt waits only for a summary to end. */
const LANES = { steer: "Steering", prompt: "Follow-up", followUp: "Follow-up" };
const QUEUE_ROWS = 5;
const MAX_STATUS_COLUMNS = 120;

export function isAsking({ session, busySince }: View): boolean {
  return busySince !== undefined && allCalls(session?.activity.calls ?? []).some((call) => call.isAsking);
}

/** Whether something on screen moves with the clock. Nothing does while a person is being asked, or in a pause. */
export function isMoving(view: View): boolean {
  const { busySince, compactingSince, retry, shells } = view;
  const isHeld = isAsking(view) || view.session?.activity.pause !== undefined;
  return (busySince ?? compactingSince ?? retry ?? Object.values(shells)[0]) !== undefined && !isHeld;
}

/** Where the work stands, for the footer: `turn 4 › 2 tools running`. */
export function doingWords({ session, busySince, retry }: View): string {
  const { summary, turn, calls = [], counts, pause } = session?.activity ?? {};
  if (pause) return "paused";
  if (retry) return "waiting to retry";
  if (summary) return summary.cause === "branch" ? "summarising" : "compacting";
  if (busySince === undefined || !turn) return busySince === undefined ? "idle" : "working";
  const open = allCalls(calls);
  const running = open.filter(({ stage }) => stage === "launched").length;
  const tools = [
    running > 0 && `${plural(running, "tool")} running`,
    open.some((call) => call.isAsking) && "asking you",
  ];
  return `turn ${counts?.turn} › ${tools.filter(Boolean).join(", ") || (turn.replied ? "working" : "replying")}`;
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
  const { retry, compactingSince, busySince } = view;
  if (isAsking(view)) return theme.fg("warning", "Waiting for you");
  const paused = view.session && pauseWords(view.session.activity);
  if (paused) return `${theme.fg("warning", inertLine(paused))} ${theme.fg("dim", "· /step /go /inspect")}`;
  if (retry) {
    const tries = theme.fg("dim", `· ${retry.attempt} of ${retry.maxAttempts}`);
    return `${theme.fg("warning", `${spinner(now)} Retrying in ${elapsed(retry.until - now + 999)}`)} ${tries}`;
  }
  const since = compactingSince ?? busySince;
  if (since === undefined || (look.visible === false && !compactingSince)) return "";
  const doing = theme.fg(
    "muted",
    compactingSince ? "Compacting" : safeRow(look.message ?? "Working", MAX_STATUS_COLUMNS),
  );
  return `${workingMark(look, now)} ${doing} ${theme.fg("dim", elapsed(now - since))}`.trimStart();
}

/** The messages that wait, and the key that takes them back. */
export function queueRows(queue: readonly QueuedMessages[], width: number, takeBackKey: string): string[] {
  const waiting = Object.entries(LANES).flatMap(([wanted, kind]) =>
    queue.flatMap(({ lane, messages: [first] }) =>
      lane === wanted && first?.role === "user" ? [[kind, messageText(first)]] : [],
    ),
  );
  if (waiting.length === 0) return [];
  const rows = waiting
    .slice(0, QUEUE_ROWS)
    .map(
      ([kind, text = ""]) =>
        `${theme.fg("accent", `${kind}:`)} ${theme.fg("muted", inertLine(text.slice(0, 4 * width)))}`,
    );
  const hints = [
    waiting.length > QUEUE_ROWS && `${waiting.length - QUEUE_ROWS} more`,
    takeBackKey && retractable(queue).length > 0 && `${takeBackKey} to edit`,
  ];
  const hint = hints.filter(Boolean).join(" · ");
  return [...rows, ...(hint ? [theme.fg("dim", `↳ ${hint}`)] : [])].map((row) => truncate(` ${row}`, width));
}
