import { memo } from "../../events/common/memo.ts";
import type { ModelSpec } from "../../events/model.ts";

/** How a host departs from Chat Completions, under the names of `compat` in models.json. */
export interface ChatCompat {
  supportsStore?: boolean;
  supportsDeveloperRole?: boolean;
  supportsReasoningEffort?: boolean;
  supportsUsageInStreaming?: boolean;
  supportsFinishReason?: boolean;
  supportsLongCacheRetention?: boolean;
  supportsThinkingTokenBudget?: boolean;
  maxTokensField: string;
  requiresToolResultName?: boolean;
  requiresAssistantAfterToolResult?: boolean;
  requiresNonNullAssistantContent?: boolean;
  requiresToolsWithToolHistory?: boolean;
  requiresThinkingAsText?: boolean;
  requiresReasoningContentOnAssistantMessages?: boolean;
  requiresShortToolCallIds?: boolean;
  thinkingFormat: string;
  thinkingTokenBudgetField?: string;
  chatTemplateKwargs?: Record<string, unknown>;
  chatTemplateArgs?: Record<string, unknown>;
  openRouterRouting?: object;
  vercelGatewayRouting?: object;
  zaiToolStream?: boolean;
  cacheControlFormat?: string;
  sendSessionAffinityHeaders?: boolean;
  sessionAffinityFormat?: string;
  promptCacheKeyMode?: string;
  vllmPriority?: number;
  deploymentName?: string;
}

const DEFAULTS: ChatCompat = {
  supportsReasoningEffort: true,
  supportsUsageInStreaming: true,
  supportsFinishReason: true,
  maxTokensField: "max_completion_tokens",
  thinkingFormat: "openai",
};

const MAX_TOKENS = { maxTokensField: "max_tokens" };
const NO_EFFORT = { supportsReasoningEffort: false };

const MISTRAL: Partial<ChatCompat> = {
  ...MAX_TOKENS,
  supportsUsageInStreaming: false,
  requiresToolResultName: true,
  requiresAssistantAfterToolResult: true,
  requiresShortToolCallIds: true,
  thinkingFormat: "mistral",
  promptCacheKeyMode: "enabled",
  sendSessionAffinityHeaders: true,
  sessionAffinityFormat: "mistral",
};

/** Each pattern is tried on "provider baseUrl model api", and every one that matches applies. */
const HOSTS: [RegExp, Partial<ChatCompat>][] = [
  [
    /\/\/([\w-]+\.)?api\.openai\.com\b/,
    {
      supportsStore: true,
      supportsDeveloperRole: true,
      supportsLongCacheRetention: true,
      promptCacheKeyMode: "enabled",
    },
  ],
  [
    /^openrouter |openrouter\.ai/,
    { thinkingFormat: "openrouter", sendSessionAffinityHeaders: true, sessionAffinityFormat: "openrouter" },
  ],
  [
    /(^openrouter |openrouter\.ai).* ~?anthropic\//,
    { cacheControlFormat: "anthropic", supportsLongCacheRetention: true },
  ],
  [
    /^deepseek |deepseek\.com/,
    { ...MAX_TOKENS, thinkingFormat: "deepseek", requiresReasoningContentOnAssistantMessages: true },
  ],
  [/^zai\b|api\.z\.ai|bigmodel\.cn/, { ...MAX_TOKENS, ...NO_EFFORT, thinkingFormat: "zai" }],
  [/^moonshotai\b|api\.moonshot\./, { ...MAX_TOKENS, ...NO_EFFORT, thinkingFormat: "deepseek" }],
  [/^together |api\.together\./, { ...MAX_TOKENS, ...NO_EFFORT, thinkingFormat: "together" }],
  [/^ant-ling |ant-ling\.com/, { ...MAX_TOKENS, ...NO_EFFORT, thinkingFormat: "deepseek" }],
  [/^nvidia |api\.nvidia\.com|gateway\.ai\.cloudflare\.com/, { ...MAX_TOKENS, ...NO_EFFORT }],
  [/^xai |api\.x\.ai/, NO_EFFORT],
  [/^(ollama|lmstudio|llama\.cpp) |:(11434|1234)\/|ollama\.com|chutes\.ai/, MAX_TOKENS],
  [/^llama\.cpp /, { thinkingFormat: "qwen-chat-template" }],
  [/ \S*(mistral|devstral|codestral|ministral)\S* \S+$/i, { requiresAssistantAfterToolResult: true }],
  [/api\.mistral\.ai| mistral-conversations$/, MISTRAL],
];

function inferred({ provider, baseUrl, id, api }: ModelSpec): object[] {
  return HOSTS.flatMap(([pattern, compat]) => (pattern.test(`${provider} ${baseUrl} ${id} ${api}`) ? [compat] : []));
}

/** What the model's own `compat` says, and for the rest what its host is known to need. */
export const compatOf: (model: ModelSpec) => ChatCompat = memo((model) =>
  Object.assign({}, DEFAULTS, ...inferred(model), model.compat),
);
