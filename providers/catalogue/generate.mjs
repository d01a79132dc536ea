// Writes data/ from the model data that the npm package @earendil-works/pi-ai publishes (MIT), and reports each price
// on which @pydantic/genai-prices (MIT) disagrees. Run it on Node 22.18 or later, which can load the provider table:
//   node providers/catalogue/generate.mjs <folder of an unpacked @earendil-works/pi-ai>
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { calcPrice } from "@pydantic/genai-prices";
import { BUILT_IN } from "./built-in.ts";

const [folder] = process.argv.slice(2);
if (!folder) {
  console.error("usage: node providers/catalogue/generate.mjs <folder of an unpacked @earendil-works/pi-ai>");
  process.exit(2);
}
const read = (path) => JSON.parse(readFileSync(join(folder, path), "utf8"));
const { name, version } = read("package.json");
const date = read("dist/providers/data/.manifest.json").generatedAt;
const output = join(import.meta.dirname, "data");

/** The providers that genai-prices covers too, by its ids. */
const SECOND_SOURCE = {
  ...Object.fromEntries(
    [
      "anthropic",
      "openai",
      "google",
      "deepseek",
      "mistral",
      "groq",
      "cerebras",
      "moonshotai",
      "minimax",
      "fireworks",
      "together",
    ].map((id) => [id, id]),
  ),
  xai: "x-ai",
};

function kept(model) {
  const { id, name, provider, api, baseUrl, input, contextWindow, thinkingLevelMap, compat, headers } = model;
  const { imageOutput: _, perImage: __, ...cost } = model.cost;
  // Routers publish a negative price for "it depends".
  for (const rate of ["input", "output", "cacheRead", "cacheWrite"]) cost[rate] = Math.max(0, cost[rate]);
  const maxPerRequest = model.inputLimits?.images?.maxPerRequest;
  const kind =
    model.type === "classifier"
      ? { type: "classifier", inputLimits: maxPerRequest && { images: { maxPerRequest } } }
      : {};
  const limits = { reasoning: model.reasoning ?? false, input, contextWindow, maxTokens: model.maxTokens ?? 0 };
  return { id, name, provider, ...kind, api, baseUrl, ...limits, cost, thinkingLevelMap, compat, headers };
}

/** The rates on which the two sources differ by more than 1%, or undefined if the second lacks the model. */
function disagreements({ provider, id, cost }) {
  const providerId = SECOND_SOURCE[provider];
  const second = providerId && calcPrice({ input_tokens: 1 }, id, { providerId })?.model_price;
  if (!second) return undefined;
  const fields = {
    input: "input_mtok",
    output: "output_mtok",
    cacheRead: "cache_read_mtok",
    cacheWrite: "cache_write_mtok",
  };
  return Object.entries(fields).flatMap(([rate, field]) => {
    const theirs = second[field]?.base ?? second[field];
    return theirs === undefined || Math.abs(theirs - cost[rate]) <= theirs / 100
      ? []
      : `${rate} ${cost[rate]} against ${theirs}`;
  });
}

const catalogue = [...BUILT_IN]
  .filter(([, { local }]) => !local)
  .map(([provider, { defaultModel }]) => {
    const published = Object.values(read(`dist/providers/data/${provider}.json`)).flatMap(Object.values);
    const models = published.filter(({ type }) => type !== "image").map(kept);
    if (defaultModel && !models.some(({ id }) => id === defaultModel))
      throw new Error(`${provider} no longer has its default model, ${defaultModel}: change built-in.ts`);
    return { provider, models };
  });

rmSync(output, { recursive: true, force: true });
mkdirSync(output);
for (const { provider, models } of catalogue) {
  // One model a line, so that a diff shows which ones changed.
  const lines = models.map((model) => JSON.stringify(model)).join(",\n");
  writeFileSync(
    join(output, `${provider}.json`),
    `{"source":"${name} ${version} (MIT)","date":"${date}","models":[\n${lines}\n]}\n`,
  );
}

const models = catalogue.flatMap((entry) => entry.models);
const compared = models.filter((model) => !model.type && disagreements(model));
const disputed = compared.filter((model) => disagreements(model).length > 0);
for (const model of disputed) console.log(`${model.provider}/${model.id}: ${disagreements(model).join(", ")}`);
console.log(
  `${models.length} models of ${catalogue.length} providers; ${compared.length} prices compared, ${disputed.length} differ`,
);
