import { UserError } from "../../events/common/errors.ts";
import { LEFT_OUT } from "./built-in.ts";
import { type Catalogue, isDiscovered } from "./catalogue.ts";
import type { KnownModel } from "./model.ts";
import type { Provider } from "./provider.ts";
import {
  exactMatches,
  fuzzyMatches,
  type Match,
  matching,
  readingsOf,
  suggestion,
  theOne,
  unknownProvider,
} from "./selection.ts";

export interface ModelQuery {
  /** An id, a part of an id or name, or `provider/` and either; then perhaps `:level`. */
  pattern: string;
  provider?: string;
  /** A key will be given for the result, so the provider is not guessed: the key could go to the wrong one. */
  hasOwnKey?: boolean;
}

/** The chat models to choose from. */
export interface Shelf {
  catalogue: Catalogue;
  hasCredentials(provider: string): boolean;
  of(provider: Provider): Promise<KnownModel[]>;
  available(): Promise<KnownModel[]>;
  all(): Promise<KnownModel[]>;
}

export async function resolvePattern(shelf: Shelf, query: ModelQuery): Promise<Match & { warning?: string }> {
  const { pattern, provider } = split(shelf.catalogue, query);
  const own = provider ? await shelf.of(provider) : [];
  const [exact] = exactMatches(own, pattern);
  if (exact) return exact;
  if (!provider) return anywhere(shelf, query);

  // A reseller's ids look like `provider/id`. They count once the named provider proves unable to serve.
  const [fuzzy] = fuzzyMatches(own, pattern);
  const isSettled = query.provider || query.hasOwnKey || (fuzzy && shelf.hasCredentials(provider.id));
  const resold = isSettled ? [] : exactMatches(await shelf.available(), query.pattern);
  const match = theOne(resold, query.pattern, false) ?? fuzzy;
  if (match) return match;

  const hint = suggestion(own, pattern);
  const { text = pattern, thinkingLevel } = readingsOf(pattern).at(-1) ?? {};
  // A llama.cpp server that was started with one model answers to any name.
  if (provider.id === "llama.cpp" && isDiscovered(provider) && own[0] && own.length === 1)
    return { model: own[0], thinkingLevel };
  const mayBeNew = text && provider.builtIn && !provider.builtIn.local && !hint.startsWith("The thinking");
  const model = mayBeNew ? await shelf.catalogue.unlisted(provider, text) : undefined;
  if (!model) throw new UserError(`The provider ${provider.id} has no model "${pattern}". ${hint}`);
  const warning = `"${text}" is not in the catalogue of ${provider.id}, so its limits are guessed and its cost is not counted. ${hint}`;
  return { model, thinkingLevel, warning };
}

async function anywhere(shelf: Shelf, { pattern, hasOwnKey }: ModelQuery): Promise<Match> {
  const pick = (matches: Match[]): Match | undefined => theOne(matches, pattern, !hasOwnKey);
  const available = hasOwnKey ? [] : await shelf.available();
  const usable = pick(exactMatches(available, pattern)) ?? pick(fuzzyMatches(available, pattern));
  if (usable) return usable;
  const all = await shelf.all();
  const match = pick(exactMatches(all, pattern)) ?? pick(fuzzyMatches(all, pattern));
  if (match) return match;
  const [prefix = "", rest] = pattern.split("/");
  if (rest && LEFT_OUT.has(prefix)) throw unknownProvider(prefix, []);
  const unknown = rest ? `, and there is no provider "${prefix}"` : "";
  throw new UserError(
    `No model matches "${pattern}"${unknown}. ${suggestion([...new Set([...available, ...all])], rest ?? pattern)}`,
  );
}

/** The provider that a query names, if it does, and the pattern without it. */
function split(catalogue: Catalogue, query: ModelQuery): { pattern: string; provider?: Provider } {
  const pattern = query.pattern.trim();
  const named = query.provider ?? (pattern.includes("/") ? pattern.slice(0, pattern.indexOf("/")) : "");
  const provider = catalogue.provider(named) ?? catalogue.provider(named.toLowerCase());
  if (query.provider && !provider)
    throw unknownProvider(
      named,
      catalogue.providers().map(({ id }) => id),
    );
  const isPrefixed = provider && pattern.toLowerCase().startsWith(`${named.toLowerCase()}/`);
  return { pattern: isPrefixed ? pattern.slice(named.length + 1) : pattern, provider };
}

/** Every available model that the pattern stands for. It may be a glob. */
export async function expandPattern(shelf: Shelf, text: string): Promise<Match[]> {
  const { pattern, provider } = split(shelf.catalogue, { pattern: text });
  const available = await shelf.available();
  const own =
    provider && isDiscovered(provider)
      ? await shelf.of(provider).catch(() => [])
      : available.filter((model) => model.provider === provider?.id);
  const { default: picomatch } = await import("picomatch");
  // With `bash`, a star also crosses the slashes in ids such as `openrouter/qwen/qwen3`.
  const globbed = (models: KnownModel[], glob: string): Match[] =>
    matching(glob, (part) =>
      models.filter(({ id }) => part && picomatch.isMatch(id, part, { nocase: true, bash: true, dot: true })),
    );
  const inexact = /[*?[]/.test(text) ? globbed : fuzzyMatches;
  const attempts = [
    exactMatches(own, pattern),
    exactMatches(available, text),
    inexact(own, pattern),
    inexact(available, text),
  ];
  return attempts.find((matches) => matches.length > 0) ?? [];
}
