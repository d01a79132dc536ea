import { UserError } from "../../events/common/errors.ts";
import { isRecord } from "../../events/common/json.ts";
import { type KnownModel, plainModel, typeOf } from "./model.ts";
import type { ProviderEntry } from "./models-file.ts";

/** Points known models at the entry's address, and gives them its `compat`. */
export function redirect(models: readonly KnownModel[], { baseUrl, compat }: ProviderEntry): KnownModel[] {
  const addresses = new Set(models.map((model) => model.baseUrl));
  return models.map((model) => {
    // A provider that serves Messages at X and other APIs at X/v1 keeps that layout at its new address.
    const address = addresses.has(`${model.baseUrl}/v1`) ? baseUrl?.replace(/\/v1\/?$/, "") : baseUrl;
    return override({ ...model, baseUrl: address ?? model.baseUrl }, compat ? { compat } : {});
  });
}

/** The models that an entry declares. What they leave unsaid about where they are served comes from `known`. */
export function declared(provider: string, entry: ProviderEntry, known: readonly KnownModel[]): KnownModel[] {
  return (entry.models ?? []).flatMap(({ type = "chat", ...model }) => {
    if (type === "image") return [];
    const kin = known.filter((other) => typeOf(other) === type);
    const namesake = kin.find((other) => other.id === model.id);
    const api = model.api ?? (type === "chat" ? (entry.api ?? (namesake ?? commonest(kin))?.api) : namesake?.api);
    const sibling = [namesake, ...known].find((other) => other?.api === api) ?? kin[0];
    const baseUrl = model.baseUrl ?? entry.baseUrl ?? sibling?.baseUrl;
    if (api === undefined || baseUrl === undefined)
      throw new UserError(`The model ${provider}/${model.id} needs "${api ? "baseUrl" : "api"}".`);
    const base = { ...plainModel(provider, model.id, api, baseUrl), type, compat: entry.compat };
    return { ...withTraits(base, model), provider };
  });
}

/** The model whose API most of its provider's models use. */
export function commonest(models: readonly KnownModel[]): KnownModel | undefined {
  const counts = new Map<string, number>();
  for (const { api } of models) counts.set(api, (counts.get(api) ?? 0) + 1);
  const most = Math.max(...counts.values());
  return models.find(({ api }) => counts.get(api) === most);
}

/** `added` replaces the models of the same type and id, and comes first. */
export function replacing(models: readonly KnownModel[], added: readonly KnownModel[]): KnownModel[] {
  const keyOf = (model: KnownModel): string => `${typeOf(model)} ${model.id}`;
  const byKey = new Map(added.map((model) => [keyOf(model), model]));
  return [...byKey.values(), ...models.filter((model) => !byKey.has(keyOf(model)))];
}

export function withOverrides(model: KnownModel, entry: ProviderEntry | undefined): KnownModel {
  const overrides = model.type === "classifier" ? entry?.classifierModelOverrides : entry?.modelOverrides;
  return withTraits(model, overrides?.[model.id] ?? {});
}

function withTraits(model: KnownModel, traits: { cost?: object }): KnownModel {
  return override(model, { ...traits, isCostKnown: traits.cost && true });
}

/** Objects merge field by field; anything else is replaced. */
function override<Base extends object>(base: Base, changes: object): Base {
  const merged = { ...base } as Record<string, unknown>;
  for (const [field, value] of Object.entries(changes)) {
    const old = merged[field];
    if (value !== undefined) merged[field] = isRecord(old) && isRecord(value) ? override(old, value) : value;
  }
  return merged as Base;
}
