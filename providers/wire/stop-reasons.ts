import type { Failure } from "../../events/messages.ts";

export type Ending = "stop" | "length" | Failure["kind"];

/** The services' words do not clash, and gateways pass on those of the service behind them, so one table serves. */
const WORDS: Partial<Record<Ending, string>> = {
  stop: "stop end end_turn eos eos_token stop_sequence pause_turn completed tool_use tool_calls tool_call function_call",
  length: "length max_tokens max_output_tokens model_length model_context_window_exceeded continuation",
  refusal:
    "refusal sensitive content_filter content_filtered guardrail_intervened safety recitation prohibited_content " +
    "blocklist spii image_safety image_prohibited_content model_armor",
  retry:
    "error network_error insufficient_system_resource schema_enforcement_failed malformed_response " +
    "malformed_function_call malformed_model_output malformed_tool_use",
  signature: "missing_thought_signature",
};

const ENDINGS = new Map(
  Object.entries(WORDS).flatMap(([ending, words]) => words.split(" ").map((word) => [word, ending as Ending])),
);

/** What a service's reason for stopping means. One that is not known is no success. */
export function endingOf(reason: string): Ending {
  return ENDINGS.get(reason.toLowerCase()) ?? "fatal";
}
