import type { ModelRequest } from "../../events/model.ts";
import { budgetOf, effortOf, isThinking } from "../wire/thinking.ts";

const MIN_BUDGET = 1024;

export interface ClaudeThinking {
  fields: { thinking?: Record<string, unknown>; output_config?: { effort?: string } };
  betas: string[];
}

/** Claude's generation as a number, such as 4.6, from an id in any host's spelling. It is 0 for other models. */
export function claudeVersion(id: string): number {
  const [, major, minor] = /claude[- ](?:[a-z]+[- ])?(\d)(?:[-.](\d)(?!\d))?/i.exec(id) ?? [];
  return Number(`${major ?? 0}.${minor ?? 0}`);
}

export function claudeEffort(request: ModelRequest): string | undefined {
  const effort = effortOf(request);
  return effort === "minimal" ? "low" : effort;
}

/** Claude's thinking parameters, which are the same at Anthropic and on Bedrock. */
export function claudeThinking(request: ModelRequest, can: { adapt: boolean; dropBlocks: boolean }): ClaudeThinking {
  if (!request.model.reasoning) return { fields: {}, betas: [] };
  const budget = budgetOf(request);
  if (!isThinking(request) || (!can.adapt && request.maxTokens <= MIN_BUDGET))
    return { fields: { thinking: { type: "disabled" } }, betas: [] };
  const display = "summarized";
  if (!can.adapt) {
    const thinking = { type: "enabled", budget_tokens: Math.max(budget, MIN_BUDGET), display };
    return { fields: { thinking }, betas: ["interleaved-thinking-2025-05-14"] };
  }
  // Newer models bind thinking to its prefix. With this, a block whose prefix has changed is dropped, not refused.
  const binding = can.dropBlocks ? { prefix_mismatch_behavior: "drop_block" } : undefined;
  return {
    fields: {
      thinking: { type: "adaptive", display, block_binding: binding },
      output_config: { effort: claudeEffort(request) },
    },
    betas: binding ? ["thinking-binding-controls-2026-08-01"] : [],
  };
}
