import { expect, test } from "vitest";
import type { ClassifierContext } from "../../providers/classifier/contract.ts";
import { home, type Seen, serve } from "./support.ts";

const context: ClassifierContext = {
  state: { message: "It works" },
  questions: {
    mood: { type: "choice", instructions: "Mood?", criteria: { glad: "Glad", sad: "Sad" } },
    urgency: { type: "score", instructions: "Urgent?", criteria: ["no", "yes"] },
    approved: { type: "bool", instructions: "Approved?", criteria: { true: "Yes", false: "No" } },
  },
};
const answers = {
  mood: { type: "choice", choice: "glad", probabilities: { glad: 0.75, sad: 0.25 }, confidence: 0.5 },
  urgency: { type: "score", score: 0.25, confidence: 0.5 },
  approved: { type: "bool", probability: 0.75 },
};
const usage = { input_tokens: 1_000_000, output_tokens: 3 };
const systemOne = { id: "r1", answers: { ...answers, approved: { type: "noul", noul: 0.75 } }, usage };
const images = [{ type: "image", mimeType: "image/png", data: "AAAA" } as const];
const judge = { provider: "own", id: "judge" };

async function service(api: string, reply: (request: Seen) => unknown, traits: object = {}) {
  const server = await serve(reply);
  const models = [{ type: "classifier", id: "judge", api, cost: { input: 2 }, ...traits }];
  const registry = await home({
    "models.json": { providers: { own: { baseUrl: `${server.url}/v1`, apiKey: "key", models } } },
  }).open();
  return { registry, seen: server.seen };
}

test("System One is asked in its own words, and its usage is priced", async () => {
  const { registry, seen } = await service("typesafe-system-one", () => systemOne);
  const result = await registry.classify(judge, context);
  expect(result).toMatchObject({ stopReason: "stop", answers, responseId: "r1", usage: { cost: { total: 2 } } });
  expect(seen).toMatchObject([
    {
      path: "/v1/systemone",
      headers: { authorization: "Bearer key" },
      body: { model: "judge", state: context.state, questions: { approved: { type: "noul" } } },
    },
  ]);
  expect([await registry.available(), (await registry.available("classifier")).length]).toEqual([[], 1]);
});

test.each([
  [
    "assets",
    {
      state: ["<image-1>", context.state],
      assets: { "<image-1>": { type: "image", format: "png", data_base64: "AAAA" } },
    },
  ],
  ["images", { state: context.state, images: ["data:image/png;base64,AAAA"] }],
  [
    "state-image-urls",
    { state: [{ type: "image_url", image_url: { url: "data:image/png;base64,AAAA" } }, context.state] },
  ],
])("images go as %s, also inside Cloudflare's envelope", async (imageInput, input) => {
  const traits = { input: ["text", "image"], compat: { imageInput } };
  const { registry, seen } = await service(
    "cloudflare-workers-ai-system-one",
    () => ({ result: { state: "Completed", result: systemOne } }),
    traits,
  );
  expect((await registry.classify(judge, { ...context, images })).answers).toEqual(answers);
  expect(seen).toMatchObject([{ path: "/v1/run", body: { model: "judge", input } }]);
});

test("OpenAI's Decisions API gives the same answers", async () => {
  const probabilities = [
    { value: "glad", probability: 0.75 },
    { value: "sad", probability: 0.25 },
  ];
  const decided = [
    { ...answers.mood, name: "mood", probabilities },
    { ...answers.urgency, name: "urgency" },
    { type: "predicate", name: "approved", probability: 0.75 },
  ];
  const { registry, seen } = await service("openai-decisions", () => ({ answers: decided, usage }));
  expect((await registry.classify(judge, context)).answers).toEqual(answers);
  expect(seen[0]?.body.questions).toMatchObject([
    { type: "choice", name: "mood", choices: [{ value: "glad", description: "Glad" }, { value: "sad" }] },
    { type: "score", levels: [{ label: "no" }, { label: "yes" }] },
    { type: "predicate" },
  ]);
});

test("a chat model's answers are the odds of their labels, among themselves", async () => {
  const odds = { A: 0.09, B: 0.03, 0: 0.06, 1: 0.02, Yes: 0.03, " Yes": 0.03, No: 0.02, Well: 0.7 };
  const top_logprobs = Object.entries(odds).map(([token, chance]) => ({ token, logprob: Math.log(chance) }));
  const { registry } = await service("llama-cpp-classify", () => ({
    choices: [{ logprobs: { content: [{ top_logprobs }] } }],
  }));
  const rounded = (value: unknown) =>
    JSON.parse(JSON.stringify(value, (_key, item) => (typeof item === "number" ? Number(item.toFixed(3)) : item)));
  expect(rounded((await registry.classify(judge, context)).answers)).toEqual(answers);
  expect(rounded((await registry.classify(judge, context, { temperature: 2 })).answers).approved.probability).toBe(
    0.634,
  );
});

test.each([
  ["a missing answer", { answers: { mood: answers.mood } }, context, /no score answer to "urgency"/],
  [
    "a choice that was not offered",
    { answers: { mood: { ...answers.mood, choice: "mad" } } },
    context,
    /no choice answer/,
  ],
  ["an image for a model without sight", systemOne, { ...context, images }, /takes no images/],
  [
    "a malformed question",
    systemOne,
    { state: {}, questions: { q: { type: "score", instructions: "?", criteria: {} } } },
    /questions\.q\.criteria/,
  ],
])("%s is an error result", async (_title, reply, asked, message) => {
  const { registry } = await service("typesafe-system-one", () => reply);
  expect(await registry.classify(judge, asked as ClassifierContext)).toMatchObject({
    stopReason: "error",
    errorMessage: expect.stringMatching(message),
  });
});

test("a busy service is tried again, a redirect is not followed, and an abort is reported", async () => {
  const elsewhere = await serve(() => systemOne);
  const replies = [
    new Response("", { status: 503 }),
    systemOne,
    new Response("", { status: 307, headers: { location: elsewhere.url } }),
  ];
  const cancel = new AbortController();
  const { registry } = await service("typesafe-system-one", () => replies.shift() ?? new Promise(() => cancel.abort()));
  const reasons = [];
  for (const _ of [1, 2, 3])
    reasons.push((await registry.classify(judge, context, { signal: cancel.signal })).stopReason);
  expect([reasons, elsewhere.seen]).toEqual([["stop", "error", "aborted"], []]);
});

test("a registered provider may bring its own classifier", async () => {
  const registry = await home().open();
  registry.registerProvider("own", {
    apiKey: "key",
    models: [{ type: "classifier", id: "judge", api: "own-api", baseUrl: "https://own.test" }],
    classifiers: {
      "own-api": {
        classify: async ({ id }, _context, { apiKey }) => ({
          provider: "own",
          model: id,
          answers: {},
          responseId: apiKey,
          stopReason: "stop",
        }),
      },
    },
  });
  expect(await registry.classify(judge, context)).toMatchObject({ model: "judge", responseId: "key" });
});
