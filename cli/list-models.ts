import fuzzysort from "fuzzysort";
import { UserError } from "../events/common/errors.ts";
import type { ModelSpec } from "../events/model.ts";
import { CREDENTIALS_HELP, type ModelRegistry } from "../providers/registry.ts";
import { table } from "./table.ts";

const HEADINGS = ["provider", "model", "context", "max-out", "thinking", "images", "$/M in", "$/M out"];

/** The text of `--list-models`: the models that have credentials, or with `all` every one. It ends in a newline. */
export async function listModels(registry: ModelRegistry, search = "", all = false): Promise<string> {
  // To name a local server is to ask for its models.
  const named = registry.providers().find(({ id, isLocal }) => isLocal && id === search.split("/")[0]);
  if (named) await registry.modelsOf(named.id);
  const models = all ? await registry.all() : await registry.available();
  const hint = "reprise models list --all also shows the models that have no credentials.";
  if (models.length === 0) return `${CREDENTIALS_HELP}\n\n${hint}\n`;
  const found = matching(models, search);
  if (found.length === 0) throw new UserError(`No model matches "${search}".${all ? "" : ` ${hint}`}`);
  const { compare } = new Intl.Collator("en", { numeric: true });
  const sorted = found.toSorted((a, b) => compare(a.provider, b.provider) || compare(a.id, b.id));
  return table([HEADINGS, ...sorted.map(rowOf)]);
}

/** Those that hold every word, or failing that, its letters in order. */
function matching(models: ModelSpec[], search: string): ModelSpec[] {
  const textOf = ({ provider, id, name }: ModelSpec): string => `${provider}/${id} ${name}`.toLowerCase();
  const words = search.toLowerCase().split(/\s+/);
  const literal = models.filter((model) => words.every((word) => textOf(model).includes(word)));
  if (literal.length > 0) return literal;
  return models.filter(({ provider, id }) => fuzzysort.single(search, `${provider}/${id}`));
}

function rowOf({ provider, id, contextWindow, maxTokens, reasoning, input, cost, isUnpriced }: ModelSpec): string[] {
  const yesNo = (holds: boolean): string => (holds ? "yes" : "no");
  const price = (dollars: number): string => (isUnpriced ? "-" : String(Number(dollars.toPrecision(3))));
  return [
    provider,
    id,
    tokens(contextWindow),
    tokens(maxTokens),
    yesNo(reasoning),
    yesNo(input.includes("image")),
    price(cost.input),
    price(cost.output),
  ];
}

function tokens(count: number): string {
  if (count >= 1e6) return `${Number((count / 1e6).toFixed(1))}M`;
  return count >= 1000 ? `${Math.round(count / 1000)}K` : String(count);
}
