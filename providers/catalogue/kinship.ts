import { isDeepStrictEqual } from "node:util";
import { commonest } from "./layers.ts";
import { FREE, type KnownModel, plainModel } from "./model.ts";

/** So many leading characters of the names must agree for two models to be of one family. */
const FAMILY_LENGTH = 4;

/**
 * A guess at a model that is not among its provider's `models`. It takes after its nearest relative, so that a new
 * version thinks as the last one did. With no relative, it gets what all models on the provider's usual API share.
 */
export function modelLike(models: readonly KnownModel[], id: string): KnownModel | undefined {
  const needed = id.lastIndexOf("/") + 1 + FAMILY_LENGTH;
  const { compare } = new Intl.Collator("en", { numeric: true });
  const [relative] = models
    .map((model) => ({ model, shared: sharedPrefixLength(model.id, id) }))
    .filter(({ shared }) => shared >= needed)
    .sort((a, b) => b.shared - a.shared || compare(b.model.id, a.model.id));
  if (relative) return { ...relative.model, id, name: id, cost: FREE, isCostKnown: undefined };

  const usual = commonest(models);
  if (!usual) return undefined;
  const peers = models.filter(({ api }) => api === usual.api);
  const shared = Object.entries(usual.compat ?? {}).filter(([name, value]) =>
    peers.every(({ compat }) => isDeepStrictEqual(compat?.[name], value)),
  );
  return {
    ...plainModel(usual.provider, id, usual.api, usual.baseUrl),
    headers: usual.headers,
    compat: Object.fromEntries(shared),
  };
}

function sharedPrefixLength(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}
