import type { Fields } from "../../events/common/json.ts";
import type { ModelRequest } from "../../events/model.ts";
import { budgetOf, effortOf, isThinking } from "../wire/thinking.ts";
import type { ChatCompat } from "./compat.ts";

/** Fills in each `{"$var": "thinking.…"}` of a template. */
function filled(template: Fields | undefined, request: ModelRequest): Fields {
  const enabled = isThinking(request);
  const variables: Fields = {
    "thinking.enabled": enabled,
    "thinking.effort": effortOf(request),
    "thinking.budget": enabled ? budgetOf(request) : undefined,
  };
  const entries = Object.entries(template ?? {}).map(([name, value]) => {
    const { $var, omitWhenOff } = (value ?? {}) as { $var?: string; omitWhenOff?: boolean };
    return [name, $var === undefined ? value : omitWhenOff && !enabled ? undefined : variables[$var]];
  });
  return Object.fromEntries(entries);
}

function switches(request: ModelRequest, compat: ChatCompat): Fields {
  const enabled = isThinking(request);
  const effort = effortOf(request);
  const supported = compat.supportsReasoningEffort ? effort : undefined;
  const effortWhenOn = { reasoning_effort: enabled ? supported : undefined };
  const type = enabled ? "enabled" : "disabled";
  switch (compat.thinkingFormat) {
    case "openrouter":
      return { reasoning: { effort: effort ?? "none" } };
    case "deepseek":
    case "ant-ling":
      return { thinking: { type }, ...effortWhenOn };
    case "zai":
      return { thinking: enabled ? { type, clear_thinking: false } : { type }, ...effortWhenOn };
    case "together":
      return { reasoning: { enabled }, ...effortWhenOn };
    case "qwen":
      return { enable_thinking: enabled, ...effortWhenOn };
    case "qwen-chat-template":
      return { chat_template_kwargs: { enable_thinking: enabled, preserve_thinking: true } };
    case "chat-template":
      return { chat_template_kwargs: filled(compat.chatTemplateKwargs, request) };
    case "baseten":
      return { chat_template_args: filled(compat.chatTemplateArgs, request), reasoning_effort: supported };
    case "string-thinking":
      return { thinking: effort ?? "none" };
    case "mistral":
      // Magistral predates efforts. The others take only those that their map names, or else "high".
      if (!request.model.thinkingLevelMap && request.model.id.includes("magistral"))
        return { prompt_mode: enabled ? "reasoning" : undefined };
      return {
        reasoning_effort: request.model.thinkingLevelMap?.[request.thinkingLevel] ?? (enabled ? "high" : effort),
      };
    default:
      return { reasoning_effort: supported };
  }
}

/** The thinking level in the host's own parameters. */
export function thinkingFields(request: ModelRequest, compat: ChatCompat): Fields {
  if (!request.model.reasoning) return {};
  const fields = switches(request, compat);
  const budgetField =
    compat.thinkingTokenBudgetField ?? (compat.supportsThinkingTokenBudget && "thinking_token_budget");
  // Qwen refuses an effort beside a budget.
  const isExclusive = compat.thinkingFormat === "qwen" && fields.reasoning_effort !== undefined;
  const budget = isThinking(request) && !isExclusive ? budgetOf(request) : 0;
  return budgetField && budget > 0 ? { ...fields, [budgetField]: budget } : fields;
}
