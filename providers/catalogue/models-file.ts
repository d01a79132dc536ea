import type { Static } from "@sinclair/typebox";
import * as Type from "@sinclair/typebox";
import { JsonObject, oneOf } from "../../events/schema.ts";

const Optional = Type.Optional;
const Partial = Type.Partial;
const Text = Type.String({ minLength: 1 });
const Tokens = Type.Integer({ minimum: 1 });
const Price = Type.Number({ minimum: 0 });
const Seconds = Type.Number({ exclusiveMinimum: 0 });
const Headers = Type.Record(Type.String(), Type.String());

const rates = { input: Price, output: Price, cacheRead: Price, cacheWrite: Price };
const Cost = Partial(Type.Object({ ...rates, tiers: Type.Array(Type.Object({ ...rates, inputTokensAbove: Price })) }));

const traits = {
  name: Text,
  reasoning: Type.Boolean(),
  thinkingLevelMap: Type.Record(Type.String(), Type.Union([Type.String(), Type.Null()])),
  input: Type.Array(oneOf("text", "image")),
  inputLimits: Partial(Type.Object({ images: Partial(Type.Object({ maxPerRequest: Tokens })) })),
  cost: Cost,
  contextWindow: Tokens,
  maxTokens: Tokens,
  promptCache: Partial(Type.Object({ short: Seconds, long: Seconds })),
  samplingParams: JsonObject,
  samplingParamsByThinkingLevel: Type.Record(Type.String(), JsonObject),
  headers: Headers,
  compat: JsonObject,
};

const ModelOverride = Partial(Type.Object(traits));

export const ModelEntry = Type.Object({
  id: Text,
  type: Optional(oneOf("chat", "classifier", "image")),
  api: Optional(Text),
  baseUrl: Optional(Text),
  rank: Optional(Type.Number()),
  ...ModelOverride.properties,
});
export type ModelEntry = Static<typeof ModelEntry>;

export const ProviderEntry = Partial(
  Type.Object({
    name: Text,
    baseUrl: Text,
    apiKey: Type.String(),
    api: Text,
    headers: Headers,
    compat: JsonObject,
    authHeader: Type.Boolean(),
    models: Type.Array(ModelEntry),
    modelOverrides: Type.Record(Type.String(), ModelOverride),
    classifierModelOverrides: Type.Record(Type.String(), ModelOverride),
  }),
);
export type ProviderEntry = Static<typeof ProviderEntry>;

/** `models.json`. Fields of Pi's that mean nothing to reprise are let through. */
export const ModelsFile = Type.Object(
  { $schema: Optional(Type.String()), providers: Optional(Type.Record(Type.String(), ProviderEntry)) },
  { additionalProperties: false },
);
