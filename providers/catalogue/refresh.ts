import { isDeepStrictEqual } from "node:util";
import type { Static } from "@sinclair/typebox";
import * as Type from "@sinclair/typebox";
import { Check } from "@sinclair/typebox/value";
import { UserError } from "../../events/common/errors.ts";
import type { Env } from "../credentials/config-value.ts";
import { BUILT_IN } from "./built-in.ts";
import { bundledSnapshot, refreshedPath, saveCached, stampOf } from "./bundled.ts";
import { forgetPlan } from "./chatgpt-plan.ts";
import { requestJson } from "./json-request.ts";
import { modelLike } from "./kinship.ts";
import { type FREE, type KnownModel, typeOf, withoutSecrets } from "./model.ts";

export const MODELS_DEV = "https://models.dev/api.json";

/** Where models.dev has another id for a provider. */
const THEIR_IDS: Record<string, string> = {
  fireworks: "fireworks-ai",
  "kimi-coding": "kimi-for-coding",
  together: "togetherai",
  "vercel-ai-gateway": "vercel",
  zai: "zai-coding-plan",
  "zai-coding-cn": "zhipuai-coding-plan",
};

const Optional = Type.Optional;
const Price = Type.Number({ minimum: 0 });
const Tokens = Type.Integer({ minimum: 1 });
const Rates = Type.Object({ input: Price, output: Price, cache_read: Optional(Price), cache_write: Optional(Price) });
const Tier = Type.Object({ ...Rates.properties, tier: Type.Object({ size: Tokens }) });
const Listing = Type.Object({
  name: Optional(Type.String()),
  tool_call: Type.Literal(true),
  reasoning: Optional(Type.Boolean()),
  status: Optional(Type.String()),
  modalities: Optional(Type.Object({ input: Type.Array(Type.String()) })),
  limit: Type.Object({ context: Tokens, input: Optional(Tokens), output: Tokens }),
  cost: Optional(
    Type.Object({ ...Rates.properties, tiers: Optional(Type.Array(Tier)), context_over_200k: Optional(Rates) }),
  ),
});
type Listing = Static<typeof Listing>;

export interface RefreshReport {
  provider: string;
  /** Counted against the models that reprise ships with. */
  added: number;
  changed: number;
}

/**
 * Saves what models.dev says of prices, limits and new models. Addresses, APIs and variables are never taken from it,
 * so it cannot send a key elsewhere.
 */
export async function refreshCatalogue(agentDir: string, env: Env, url = MODELS_DEV): Promise<RefreshReport[]> {
  const published = await requestJson<Record<string, { models?: Record<string, unknown> }>>(url, {
    env,
    timeoutMs: 60_000,
  });
  const reports: RefreshReport[] = [];
  for (const provider of BUILT_IN.keys()) {
    const listings = Object.entries(published[THEIR_IDS[provider] ?? provider]?.models ?? {});
    const usable = listings.filter((entry): entry is [string, Listing] => Check(Listing, entry[1]));
    const bundled = usable.length > 0 ? await bundledSnapshot(provider) : undefined;
    if (!bundled) continue;
    const shipped = bundled.models.filter((model) => typeOf(model) === "chat");
    const byId = new Map(shipped.map((model) => [model.id, model]));
    const models = usable.flatMap(([id, listing]) => {
      const known = byId.get(id);
      const listed = updated(known, () => modelLike(shipped, id), listing);
      const model = listed && belowPriceRise(listed, known ? [known] : shipped);
      return model && !isDeepStrictEqual(model, known) ? [model] : [];
    });
    const changed = models.filter(({ id }) => byId.has(id)).length;
    await saveCached(refreshedPath(agentDir, provider), { date: stampOf(bundled), models });
    reports.push({ provider, added: models.length - changed, changed });
  }
  if (reports.length === 0)
    throw new UserError(`${withoutSecrets(url)} lists no models in the format of models.dev. Nothing was changed.`);
  forgetPlan(agentDir);
  return reports;
}

function updated(
  shipped: KnownModel | undefined,
  guess: () => KnownModel | undefined,
  listing: Listing,
): KnownModel | undefined {
  const { limit, cost, name, reasoning = false, modalities, status } = listing;
  const base = shipped ?? (status === "deprecated" ? undefined : guess());
  if (!base) return undefined;
  const input = modalities?.input.includes("image") ? ["text", "image"] : ["text"];
  return {
    ...base,
    ...(!shipped && { name: name ?? base.id, reasoning, input }),
    contextWindow: limit.input ?? limit.context,
    maxTokens: limit.output,
    cost: cost ? costOf(cost, base.cost) : base.cost,
  };
}

/** Where `examples` ship with a window that ends as the price rises, so does this model's, and compaction comes first. */
function belowPriceRise(model: KnownModel, examples: readonly KnownModel[]): KnownModel {
  const risesAt = ({ cost }: KnownModel, tokens: number): boolean =>
    cost.tiers?.some((tier) => tier.inputTokensAbove === tokens) ?? false;
  const edges = examples.flatMap((example) => (risesAt(example, example.contextWindow) ? example.contextWindow : []));
  return { ...model, contextWindow: Math.min(model.contextWindow, ...edges.filter((edge) => risesAt(model, edge))) };
}

/** What the listing leaves out stays as it was. */
function costOf(cost: NonNullable<Listing["cost"]>, before: KnownModel["cost"]): KnownModel["cost"] {
  const ratesOf = (rates: Static<typeof Rates>, fallback: typeof FREE): typeof FREE => ({
    input: rates.input,
    output: rates.output,
    cacheRead: rates.cache_read ?? fallback.cacheRead,
    cacheWrite: rates.cache_write ?? fallback.cacheWrite,
  });
  const base = ratesOf(cost, before);
  const listed = cost.tiers ?? (cost.context_over_200k && [{ ...cost.context_over_200k, tier: { size: 200_000 } }]);
  const tiers = listed?.map((tier) => ({ inputTokensAbove: tier.tier.size, ...ratesOf(tier, base) })) ?? before.tiers;
  return { ...base, ...(tiers && { tiers }) };
}
