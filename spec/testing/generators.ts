import fc, { type Arbitrary } from "fast-check";
import { EXPORT_FORMATS } from "../../actors/archive/export.ts";
import { DEFAULT_POLICY } from "../../events/default-policy.ts";
import { PERMISSION_MODES } from "../../events/guards.ts";
import { HookName, type Policy } from "../../events/policy.ts";
import { waitingStates } from "./chart-checks.ts";
import { REAL_CALLS } from "./real-project.ts";
import type { Action, HookMove, PlannedCall, PlannedReply, Scenario } from "./scenario.ts";
import type { DiskFault } from "./virtual-disk.ts";

/** Picks among values by their weights, and shrinks towards the first. */
function weighted<const Value extends string>(weights: Record<Value, number>): Arbitrary<Value> {
  return fc.constantFrom(
    ...Object.entries<number>(weights).flatMap(([value, weight]) => Array(weight).fill(value) as Value[]),
  );
}

/** Draws without fast-check's leaning to small values, which would leave most states unvisited. */
function listOf<Item>(item: Arbitrary<Item>, maxLength: number, minLength: number = 0): Arbitrary<Item[]> {
  return fc.array(item, { minLength, maxLength, size: "max" });
}

function sometimes<Value>(oneIn: number, usual: Value, other: Arbitrary<Value>): Arbitrary<Value> {
  return fc.oneof({ arbitrary: fc.constant(usual), weight: oneIn - 1 }, { arbitrary: other, weight: 1 });
}

const durationMs = fc.constantFrom(0, 0, 5, 50, 1500);
const size = fc.constantFrom(3, 3, 0, 900, 9000);

const CALL_AS_TEXT = '<tool_call>{"name":"read","arguments":{}}</tool_call>';
const remedy = sometimes<PlannedReply["remedy"]>(
  6,
  undefined,
  fc.constantFrom({ maxTokens: 500 }, { compat: { supportsStore: false } }),
);

function plannedCall(depth: number): Arbitrary<PlannedCall> {
  const behaviour = {
    ms: durationMs,
    size,
    mode: weighted({ ok: 14, throws: 1, deaf: 2, terminates: 1, garbled: 1, job: 3 }),
    path: fc.constantFrom("a", "a", "b", "b", "c", ...["d", "e"].map((name) => name.repeat(130))),
    isCovered: fc.boolean(),
    effect: weighted({ looks: 2, inert: 1, changes: 2, hides: 2 }),
    verdict: weighted({ allow: 4, ask: 3, deny: 1 }),
  };
  const id = sometimes(6, undefined, fc.constantFrom<string | undefined>("call_0", "a|b", "x".repeat(400)));
  const plain = fc.record({
    name: weighted({ read: 4, write: 4, bash: 4, serial: 1, unknown: 1 }),
    args: fc.record(behaviour),
    id,
  });
  const invalid = fc.record({ name: fc.constant("bash"), args: fc.constant({ ms: "soon" }) });
  if (depth === 0) return plain;
  const args = fc.record({ ...behaviour, calls: listOf(plannedCall(depth - 1), 3, 1), waits: fc.boolean() });
  const script = fc.record({ name: fc.constant("script"), args });
  return fc.oneof(
    { arbitrary: plain, weight: 10 },
    { arbitrary: invalid, weight: 1 },
    { arbitrary: script, weight: 3 },
  );
}

/** A model's reply, with calls to the simulator's tools unless others are given. */
export function replies(calls: Arbitrary<PlannedCall> = plannedCall(2)): Arbitrary<PlannedReply> {
  return fc.record({
    ms: durationMs,
    thinks: fc.boolean(),
    text: fc.constantFrom("Done.", '{"n":1}', "", " ", "half an emoji \ud83d", CALL_AS_TEXT, "long ".repeat(1200)),
    calls: listOf(calls, 3),
    ending: weighted({
      whole: 24,
      cut: 2,
      silent: 1,
      retry: 5,
      overflow: 3,
      signature: 1,
      quota: 2,
      auth: 1,
      refusal: 1,
    }),
    remedy,
    isUnreachable: sometimes(4, false, fc.constant(true)),
    retryAfterMs: sometimes(5, undefined, fc.constantFrom<number | undefined>(3000, 600_000)),
  });
}

const summaries: Arbitrary<PlannedReply> = fc.record({
  ms: durationMs,
  thinks: fc.constant(false),
  text: fc.constantFrom("## Goal\nNotes.", "## Goal\nMore notes.", "## Goal\nYet more.", ""),
  calls: fc.constant([]),
  ending: weighted({ whole: 6, cut: 1, silent: 1, retry: 3, overflow: 2 }),
  remedy,
});

const message = fc.record({
  type: weighted({ prompt: 4, steer: 2, followUp: 2, aside: 1 }),
  size,
  whileBusy: fc.constantFrom(undefined, undefined, "steer" as const, "followUp" as const),
  wantsValue: sometimes(6, false, fc.constant(true)),
});
const setMode = fc.record({ type: fc.constant("setMode" as const), mode: fc.constantFrom(...PERMISSION_MODES) });
const setBreakpoints = fc.record({
  type: fc.constant("setBreakpoints" as const),
  states: listOf(fc.constantFrom(...waitingStates().filter((state) => /^(trace|turn|tool|summary)/.test(state))), 3),
  tools: fc.subarray(["read", "write", "bash"]),
});
const move = fc.record({
  type: fc.constant("move" as const),
  to: fc.nat(40),
  summarize: fc.boolean(),
  withFiles: fc.boolean(),
});
const interference = weighted({
  abort: 4,
  failEffect: 3,
  passDeadline: 3,
  abortRetry: 1,
  throwInSubscriber: 1,
  answerLate: 1,
  suspend: 1,
  kill: 1,
});
const command = weighted({
  ...{ compact: 4, undo: 3, redo: 1, undoAndRedo: 3, takeBack: 1, editFile: 3, snapshot: 2 },
  ...{ resume: 1, clearQueue: 1, shell: 2, abortShell: 1 },
  ...{ changeModel: 2, changeThinking: 1, changeTools: 1, toggleHooks: 1 },
});

/** What a user does. */
export const actions: Arbitrary<Action> = fc.oneof(
  { arbitrary: message, weight: 6 },
  { arbitrary: fc.record({ type: command }), weight: 5 },
  { arbitrary: move, weight: 2 },
  { arbitrary: setMode, weight: 1 },
  { arbitrary: setBreakpoints, weight: 1 },
  { arbitrary: fc.record({ type: interference }), weight: 1 },
);

const queueMode = fc.constantFrom("one-at-a-time", "all");

export const policies: Arbitrary<Policy> = fc
  .record({
    retry: fc.constantFrom(1, 0, 3).map((maxRetries) => ({ ...DEFAULT_POLICY.retry, maxRetries, quickRetries: 1 })),
    compaction: sometimes(8, DEFAULT_POLICY.compaction, fc.constant({ ...DEFAULT_POLICY.compaction, enabled: false })),
    steeringMode: queueMode,
    followUpMode: queueMode,
    toolExecution: weighted({ parallel: 4, sequential: 1 }),
    limits: sometimes(
      5,
      DEFAULT_POLICY.limits,
      fc.record({ maxTurns: fc.nat(3), maxCost: fc.nat(3), maxTimeMs: fc.constantFrom(0, 1000) }),
    ),
    fallbackModels: fc.constantFrom<string[]>([], ["sim/gone", "sim/second", "sim/first"], ["sim/gone"]),
    maxParallelCalls: fc.constantFrom(16, 16, 2),
    jobWaitMs: fc.constantFrom(0, 1000),
    shelving: fc.constantFrom(DEFAULT_POLICY.shelving, {
      keepTurns: 1,
      leastTokens: 30,
      leastBatch: 200,
      mostTokens: 4000,
    }),
    loopGuard: fc.constantFrom({ nudgeAfter: 2, stopAfter: 4, remembered: 2 }),
    judgesCalls: fc.boolean(),
    canAsk: fc.constantFrom(true, true, false),
  })
  .map((chosen) => ({ ...DEFAULT_POLICY, ...chosen }));

const hookMoves = listOf<HookMove>(weighted({ passes: 3, first: 2, second: 2, throws: 1, hangs: 1, dawdles: 2 }), 4);

export const diskFaults: Arbitrary<DiskFault> = fc.record({
  atWrite: fc.integer({ min: 1, max: 40 }),
  lands: fc.constantFrom(1, 0, 0.5, 0.999),
  kind: weighted({ kill: 3, powerCut: 2, full: 1 }),
});

/** Whole schedules. `calls` lets the model call tools of your own. With `wholeAgent`, it calls the real ones. */
export function scenarios({
  wholeAgent = false,
  calls = wholeAgent ? fc.constantFrom(...REAL_CALLS) : undefined,
}: {
  calls?: Arbitrary<PlannedCall>;
  wholeAgent?: boolean;
} = {}): Arbitrary<Scenario> {
  const trap = fc.record({
    state: fc.constantFrom(...waitingStates()),
    action: fc.oneof(
      { arbitrary: fc.record({ type: interference }), weight: 6 },
      { arbitrary: actions, weight: 4 },
      { arbitrary: setMode, weight: 1 },
    ),
  });
  const scenario = fc.record({
    policy: policies,
    contextWindow: fc.constantFrom(200_000, 8000, ...(wholeAgent ? [5000] : [2500, 2500])),
    replies: listOf(replies(calls), 7),
    thenRepeats: sometimes(40, false, fc.constant(true)),
    summaries: listOf(summaries, 4),
    hooks: fc.record(Object.fromEntries(HookName.anyOf.map((name) => [name.const, hookMoves])), { requiredKeys: [] }),
    approvals: listOf(fc.boolean(), 4),
    actions: listOf(
      fc.record({ after: fc.constantFrom<number | "idle">("idle", "idle", "idle", 0, 5, 1000), action: actions }),
      7,
    ),
    setup: listOf(fc.oneof(setMode, setBreakpoints), 2),
    inputs: sometimes<HookMove[] | undefined>(4, undefined, hookMoves),
    pauses: listOf(
      fc.record({
        ms: fc.constantFrom(0, 20, 1200),
        step: fc.boolean(),
        action: sometimes<Action | undefined>(2, undefined, fc.oneof(setMode, actions)),
      }),
      4,
    ),
    warmings: sometimes<Scenario["warmings"]>(
      4,
      undefined,
      listOf(weighted({ hits: 3, misses: 1, fails: 1, dawdles: 2 }), 3),
    ),
    isUnpriced: sometimes(10, false, fc.constant(true)),
    wholeAgent: wholeAgent ? fc.record({ exportAs: fc.constantFrom(...EXPORT_FORMATS) }) : fc.constant(undefined),
    traps: listOf(trap, 8),
    toolsChange: fc.boolean(),
    subscriberMs: fc.constantFrom(0, 0, 0, 3),
    faults: sometimes(2, [], listOf(diskFaults, 2, 1)),
  });
  return fc.noBias(scenario);
}
