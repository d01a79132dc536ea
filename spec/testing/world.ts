import { Type } from "@sinclair/typebox";
import { Observable } from "rxjs";
import type { HookSet } from "../../actors/kernel/hooks.ts";
import { asContent, emptyReply, NO_USAGE, textResult } from "../../events/content.ts";
import type { AssistantMessage, Failure, Message, ToolResult } from "../../events/messages.ts";
import type { ModelRequest, ModelSpec, StreamEvent } from "../../events/model.ts";
import type { HookName } from "../../events/policy.ts";
import { summaryWording } from "../../projections/summary-request.ts";
import type { ModelSource } from "../../providers/contract.ts";
import { encodeScripted } from "../../providers/scripted.ts";
import { streamEventsOf } from "../../providers/stream-events.ts";
import type { Tool, ToolAccess, ToolContext } from "../../tools/tool.ts";
import type { Behaviour, PlannedReply, Scenario } from "./scenario.ts";
import type { VirtualClock } from "./virtual-clock.ts";

/** The simulator's eyes on what reaches the world. */
export interface Witness {
  modelCalled(request: ModelRequest): void;
  toolRan(tool: Tool, args: unknown, context: ToolContext): void;
  hookAsked(hook: HookName): void;
  jobStarted(delayMs: number): void;
}

/** A new one each time, since a promise keeps all that waits for it. */
const never = (): Promise<never> => new Promise(() => {});
const PLAIN: PlannedReply = { ms: 5, thinks: false, text: "Done.", calls: [], ending: "whole" };
const SAME_CALL = { name: "read", args: { ms: 0, size: 3, mode: "ok", path: "a", verdict: "allow" } };
const PARAMETERS = Type.Object({ ms: Type.Number(), size: Type.Number(), mode: Type.String(), path: Type.String() });
const TOOLS: Record<string, ToolAccess> = { read: "read", write: "write", bash: "any", serial: "any", script: "any" };

function note(content: string): Message {
  return { role: "custom", customType: "note", content, display: false, timestamp: 0 };
}

/** What each hook answers for its `first` and `second` move. */

const DECISIONS: Record<HookName, ((input: any) => unknown)[]> = {
  beforeTrace: [() => ({ messages: [note("briefing")] }), () => ({ systemPrompt: "Another prompt." })],
  prepareNextTurn: [() => ({ messages: [note("reminder")] }), () => ({ thinkingLevel: "high" })],
  transformContext: [
    ({ messages }) => ({ messages: messages.filter((_: unknown, index: number) => index % 2) }),
    ({ messages }) => ({ messages: [note("first"), ...messages.toReversed()] }),
  ],
  afterReply: [
    ({ reply }) => ({ reply: { ...reply, content: reply.content.slice(0, -1) } }),
    () => ({ reply: "no message" }),
  ],
  beforeToolCall: [
    () => ({ block: true, reason: "No." }),
    ({ args }) => ({ args: { ...args, ms: args.size ? 1 : "never" } }),
  ],
  afterToolCall: [() => ({ content: asContent("reviewed") }), () => ({ stop: true })],
  shouldStopAfterTurn: [() => true, () => ({ continue: true })],
  beforeSettle: [() => ({ continue: true, messages: [note("once more")] }), () => ({ continue: true })],
  beforeWarming: [() => ({ warm: true }), () => ({ warm: false })],
  beforeCompaction: [() => ({ summary: "A hook's notes." }), () => ({ cancel: true })],
};

/** The models, tools and hooks of a scenario. It outlives each simulated process, and goes on where it was. */
export class World {
  readonly files: Map<string, string> = new Map();
  readonly models: ModelSpec[];
  readonly #scenario: Scenario;
  readonly #used = new Map<unknown[], number>();
  #serial = 0;
  #starts = 0;

  constructor(scenario: Scenario) {
    this.#scenario = scenario;
    const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
    const common = {
      provider: "sim",
      api: "sim",
      baseUrl: "",
      reasoning: true,
      input: ["text"],
      maxTokens: 1000,
      cost,
    };
    this.models = ["first", "second"].map((id) => ({ ...common, id, name: id, contextWindow: scenario.contextWindow }));
  }

  next<Item>(planned: Item[]): Item | undefined {
    const index = this.#used.get(planned) ?? 0;
    this.#used.set(planned, index + 1);
    return planned[index];
  }

  /** A text that occurs nowhere else. */
  fresh(label: string, size: number = 0): string {
    return `${label}-${++this.#serial} `.padEnd(size, "lorem ");
  }

  modelSource(clock: VirtualClock, witness: Witness): ModelSource {
    const stream = (request: ModelRequest): Observable<StreamEvent> =>
      new Observable((subscriber) => {
        witness.modelCalled(request);
        const planned = this.#plan(request);
        const events = [...streamEventsOf(this.#messageFor(planned, request))];
        const last = events.pop() as StreamEvent & { message: AssistantMessage };
        const { ending, retryAfterMs, ms } = planned;
        const failure = { kind: ending as Failure["kind"], message: `It failed: ${ending}.`, retryAfterMs };
        const end: StreamEvent =
          ending === "whole" || ending === "cut" ? last : { type: "error", message: last.message, failure };
        const cancels = [clock.after(ms, () => events.forEach((event) => void subscriber.next(event)))];
        if (ending !== "silent") cancels.push(clock.after(2 * ms, () => subscriber.next(end)));
        return () => cancels.forEach((cancel) => void cancel());
      });
    return {
      accessTo: async () => ({ env: {} }),
      wireApi: async () => ({ encode: encodeScripted, stream }),
      find: async (_provider, id) => this.models.find((model) => model.id === id),
      secrets: () => [],
    };
  }

  tools(clock: VirtualClock, witness: Witness): Tool[] {
    const execute = async (name: string, args: Behaviour, context: ToolContext): Promise<ToolResult> => {
      context.progress(textResult("working"));
      const nested = (args.calls ?? []).map((call) =>
        context.callTool(call.name, call.args as Record<string, unknown>),
      );
      if (name === "write") await this.#write(args.path, context);
      if (args.waits) await Promise.all(nested);
      await (args.mode === "deaf" ? never() : clock.sleep(args.ms, context.signal));
      if (args.mode === "throws") throw new Error("It broke.");
      if (args.mode === "job") witness.jobStarted(args.size);
      if (args.mode === "garbled") return { content: [{ type: "text" }] } as ToolResult;
      return {
        content: asContent("out ".repeat(args.size / 4 + 1).slice(0, args.size)),
        terminate: args.mode === "terminates",
      };
    };
    const hasChanged = this.#starts++ > 0 && this.#scenario.toolsChange;
    return Object.entries(TOOLS).map(([name, access]) => ({
      ...{
        name,
        description: name,
        parameters: PARAMETERS,
        access: hasChanged ? "any" : access,
        sequential: name === "serial",
      },
      execute: (args, context) => execute(name, args as Behaviour, context),
    }));
  }

  hooks(clock: VirtualClock, witness: Witness): HookSet {
    const hooks = Object.entries(this.#scenario.hooks).map(([hook, moves]) => [
      hook,
      async (input: unknown): Promise<unknown> => {
        witness.hookAsked(hook as HookName);
        const move = this.next(moves);
        if (move === "throws") throw new Error("The hook broke.");
        if (move === "hangs") await never();
        if (move === "dawdles") await clock.sleep(100);
        return DECISIONS[hook as HookName][["first", "second"].indexOf(move ?? "")]?.(input);
      },
    ]);
    return { name: "simulated", ...Object.fromEntries(hooks) };
  }

  async #write(path: string, context: ToolContext): Promise<void> {
    const [before, after] = [this.files.get(path), this.fresh("agent")];
    await context.beforeChange({
      path,
      before: before === undefined ? undefined : Buffer.from(before),
      after: Buffer.from(after),
    });
    this.files.set(path, after);
  }

  #plan({ systemPrompt }: ModelRequest): PlannedReply {
    if (systemPrompt === summaryWording("compaction", undefined).system)
      return this.next(this.#scenario.summaries) ?? PLAIN;
    return this.next(this.#scenario.replies) ?? (this.#scenario.thenRepeats ? { ...PLAIN, calls: [SAME_CALL] } : PLAIN);
  }

  #messageFor({ thinks, text, calls, ending }: PlannedReply, { model }: ModelRequest): AssistantMessage {
    const content: AssistantMessage["content"] = [
      ...(thinks ? [{ type: "thinking" as const, thinking: "", thinkingSignature: `signed by ${model.id}` }] : []),
      { type: "text", text },
      ...calls.map(({ name, args, id = this.fresh("id").trim() }) => ({
        type: "toolCall" as const,
        id,
        name,
        arguments: { ...args },
      })),
    ];
    const usage = { ...NO_USAGE, totalTokens: 1, cost: { ...NO_USAGE.cost, total: 1 } };
    return {
      ...emptyReply(model, 0),
      content,
      usage,
      stopReason: ending === "cut" ? "length" : calls.length ? "toolUse" : "stop",
    };
  }
}
