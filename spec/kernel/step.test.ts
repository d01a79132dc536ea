import { expect, test } from "vitest";
import { emptyReply, textResult } from "../../events/content.ts";
import { DEFAULT_POLICY } from "../../events/default-policy.ts";
import type { Event, Unfinished } from "../../events/events.ts";
import type { Failure } from "../../events/messages.ts";
import { CLOSED, step } from "../../machines/step.ts";

/** An outcome may leave out its `effect`, and then answers the one that its actor awaits. */
type Given = Event | { type: Event["type"]; actor: string };

function given(...log: Given[]) {
  let [charts, seq] = [CLOSED, 0];
  const take = (event: Given) => {
    const awaited = "actor" in event && { effect: charts.live.get(event.actor)?.awaited };
    const stepped = step(charts, { seq: ++seq, at: 0, event: { ...awaited, ...event } as Event });
    charts = stepped?.charts ?? charts;
    return stepped;
  };
  for (const event of log) expect(take(event), `the charts take ${event.type}`).toBeDefined();
  return { when: (event: Given) => take(event)?.effects.map(({ actor, type }) => `${actor} ${type}`) ?? "ignored" };
}

const opened = (unfinished?: Unfinished): Event => ({
  ...{ type: "session.opened", cwd: "/", policy: DEFAULT_POLICY },
  ...{ queue: [], counts: {}, unfinished },
});
const queued = (lane: "prompt" | "followUp"): Event => ({ type: "message.queued", lane, messages: [] });
const measured = (tokens: number) =>
  ({ type: "context.measured", actor: "trace:1", tokens, contextWindow: 100_000, compactable: true }) as const;
const prepared = (index: number, access: string) =>
  ({ type: "tool.prepared", actor: `tool:1.${index}`, access, sequential: false, deadlineMs: 0 }) as const;
const finished = (index: number) =>
  ({ type: "tool.finished", actor: `tool:1.${index}`, result: textResult("ok") }) as const;

function replied(calls: number, stopReason = "toolUse", failure?: Failure) {
  const content = Array.from({ length: calls }, (_, id) => ({ type: "toolCall", id, name: "any", arguments: {} }));
  const message = { ...emptyReply({ api: "", provider: "", id: "" }, 0), content, stopReason };
  return { type: "model.replied", actor: "turn:1", message, failure } as const;
}

const PROMPTED = [opened(), queued("prompt")];
const CALLING: Given[] = [...PROMPTED, measured(0), { type: "request.built", actor: "turn:1" }];

test("a context near the window is compacted before the request is built", () => {
  expect(given(...PROMPTED).when(measured(1000))).toEqual(["turn:1 buildRequest"]);
  expect(given(...PROMPTED).when(measured(99_000))).toEqual(["summary:1 planSummary"]);
});

test("calls start together, once the last of them is prepared", () => {
  expect(given(...CALLING, replied(2)).when(prepared(0, "any"))).toEqual(["tool:1.1 prepareCall"]);
  expect(given(...CALLING, replied(2), prepared(0, "any")).when(prepared(1, "any"))).toEqual([
    "tool:1.0 runTool",
    "tool:1.1 runTool",
  ]);
});

test("a call waits for the write before it", () => {
  const past = [...CALLING, replied(2), prepared(0, "write")];
  expect(given(...past).when(prepared(1, "any"))).toEqual(["tool:1.0 runTool"]);
  expect(given(...past, prepared(1, "any")).when(finished(0))).toEqual(["tool:1.1 runTool"]);
});

test("a cut reply goes on to the next turn without preparing a call", () => {
  expect(given(...CALLING).when(replied(2, "length"))).toEqual(["trace:1 measureContext"]);
});

test.each([
  ["retry", ["trace:1 wait"]],
  ["overflow", ["trace:1 planShelf"]],
  ["auth", []],
  ["quota", []],
] as const)("a failure of the kind %s leads to %j", (kind, effects) => {
  expect(given(...CALLING).when(replied(0, "error", { kind, message: "No." }))).toEqual(effects);
});

test("a reply that comes after an abort changes nothing", () => {
  expect(given(...CALLING, { type: "abort.requested" }).when({ ...replied(1), effect: 4 } as Given)).toBe("ignored");
});

test("a run takes a follow-up, and no second prompt", () => {
  expect(given(...CALLING).when(queued("followUp"))).toEqual([]);
  expect(given(...CALLING).when(queued("prompt"))).toBe("ignored");
});

test("after a crash, only the call that reads is prepared again", () => {
  const calls = [false, true].map((readOnly) => ({ stage: "launched" as const, readOnly }));
  expect(given().when(opened({ turn: { actor: "turn:1", replied: true, calls } }))).toEqual(["tool:1.1 prepareCall"]);
});
