// The rows of a waterfall, and what can be read from one.
import type { ToolCall, Usage } from "../../events/messages.ts";

export interface Instant {
  seq: number;
  at: number;
}

/** The stretch of time that neighbouring rows are drawn against. One axis for a whole session would show nothing. */
export interface Frame {
  from: number;
  to: number;
  turns: number;
}

export type Phase = "idle" | "waiting" | "streaming" | "asking" | "running";

export interface Span {
  kind: "trace" | "turn" | "tool" | "summary" | "wait" | "pause" | "shell" | "job" | "move";
  title: string;
  detail: string;
  parent?: Span;
  depth: number;
  frame: Frame;
  start: Instant;
  end?: Instant;
  /** Each lasts until the next one begins. */
  phases: { phase: Phase; at: number }[];
  /** Missing while it runs, and when all went well. */
  trouble?: "error" | "stopped";
  /** How it ended, if not well: `denied`, `exit 1`. */
  ending?: string;
  /** Its process died, some time after `end`. */
  isCut?: boolean;
  firstTokenMs?: number;
  /** With that of the spans below it. */
  usage?: Usage;
  /** As it ran, after any repair or hook. */
  call?: ToolCall;
  /** The hooks that changed its arguments, the record that says so, and its detail before that. */
  rewritten?: { by: string; seq: number; was: string };
  /** The records about this very call. It starts in the reply's record, and may end in another call's. */
  firstSeq?: number;
  lastSeq?: number;
}

/** The records that show how a span began, and how it ended. */
export function recordsOf({ start, end, firstSeq, lastSeq }: Span): { first: number; last: number } {
  return { first: firstSeq ?? start.seq, last: lastSeq ?? (end ?? start).seq };
}

/** A call works only while it runs. Before that it waits: for its turn, a hook or a person. */
export function timesOf({ kind, start, end, phases }: Span, now: number): { workMs: number; waitMs: number } {
  const until = end?.at ?? now;
  const launched = kind === "tool" ? (phases.find(({ phase }) => phase === "running")?.at ?? until) : start.at;
  return { workMs: until - launched, waitMs: launched - start.at };
}

export function hasRun({ kind, phases }: Span): boolean {
  return kind !== "tool" || phases.some(({ phase }) => phase === "running");
}

/** What time goes on. Where several things go on at once, the earliest here takes it. */
export const OCCUPATIONS = {
  tools: "Tools",
  person: "Waiting for you",
  retries: "Waiting to retry",
  summaries: "Summaries",
  model: "The model",
  shell: "Your commands",
  rest: "Hooks and reprise",
} as const;
export type Occupation = keyof typeof OCCUPATIONS;

const RANKED = Object.keys(OCCUPATIONS) as Occupation[];
const BY_KIND: Partial<Record<Span["kind"], Occupation>> = {
  wait: "retries",
  pause: "person",
  summary: "summaries",
  shell: "shell",
  trace: "rest",
};
const BY_PHASE: Partial<Record<Phase, Occupation>> = {
  running: "tools",
  asking: "person",
  waiting: "model",
  streaming: "model",
};

/** A background job keeps nobody waiting. */
export function occupationOf(running: Iterable<Span>): Occupation | undefined {
  let rank = RANKED.length;
  for (const { kind, phases } of running) {
    const own = kind === "job" ? undefined : (BY_KIND[kind] ?? BY_PHASE[phases.at(-1)?.phase ?? "idle"]);
    if (own) rank = Math.min(rank, RANKED.indexOf(own));
  }
  return RANKED[rank];
}
