import { DEFAULT_POLICY } from "../../events/default-policy.ts";
import type { Action, Behaviour, PlannedCall, PlannedReply, Scenario } from "../testing/index.ts";

const CALM: Scenario = {
  ...{ policy: { ...DEFAULT_POLICY, canAsk: true }, contextWindow: 200_000, thenRepeats: false, toolsChange: false },
  ...{ replies: [], summaries: [], hooks: {}, approvals: [], actions: [], traps: [], faults: [], subscriberMs: 0 },
};
const reply = (change: Partial<PlannedReply>): PlannedReply => ({
  ...{ ms: 50, thinks: false, text: "Done.", calls: [], ending: "whole" },
  ...change,
});
const call = (name: string, change: Partial<Behaviour> = {}): PlannedCall => ({
  name,
  args: { ms: 50, size: 3, mode: "ok", path: "a", verdict: "allow", ...change },
});
const calling = (...calls: PlannedCall[]): PlannedReply => reply({ calls });
const whenIdle = (...actions: Action[]): Scenario["actions"] => actions.map((action) => ({ after: "idle", action }));
const prompt: Action = { type: "prompt", size: 3 };
const longPrompt: Action = { type: "prompt", size: 9000 };
const toPlan: Action = { type: "setMode", mode: "plan" };
const pauseAt = (tool: string): Action[] => [{ type: "setBreakpoints", states: [], tools: [tool] }];

/** What takes several things at once, and so comes up only in a long run. */
const RARE_EDGES: Scenario[] = [
  { ...CALM, thenRepeats: true },
  {
    ...CALM,
    replies: [calling(call("bash", { mode: "job", size: 9000 }))],
    actions: whenIdle({ type: "abort" }),
  },
  { ...CALM, replies: [reply({ ending: "retry" })] },
  {
    ...CALM,
    replies: [reply({ ending: "retry" })],
    policy: { ...DEFAULT_POLICY, limits: { ...DEFAULT_POLICY.limits, maxTimeMs: 500 } },
  },
  { ...CALM, contextWindow: 2500, replies: [reply({ text: "long ".repeat(2000) })] },
  {
    ...CALM,
    actions: whenIdle(longPrompt, longPrompt, { type: "compact" }),
    summaries: [reply({ ending: "overflow" }), reply({ ending: "retry" })],
  },
  {
    ...CALM,
    actions: whenIdle(prompt, { type: "compact" }),
    traps: [
      { state: "summary.planning", action: prompt },
      { state: "summary.calling", action: { type: "abort" } },
    ],
  },
  // The message that called for a turn is taken back while that is prepared.
  {
    ...CALM,
    actions: [{ after: 5, action: { type: "followUp", size: 3 } }],
    setup: [{ type: "setBreakpoints", states: ["trace.preparing.measuring"], tools: [] }],
    pauses: [undefined, { type: "clearQueue" } as const].map((action) => ({ ms: 20, step: false, action })),
  },
  // A run ends with a full window, which shelving will clear.
  {
    ...CALM,
    contextWindow: 2500,
    policy: { ...DEFAULT_POLICY, shelving: { keepTurns: 1, leastTokens: 30, leastBatch: 200, mostTokens: 600_000 } },
    replies: [calling(call("read", { size: 4000 })), reply({ text: "long ".repeat(700) })],
    actions: whenIdle(prompt),
  },
  {
    ...CALM,
    setup: [{ type: "setMode", mode: "ask" }],
    replies: [calling(call("write", { isCovered: false }))],
    traps: [{ state: "tool.checking.asking", action: toPlan }],
  },
  {
    ...CALM,
    replies: [calling(call("write"), call("write"))],
    traps: [{ state: "tool.running.working", action: toPlan }],
  },
  {
    ...CALM,
    actions: [{ type: "shell" } as const, { type: "abortShell" } as const].map((action) => ({ after: 5, action })),
  },
  { ...CALM, replies: [calling(call("read", { size: 9000 })), reply({ ending: "overflow" })] },
  {
    ...CALM,
    replies: [reply({}), reply({}), reply({ text: '{"n":1}' })],
    actions: whenIdle({ ...prompt, wantsValue: true }),
  },
  { ...CALM, actions: whenIdle({ ...prompt, wantsValue: true }) },
  {
    ...CALM,
    policy: { ...DEFAULT_POLICY, jobWaitMs: 1000 },
    replies: [calling(call("bash", { mode: "job", size: 900 }), call("bash", { mode: "job", size: 9000 }))],
  },
  {
    ...CALM,
    warmings: ["hits", "dawdles"],
    replies: [reply({}), calling(call("read", { ms: 2000 }))],
    actions: [...whenIdle(longPrompt), { after: 2500, action: { type: "suspend" } }],
  },
  {
    ...CALM,
    warmings: ["dawdles"],
    replies: [reply({}), calling(call("read", { ms: 1000 }))],
    actions: whenIdle(longPrompt),
  },
  { ...CALM, warmings: [], hooks: { beforeWarming: ["first", "second"] }, actions: whenIdle(longPrompt) },
  {
    ...CALM,
    actions: whenIdle(longPrompt, { type: "compact" }),
    summaries: [reply({ ending: "fatal", remedy: { compat: { supportsStore: false } } })],
  },
  ...(["abort", "kill"] as const).map(
    (type): Scenario => ({
      ...CALM,
      replies: [calling(call("script", { waits: true, calls: [call("read", { mode: "deaf" })] }))],
      actions: [{ after: 1000, action: { type } }],
    }),
  ),
  // The model loses the tool that reads its stubs.
  {
    ...CALM,
    policy: { ...DEFAULT_POLICY, shelving: { keepTurns: 1, leastTokens: 30, leastBatch: 200, mostTokens: 600_000 } },
    replies: [calling(call("read", { size: 4000 }))],
    actions: [{ after: 5000, action: prompt }, ...whenIdle({ type: "changeTools" }, prompt)],
  },
  // The process dies between the two files of an undo.
  {
    ...CALM,
    replies: [calling(call("write"), call("write", { path: "b" }))],
    actions: whenIdle({ type: "undo" }),
    traps: [{ state: "session.open.moving.restoring", action: { type: "kill" } }],
  },
  {
    ...CALM,
    hooks: { afterToolCall: ["dawdles"] },
    replies: [calling(call("script", { calls: [call("read", { ms: 0 })] }))],
  },
  { ...CALM, toolsChange: true, replies: [calling(call("read"))], actions: [{ after: 120, action: { type: "kill" } }] },
  // The time runs out while a compaction waits for the run to end.
  {
    ...CALM,
    policy: { ...DEFAULT_POLICY, limits: { ...DEFAULT_POLICY.limits, maxTimeMs: 1000 } },
    hooks: { afterToolCall: ["hangs"] },
    replies: [{ ...calling(call("script", { ms: 0, calls: [call("read", { ms: 0 })] })), ms: 0 }],
    actions: [{ after: 0, action: { type: "compact" } }],
  },
  // A power cut loses the end of a write, after which the user had changed that file.
  {
    ...CALM,
    inputs: [],
    hooks: { afterToolCall: [] },
    replies: [reply({ ms: 0 }), { ...calling(call("write", { ms: 0 })), ms: 0 }],
    actions: whenIdle(prompt),
    traps: [{ state: "tool.reviewing", action: { type: "editFile" } }],
    faults: [{ atWrite: 20, lands: 0, kind: "powerCut" }],
  },
  // A warming is decided just before the next request is built.
  {
    ...CALM,
    policy: { ...CALM.policy, judgesCalls: true },
    subscriberMs: 3,
    warmings: [],
    hooks: {
      ...{ prepareNextTurn: [], transformContext: [], afterReply: [], beforeToolCall: [] },
      ...{ shouldStopAfterTurn: [], beforeSettle: [], beforeWarming: [] },
    },
    replies: [
      reply({ ms: 0 }),
      { ...calling(call("read", { ms: 0 }), call("bash", { ms: 1500, effect: "hides" })), ms: 1500 },
    ],
    actions: whenIdle(longPrompt),
  },
  // Plan mode refuses a call that a pause holds, and that ends the run.
  {
    ...CALM,
    policy: { ...CALM.policy, limits: { ...DEFAULT_POLICY.limits, maxTurns: 1 } },
    setup: pauseAt("write"),
    replies: [calling(call("write"))],
    pauses: [{ ms: 0, step: false, action: toPlan }],
  },
  // A job outlives a failed write, and ends after the user has changed a file.
  ...[11, 12, 13, 14].map(
    (atWrite): Scenario => ({
      ...CALM,
      replies: [
        calling(call("script", { mode: "job", size: 9000, effect: "looks", calls: [call("read", { ms: 0 })] })),
      ],
      actions: whenIdle(prompt, { type: "editFile" }),
      faults: [{ atWrite, lands: 1, kind: "full" }],
    }),
  ),
  { ...CALM, inputs: ["dawdles"], actions: [{ after: 5, action: { type: "steer", size: 3 } }] },
];

/** The user and the agent take turns at the same files, and an undo has two to put back. */
export const SHARED_FILES: Scenario = {
  ...CALM,
  replies: [
    calling(call("write"), call("bash", { path: "c", effect: "hides" })),
    reply({}),
    calling(call("bash", { path: "c", effect: "changes" }), call("write", { path: "d" }), call("write")),
  ],
  actions: whenIdle({ type: "editFile" }, prompt, { type: "undoAndRedo" }, { type: "editFile" }, { type: "undo" }),
};

/** Each of these once broke an invariant. */
const FAULTS_FOUND: Scenario[] = [
  {
    ...CALM,
    replies: [calling(call("bash", { ms: 1500, effect: "changes" }), call("read"))],
    traps: [
      { state: "session.open.recovering", action: { type: "editFile" } },
      { state: "turn.runningTools.executing", action: { type: "kill" } },
    ],
  },
  {
    ...CALM,
    replies: [calling(call("write"))],
    actions: [
      { after: "idle", action: { type: "takeBack" } },
      { after: 0, action: { type: "passDeadline" } },
      { after: "idle", action: { type: "undo" } },
    ],
  },
  {
    ...CALM,
    warmings: [],
    actions: whenIdle({ type: "setBreakpoints", states: ["turn.calling"], tools: [] }, longPrompt),
    pauses: [{ ms: 1200, step: false }],
  },
  {
    ...CALM,
    replies: [calling(call("bash", { mode: "deaf" }))],
    actions: whenIdle({ type: "editFile" }, { type: "shell" }),
  },
  { ...CALM, hooks: { beforeTrace: ["dawdles"] }, actions: [{ after: 5, action: { ...prompt, whileBusy: "steer" } }] },
  {
    ...CALM,
    setup: pauseAt("write"),
    replies: [calling(call("write"))],
    pauses: [{ ms: 20, step: false, action: toPlan }],
  },
  {
    ...CALM,
    setup: pauseAt("write"),
    replies: [calling(call("script", { calls: [call("write")] }))],
    pauses: [{ ms: 1200, step: false }],
  },
  {
    ...CALM,
    replies: [calling(call("bash", { mode: "deaf" }))],
    actions: [
      { after: 1000, action: { type: "compact" } },
      { after: 5, action: { type: "abort" } },
    ],
  },
  {
    ...CALM,
    replies: [calling(call("write")), reply({}), calling(call("bash", { mode: "job", effect: "looks" }))],
    actions: whenIdle({ type: "editFile" }, prompt),
  },
  {
    ...CALM,
    hooks: { beforeToolCall: ["second"] },
    replies: [calling(call("read"))],
    traps: [{ state: "tool.running.working", action: { type: "kill" } }],
    subscriberMs: 3,
  },
  ...Array.from(
    { length: 12 },
    (_, index): Scenario => ({
      ...CALM,
      actions: whenIdle({ type: "shell" }, { type: "shell" }, prompt, { type: "undo" }).map((step) => ({
        ...step,
        after: 1000,
      })),
      faults: [{ atWrite: 6 + index, lands: 0, kind: "full" }],
    }),
  ),
];

export const COINCIDENCES: Scenario[] = [CALM, ...RARE_EDGES, SHARED_FILES, ...FAULTS_FOUND];
