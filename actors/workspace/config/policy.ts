import { DEFAULT_POLICY } from "../../../events/default-policy.ts";
import type { ModelSpec } from "../../../events/model.ts";
import { referenceOf } from "../../../events/model.ts";
import type { Policy } from "../../../events/policy.ts";
import { cheaperRetention } from "../../../projections/cache.ts";
import type { Settings } from "./settings-schema.ts";

function warmingOf({ cacheWarming = "idle" }: Settings): Policy["warming"] {
  const usual = DEFAULT_POLICY.warming;
  if (cacheWarming === "off") return undefined;
  return cacheWarming === "streaming" && usual ? { ...usual, chanceWhenIdle: 0 } : usual;
}

/** The settings that the charts read, with every default filled in. */
export function policyOf(settings: Settings, model: ModelSpec | undefined): Policy {
  const { retry, compaction, httpIdleTimeoutMs, thinkingBudgets } = settings;
  const forModel = model && compaction?.modelOverrides?.[referenceOf(model)];
  const usual = DEFAULT_POLICY;
  return {
    ...usual,
    retry: {
      ...usual.retry,
      enabled: retry?.enabled ?? usual.retry.enabled,
      maxRetries: retry?.maxRetries ?? usual.retry.maxRetries,
      baseDelayMs: retry?.baseDelayMs ?? usual.retry.baseDelayMs,
      maxDelayMs: retry?.maxAgentDelayMs ?? usual.retry.maxDelayMs,
      maxRetryAfterMs: retry?.provider?.maxRetryDelayMs ?? usual.retry.maxRetryAfterMs,
    },
    compaction: {
      enabled: compaction?.enabled ?? usual.compaction.enabled,
      reserveTokens: forModel?.reserveTokens ?? compaction?.reserveTokens ?? usual.compaction.reserveTokens,
      keepRecentTokens: forModel?.keepRecentTokens ?? compaction?.keepRecentTokens ?? usual.compaction.keepRecentTokens,
    },
    steeringMode: settings.steeringMode ?? usual.steeringMode,
    followUpMode: settings.followUpMode ?? usual.followUpMode,
    toolExecution: settings.toolExecution ?? usual.toolExecution,
    deadlines: {
      ...usual.deadlines,
      modelIdleMs: httpIdleTimeoutMs === "disabled" ? 0 : (httpIdleTimeoutMs ?? usual.deadlines.modelIdleMs),
      hookMs: settings.hookTimeoutMs ?? usual.deadlines.hookMs,
    },
    limits: {
      maxTurns: settings.maxTurns ?? usual.limits.maxTurns,
      maxCost: settings.maxCost ?? usual.limits.maxCost,
      maxTimeMs: settings.maxTime === undefined ? usual.limits.maxTimeMs : Math.ceil(settings.maxTime * 1000),
    },
    fallbackModels: settings.fallbackModels ?? usual.fallbackModels,
    cacheRetention:
      settings.cacheRetention ??
      (process.env.PI_CACHE_RETENTION === "long" ? "long" : model ? cheaperRetention(model) : usual.cacheRetention),
    shelving: settings.shelving === false ? undefined : usual.shelving,
    warming: warmingOf(settings),
    ...(thinkingBudgets && { thinkingBudgets }),
    blockImages: settings.images?.blockImages ?? usual.blockImages,
  };
}
