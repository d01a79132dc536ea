import { UserError } from "../../events/common/errors.ts";
import type { Answer } from "./contract.ts";
import {
  type ClassifierApi,
  dataUrlsOf,
  type Exchange,
  mapValues,
  type ReportedUsage,
  tokensOf,
  type Verdict,
} from "./exchange.ts";

interface WireAnswer {
  id?: string;
  answers?: Record<string, Exclude<Answer, { type: "bool" }> | { type: "noul"; noul: number }>;
  usage?: ReportedUsage;
}

/** TypeSafe's System One API, which OpenRouter, llama.cpp and others serve too. */
export const systemOne: ClassifierApi = async (exchange) => {
  const { model, context, post } = exchange;
  const optsIn = context.images?.length && (model.compat?.sendImageOptInHeader ?? !isOpenRouter(exchange));
  const headers = optsIn ? { "typesafe-danger-zone-images": "true" } : undefined;
  return verdictOf(await post("/systemone", { model: model.id, ...requestOf(exchange) }, headers));
};

/** The same, inside the envelope of Cloudflare's Workers AI. The output is one or two levels of `result` down. */
export const cloudflareSystemOne: ClassifierApi = async (exchange) => {
  type Envelope = WireAnswer & { result?: Envelope };
  const { result = {} } = await exchange.post<Envelope>("/run", {
    model: exchange.model.id,
    input: requestOf(exchange),
  });
  return verdictOf(result.result ?? result);
};

function isOpenRouter({ model }: Exchange): boolean {
  return model.provider === "openrouter" || model.baseUrl.includes("openrouter.ai");
}

function requestOf(exchange: Exchange): object {
  const { model, context } = exchange;
  const { state, images = [] } = context;
  const questions = mapValues(context.questions, (question) =>
    question.type === "bool" ? { ...question, type: "noul" } : question,
  );
  if (images.length === 0) return { state, questions };

  const form = model.compat?.imageInput ?? (isOpenRouter(exchange) ? "state-image-urls" : "assets");
  if (form === "images") return { state, questions, images: dataUrlsOf(context) };
  if (form === "state-image-urls")
    return {
      state: [...dataUrlsOf(context).map((url) => ({ type: "image_url", image_url: { url } })), state],
      questions,
    };
  const assets = images.map(({ mimeType, data }, index) => {
    const format = /^image\/(png|jpeg)$/.exec(mimeType)?.[1];
    if (!format) throw new UserError(`${model.id} takes PNG and JPEG images, not ${mimeType}.`);
    return [`<image-${index + 1}>`, { type: "image", format, data_base64: data }] as const;
  });
  return { state: [...assets.map(([name]) => name), state], questions, assets: Object.fromEntries(assets) };
}

function verdictOf({ id, answers = {}, usage }: WireAnswer): Verdict {
  return {
    responseId: id,
    tokens: tokensOf(usage),
    answers: mapValues(answers, (answer): Answer => {
      if (answer.type === "noul") return { type: "bool", probability: answer.noul };
      if (answer.type === "score") return { type: "score", score: answer.score, confidence: answer.confidence };
      return {
        type: answer.type,
        choice: answer.choice,
        probabilities: answer.probabilities,
        confidence: answer.confidence,
      };
    }),
  };
}
