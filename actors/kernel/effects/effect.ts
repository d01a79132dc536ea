import type { Effect } from "../../../events/effects.ts";
import type { EffectOutcome, EventOf } from "../../../events/events.ts";
import type { Guards } from "../../../events/guards.ts";
import type { BashExecutionMessage, ToolResult } from "../../../events/messages.ts";
import type { ModelRequest } from "../../../events/model.ts";
import type { Subjects } from "../../../events/subjects.ts";
import type { Charts } from "../../../machines/step.ts";
import type { OpenShell } from "../../../projections/activity.ts";
import type { Branch } from "../../../projections/branch.ts";
import type { Delta } from "../../../projections/news.ts";
import type { PayloadChange } from "../../../projections/payload.ts";
import type { SessionState } from "../../../projections/state.ts";
import type { Tree } from "../../../projections/tree.ts";
import type { ModelSource } from "../../../providers/contract.ts";
import type { Tool } from "../../../tools/tool.ts";
import type { Project, Recorder } from "../history/recorder.ts";
import type { HookSet } from "../hooks.ts";
import type { Patience } from "../patience.ts";

type Unaddressed<Outcome> = Outcome extends unknown ? Omit<Outcome, "actor" | "effect"> : never;

/** An outcome, less the effect that it answers. */
export type Report = Unaddressed<EffectOutcome>;
export type Judgement = Omit<EventOf<"tool.judged">, "type" | "actor" | "effect" | "subjects">;

/** The world, as effects see it. */
export interface Host extends Project {
  readonly patience: Patience;
  readonly models: ModelSource;
  hooks(): readonly HookSet[];
  /** The tool that a call may reach, or the reason why there is none. */
  toolFor(name: string, isNested: boolean): Tool | string;
  judge(tool: Tool, args: Record<string, unknown>, subjects: Subjects | undefined, guards: Guards): Promise<Judgement>;
  resizesImages(): boolean;
  /** Records the tools and the system prompt if they have changed, and the notes for a request that is due. */
  recordLoadout(isRequestDue: boolean): void;
  /** Passes the input that this record submitted to its handlers, and queues what they leave of it. */
  reviewInput(seq: number, signal: AbortSignal): Promise<void>;
  runShell(shell: OpenShell, signal: AbortSignal, onOutput: (text: string) => void): Promise<BashExecutionMessage>;
}

/** The session, as effects see it. */
export interface SessionView {
  readonly state: SessionState;
  readonly charts: Charts;
  readonly recorder: Recorder;
  tree(): Tree;
  /** Tells followers, and leaves no record. */
  publish(delta: Delta): void;
  /** Resolves when the call of this actor has its answer. */
  resultOf(actor: string): Promise<ToolResult>;
  /** Recorded arguments as they were given, with their credentials in place. */
  unmasked(args: Record<string, unknown>): Record<string, unknown>;
  /** The request that each chart has built, for the effect that sends it. */
  readonly built: Map<
    string,
    { request: ModelRequest; branch: Branch; wasSent?: boolean; payload?: PayloadChange; body?: Uint8Array }
  >;
}

/** One effect while it runs. */
export interface Work<Kind extends Effect = Effect> {
  readonly effect: Kind;
  readonly host: Host;
  readonly session: SessionView;
  /** The effect has been told to stop. `signal` says the same, and costs far more. */
  readonly isStopped: boolean;
  signal(): AbortSignal;
  /** `stop` is called when it is told so, or at once if it has been. */
  onStop(stop: () => void): void;
  /** Logs an event and goes on. Says whether it was still wanted. */
  report(report: Report): boolean;
  /** Gives the outcome at once. What the effect then returns is ignored. */
  finish(report: Report): void;
  /** Puts off the deadline, which for a stream counts from its last sign of life. */
  keepAlive(): void;
  /** `flush` is called once a second while there is news, and before the effect is given up, to journal what has arrived. */
  onFlush(flush: () => void): void;
  /** Asks for a `flush` within a second. */
  flushSoon(): void;
  /** Named if the deadline passes. */
  waitingFor?: EventOf<"deadline.passed">["waitingFor"];
}
