import { distance } from "fastest-levenshtein";
import { UserError } from "../../events/common/errors.ts";
import type { ThinkingLevel } from "../../events/model.ts";
import { referenceOf } from "../../events/model.ts";
import { isThinkingLevel, THINKING_LEVELS } from "../../events/thinking.ts";
import { BUILT_IN, LEFT_OUT } from "./built-in.ts";
import type { KnownModel } from "./model.ts";

export interface Match {
  model: KnownModel;
  thinkingLevel?: ThinkingLevel;
}

/** The ways to read a pattern. The whole text comes first, as ids such as `qwen3:8b` hold colons. */
export function readingsOf(pattern: string): { text: string; thinkingLevel?: ThinkingLevel }[] {
  const colon = pattern.lastIndexOf(":");
  const level = pattern.slice(colon + 1).toLowerCase();
  const whole = { text: pattern };
  return colon > 0 && isThinkingLevel(level)
    ? [whole, { text: pattern.slice(0, colon), thinkingLevel: level }]
    : [whole];
}

export function exactMatches(models: readonly KnownModel[], pattern: string): Match[] {
  return matching(pattern, (text) => {
    const found = models.filter((model) =>
      [text, `${text}:latest`].some((id) => model.id.toLowerCase() === id.toLowerCase()),
    );
    return found.some((model) => model.id === text) ? found.filter((model) => model.id === text) : found;
  });
}

/** Of each provider's models whose id or name holds the pattern, the best one. */
export function fuzzyMatches(models: readonly KnownModel[], pattern: string): Match[] {
  return matching(pattern, (text) => {
    const wanted = loosely(text);
    const found = models.filter(
      ({ id, name }) => wanted && (loosely(id).includes(wanted) || loosely(name).includes(wanted)),
    );
    const lowestRank = Math.min(...found.map(({ rank = 0 }) => rank));
    const preferred = found.filter(({ rank = 0 }) => rank === lowestRank);
    const providers = new Set(preferred.map(({ provider }) => provider));
    return [...providers].flatMap(
      (id) =>
        best(
          preferred.filter(({ provider }) => provider === id),
          wanted,
        ) ?? [],
    );
  });
}

export function matching(pattern: string, find: (text: string) => KnownModel[]): Match[] {
  for (const { text, thinkingLevel } of readingsOf(pattern)) {
    const models = find(text);
    if (models.length > 0) return models.map((model) => (thinkingLevel ? { model, thinkingLevel } : { model }));
  }
  return [];
}

/** So that `opus-4.5` finds `claude-opus-4-5`. */
function loosely(text: string): string {
  return text.toLowerCase().replace(/[\s._-]+/g, "-");
}

/**
 * A family's name, such as `gpt`, means the provider's usual model. Otherwise the highest version wins, leaving out
 * dated snapshots and variants (`-mini`, `:free`) of another match.
 */
function best(models: readonly KnownModel[], wanted: string): KnownModel | undefined {
  const usual = models.find(({ provider, id }) => id === BUILT_IN.get(provider)?.defaultModel);
  if (usual && loosely(usual.id).startsWith(`${wanted}-`)) return usual;
  const isVariantOf = (model: KnownModel, other: KnownModel): boolean =>
    model.id.startsWith(other.id) && /^[-:](\d{4}|\d*[a-z])/i.test(model.id.slice(other.id.length));
  const plain = models.filter((model) => !models.some((other) => isVariantOf(model, other)));
  return plain.sort((a, b) => versionOf(b) - versionOf(a) || a.id.length - b.id.length)[0];
}

/** The first number in the name that is neither a size, such as `8b`, nor a date. `4-10` counts as 4.10, above 4.09. */
function versionOf({ id }: KnownModel): number {
  const [, major = 0, minor = 0] =
    /(?<!\d)(\d\d?)(?:-(\d\d?))?(?![\db])/.exec(loosely(id.slice(id.lastIndexOf("/") + 1))) ?? [];
  return Number(major) + Number(minor) / 100;
}

/** One of several providers' matches. With `preferMaker`, a model's maker wins against built-in resellers. */
export function theOne(matches: readonly Match[], pattern: string, preferMaker: boolean): Match | undefined {
  if (matches.length < 2) return matches[0];
  const providers = matches.map(({ model }) => BUILT_IN.get(model.provider));
  const makers = matches.filter((_match, at) => providers[at]?.maker);
  if (preferMaker && makers.length === 1 && providers.every(Boolean)) return makers[0];
  const choices = matches.map(({ model }) => `  ${referenceOf(model)}`);
  const listed = choices.length > 9 ? [...choices.slice(0, 8), `  and ${choices.length - 8} more`] : choices;
  throw new UserError(`Several providers have a model that matches "${pattern}". Name one:\n${listed.join("\n")}`);
}

/** A sentence that offers the nearest models, or else says how to list them. */
export function suggestion(models: readonly KnownModel[], pattern: string): string {
  const stem = pattern.replace(/:[^:]*$/, "");
  if (stem !== pattern && exactMatches(models, stem).length > 0)
    return `The thinking levels are ${THINKING_LEVELS.join(", ")}.`;
  const wanted = loosely(readingsOf(pattern).at(-1)?.text ?? pattern);
  const gapTo = ({ id }: KnownModel): number =>
    Math.min(...[loosely(id), ...loosely(id).split(/[-/]/)].map((part) => distance(wanted, part)));
  const near = models
    .map((model) => ({ model, gap: gapTo(model) }))
    .filter(({ gap }) => models.length <= 3 || gap <= Math.max(2, wanted.length / 4))
    .sort((a, b) => a.gap - b.gap)
    .slice(0, 3);
  if (near.length === 0) return "To see the models, run: reprise --list-models";
  return `Did you mean ${near.map(({ model }) => referenceOf(model)).join(" or ")}?`;
}

export function unknownProvider(id: string, known: readonly string[]): UserError {
  const reason = LEFT_OUT.get(id);
  if (reason) return new UserError(`reprise has no provider "${id}". ${reason}`);
  const near = known.filter((other) => distance(id.toLowerCase(), other) <= 2 || (id.length > 2 && other.includes(id)));
  const hint =
    near.length > 0 ? `Did you mean ${near.slice(0, 3).join(" or ")}?` : "To see them, run: reprise auth list --all";
  return new UserError(`There is no provider "${id}". ${hint}`);
}
