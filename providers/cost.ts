import type { Usage } from "../events/messages.ts";
import type { ModelSpec } from "../events/model.ts";

/** `input` leaves out cached tokens, `output` includes `reasoning`, and `cacheWrite` includes `cacheWrite1h`. */
export type Tokens = Partial<Omit<Usage, "totalTokens" | "cost">>;

/** A write that is kept for an hour costs this many times the plain input rate. */
const HOUR_WRITE_FACTOR = 2;

const count = (tokens: number | undefined): number => (tokens && Number.isFinite(tokens) ? Math.max(tokens, 0) : 0);

/** Prices a request. The highest tier that its whole input exceeds applies to all of it. */
export function usageOf(model: Pick<ModelSpec, "cost">, tokens: Tokens): Usage {
  const input = count(tokens.input);
  const output = count(tokens.output);
  const cacheRead = count(tokens.cacheRead);
  const cacheWrite = count(tokens.cacheWrite);
  const cacheWrite1h = Math.min(count(tokens.cacheWrite1h), cacheWrite);
  const reasoning = count(tokens.reasoning);
  const prompt = input + cacheRead + cacheWrite;
  const tiers = model.cost.tiers?.toSorted((a, b) => b.inputTokensAbove - a.inputTokensAbove);
  const rates = tiers?.find((tier) => prompt > tier.inputTokensAbove) ?? model.cost;
  const cost = {
    input: (input * rates.input) / 1e6,
    output: (output * rates.output) / 1e6,
    cacheRead: (cacheRead * rates.cacheRead) / 1e6,
    cacheWrite: ((cacheWrite - cacheWrite1h) * rates.cacheWrite + cacheWrite1h * rates.input * HOUR_WRITE_FACTOR) / 1e6,
  };
  return {
    input,
    output,
    cacheRead,
    cacheWrite,
    ...(cacheWrite1h > 0 && { cacheWrite1h }),
    ...(reasoning > 0 && { reasoning }),
    totalTokens: prompt + output,
    cost: { ...cost, total: cost.input + cost.output + cost.cacheRead + cost.cacheWrite },
  };
}

const TIER_FACTORS: Record<string, number> = { flex: 0.5, priority: 2, fast: 2, ultrafast: 6 };

/** What OpenAI's service tier multiplies the standard price by. */
export function tierFactor({ id }: Pick<ModelSpec, "id">, tier: string): number {
  if (!/(^|\/)(gpt-(?!oss)|o\d)/.test(id) || !Object.hasOwn(TIER_FACTORS, tier)) return 1;
  const factor = TIER_FACTORS[tier] as number;
  return factor === 2 && id.includes("gpt-5.5") ? 2.5 : factor;
}

/** The same usage at the price that the service says it charged, shared out in proportion. */
export function chargedAt(usage: Usage, total: number): Usage {
  const { input, output, cacheRead, cacheWrite } = usage.cost;
  if (usage.cost.total === 0) return { ...usage, cost: { ...usage.cost, output: total, total } };
  const share = (part: number): number => (part * total) / usage.cost.total;
  const cost = { input: share(input), output: share(output), cacheRead: share(cacheRead) };
  return { ...usage, cost: { ...cost, cacheWrite: share(cacheWrite), total } };
}
