import { setTimeout as sleep } from "node:timers/promises";
import * as Type from "@sinclair/typebox";
import { schemaFault } from "../../events/common/config-text.ts";
import { messageOf, UserError } from "../../events/common/errors.ts";
import { ImageBlock } from "../../events/messages.ts";
import { JsonObject, tagged } from "../../events/schema.ts";
import { requestJson, StatusError } from "../catalogue/json-request.ts";
import { type KnownModel, specOf } from "../catalogue/model.ts";
import type { Access } from "../contract.ts";
import { usageOf } from "../cost.ts";
import { endpoint } from "../wire/endpoint.ts";
import type {
  Answer,
  Classifier,
  ClassifierContext,
  ClassifierOptions,
  ClassifierResult,
  Question,
} from "./contract.ts";
import { type ClassifierApi, type Exchange, mapValues } from "./exchange.ts";
import { nextToken } from "./next-token.ts";
import { openAiDecisions } from "./openai-decisions.ts";
import { cloudflareSystemOne, systemOne } from "./system-one.ts";

const APIS: ReadonlyMap<string, ClassifierApi> = new Map([
  ["typesafe-system-one", systemOne],
  ["cloudflare-workers-ai-system-one", cloudflareSystemOne],
  ["openai-decisions", openAiDecisions],
  ["llama-cpp-classify", nextToken],
]);
const RETRY_DELAYS_MS = [250, 1000];
const TIMEOUT_MS = 300_000;

const instructions = Type.String();
const Context = Type.Object({
  state: JsonObject,
  images: Type.Optional(Type.Array(ImageBlock)),
  questions: Type.Record(
    Type.String(),
    Type.Union([
      tagged("choice", { instructions, criteria: Type.Record(Type.String(), Type.String(), { minProperties: 1 }) }),
      tagged("score", { instructions, criteria: Type.Array(Type.String(), { minItems: 2 }) }),
      tagged("bool", { instructions, criteria: Type.Object({ true: Type.String(), false: Type.String() }) }),
    ]),
    { minProperties: 1 },
  ),
});

interface Target {
  model: KnownModel;
  access: Access;
  /** The provider's own implementation of the model's API. */
  own?: Classifier;
}

export async function classify(
  named: { provider: string; id: string },
  context: ClassifierContext,
  options: ClassifierOptions,
  locate: () => Promise<Target>,
): Promise<ClassifierResult> {
  const result = { provider: named.provider, model: named.id, answers: {} };
  try {
    const { model, access, own } = await locate();
    check(model, context, access);
    if (own)
      return await own.classify(specOf(model), context, { ...options, apiKey: access.apiKey, headers: access.headers });
    const api = APIS.get(model.api);
    if (!api)
      throw new UserError(`There is no classifier API "${model.api}". There are: ${[...APIS.keys()].join(", ")}.`);
    const { answers, tokens, responseId } = await api({
      model,
      context,
      options,
      post: poster(access, options.signal),
    });
    return {
      ...result,
      answers: mapValues(context.questions, (question, id) => fitting(id, question, answers[id])),
      ...(tokens && { usage: usageOf(model, tokens) }),
      ...(responseId && { responseId }),
      stopReason: "stop",
    };
  } catch (error) {
    return { ...result, stopReason: options.signal?.aborted ? "aborted" : "error", errorMessage: messageOf(error) };
  }
}

function check(model: KnownModel, context: ClassifierContext, access: Access): void {
  const fault = schemaFault(Context, context);
  if (fault) throw new UserError(fault.message);
  if (access.keyKind === "oauth")
    throw new UserError("A ChatGPT plan does not cover classifier models. Use an API key.");
  const most = model.input.includes("image") ? (model.inputLimits?.images?.maxPerRequest ?? Infinity) : 0;
  if ((context.images?.length ?? 0) > most)
    throw new UserError(`${model.id} takes ${most ? `at most ${most}` : "no"} images.`);
}

function fitting(id: string, question: Question, answer: Answer | undefined): Answer {
  const figure =
    answer?.type === "bool" ? answer.probability : answer?.type === "score" ? answer.score : answer?.confidence;
  const isOffered = answer?.type !== "choice" || Object.hasOwn(question.criteria, answer.choice);
  if (answer?.type !== question.type || !Number.isFinite(figure) || !isOffered)
    throw new UserError(`The service gave no ${question.type} answer to "${id}".`);
  return answer;
}

function poster(access: Access, signal: AbortSignal | undefined): Exchange["post"] {
  return async (path, body, headers) => {
    const request = { ...access, headers: { ...headers, ...access.headers }, body, signal, timeoutMs: TIMEOUT_MS };
    for (let attempt = 0; ; attempt++) {
      try {
        return await requestJson(endpoint(access.baseUrl as string, path).href, request);
      } catch (error) {
        const isPassing = error instanceof StatusError && (error.status === 429 || error.status >= 500);
        if (!isPassing || attempt === RETRY_DELAYS_MS.length) throw error;
        await sleep(RETRY_DELAYS_MS[attempt], undefined, { signal });
      }
    }
  };
}
