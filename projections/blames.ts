import type { Happening } from "./activity.ts";
import type { Delta } from "./news.ts";

/** What extensions call each hook. */
const EVENT_NAMES: Record<string, string> = {
  beforeTrace: "before_agent_start",
  transformContext: "context",
  transformPayload: "before_provider_request",
  afterReply: "message_end",
  beforeToolCall: "tool_call",
  afterToolCall: "tool_result",
  shouldStopAfterTurn: "turn_end",
  beforeSettle: "agent_before_settle",
  beforeWarming: "cache_warming_decision",
  beforeCompaction: "session_before_compact",
};

function blame(extension: string, hook: string, error: string): Delta {
  return { type: "extension.failed", extension, doing: EVENT_NAMES[hook] ?? hook, error };
}

/** The failures of extensions that a happening records, in the form of those that the log does not hold. */
export function blamesIn(happening: Happening): Delta[] {
  if (happening.type === "hook.answered")
    return happening.errors.map(({ by, message }) => blame(by, happening.hook, message));
  if ((happening.type !== "effect.failed" && happening.type !== "deadline.passed") || !happening.waitingFor) return [];
  const { by, hook } = happening.waitingFor;
  return [blame(by, hook, happening.type === "effect.failed" ? happening.message : "It did not answer in time.")];
}
