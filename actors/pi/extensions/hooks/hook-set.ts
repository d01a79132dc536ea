import { schemaFault } from "../../../../events/common/config-text.ts";
import { UserError } from "../../../../events/common/errors.ts";
import { Verdict } from "../../../../events/events.ts";
import type { Message } from "../../../../events/messages.ts";
import type { HookSet, Hooks } from "../../../sdk/index.ts";
import type { Extension } from "../extension.ts";
import type { ExtensionRuntime } from "../runtime.ts";
import { Asking } from "./asking.ts";
import { beforeCompaction, beforeSettle, beforeWarming, endOfTurn } from "./boundaries.ts";
import { afterToolCall, beforeToolCall } from "./calls.ts";
import type { Notifier } from "./notifier.ts";
import { afterReply, beforeTrace, transformContext, transformPayload, wireWatchers } from "./requests.ts";

export type InputOf<Name extends keyof Hooks> = Parameters<Hooks[Name]>[0];
export type VerdictOf<Name extends keyof Hooks> = Promise<Awaited<ReturnType<Hooks[Name]>>>;

type Translation = (asking: Asking, input: never, notifier: Notifier) => Promise<unknown>;

/** Each hook, the function that puts it in Pi's terms, and the events that it stands for. */
const HOOKS: [keyof Hooks, Translation, ...string[]][] = [
  ["beforeTrace", beforeTrace, "before_agent_start"],
  ["transformContext", transformContext, "context", "context_with_system"],
  ["transformPayload", transformPayload, "before_provider_request"],
  ["afterReply", afterReply, "message_end"],
  ["beforeToolCall", beforeToolCall, "tool_call"],
  ["afterToolCall", afterToolCall, "tool_result"],
  ["shouldStopAfterTurn", endOfTurn, "turn_end"],
  ["beforeSettle", beforeSettle, "agent_before_settle"],
  ["beforeCompaction", beforeCompaction, "session_before_compact"],
  ["beforeWarming", beforeWarming, "cache_warming_decision"],
];

/** A verdict that the log would refuse is this extension's failure, and must not cost the others theirs. */
function checkVerdict(verdict: Verdict, given: readonly Message[] = []): void {
  const known = new Set(given);
  const news = { ...verdict, messages: verdict.messages?.filter((message) => !known.has(message)) };
  const fault = schemaFault(Verdict, JSON.parse(JSON.stringify(news)));
  if (fault) throw new UserError(`Its answer has the wrong shape: ${fault.message}`);
}

function hooksOf(runtime: ExtensionRuntime, extension: Extension, notifier: Notifier): Partial<HookSet> {
  const hooks = HOOKS.map(([name, translate, ...events]) => {
    const hook = async (input: { signal: AbortSignal; messages?: Message[] }): Promise<unknown> => {
      const asking = new Asking(runtime, extension, input.signal);
      const verdict = await translate(asking, input as never, notifier);
      if (verdict && name !== "transformPayload") checkVerdict(verdict, input.messages);
      return asking.conclude(verdict);
    };
    return [name, extension.handles(...events) ? hook : undefined];
  });
  return { ...Object.fromEntries(hooks), ...wireWatchers(runtime, extension) };
}

/** Gives each extension a party of its own, with only the hooks that it has handlers for. Returns the way to update them. */
export function followHooks(runtime: ExtensionRuntime, notifier: Notifier): () => void {
  const { session } = runtime;
  const parties = new Map(runtime.extensions.map((extension) => [extension, { name: extension.path }]));
  for (const party of parties.values()) session.addHooks(party);
  return (): void => {
    for (const [extension, party] of parties) Object.assign(party, hooksOf(runtime, extension, notifier));
    session.refresh();
  };
}
