import { UserError } from "../../events/common/errors.ts";
import type { Answer, Question } from "./contract.ts";
import { type ClassifierApi, dataUrlsOf, type ReportedUsage, tokensOf } from "./exchange.ts";

type Decided = { name: string } & (
  | { type: "predicate"; probability: number }
  | { type: "choice"; choice: string; confidence: number; probabilities: { value: string; probability: number }[] }
  | { type: "score"; score: number; confidence: number }
  | { type: "refusal" }
);

export const openAiDecisions: ClassifierApi = async ({ model, context, post }) => {
  const text = JSON.stringify(context.state);
  const images = dataUrlsOf(context).map((url) => ({ type: "input_image", image_url: url }));
  const { answers = [], usage } = await post<{ answers?: Decided[]; usage?: ReportedUsage }>("/decisions", {
    model: model.id,
    input: images.length > 0 ? [{ role: "user", content: [{ type: "input_text", text }, ...images] }] : text,
    questions: Object.entries(context.questions).map(([name, question]) => ({ name, ...asked(question) })),
  });
  return {
    answers: Object.fromEntries(answers.map((answer) => [answer.name, answerOf(answer)])),
    tokens: tokensOf(usage),
  };
};

function asked({ type, instructions, criteria }: Question): object {
  if (type === "score") return { type, instructions, levels: criteria.map((label) => ({ label })) };
  if (type === "choice")
    return {
      type,
      instructions,
      choices: Object.entries(criteria).map(([value, description]) => ({ value, description })),
    };
  // A predicate has no field for its two outcomes.
  return {
    type: "predicate",
    instructions: `${instructions}\nIt holds for: ${criteria.true}\nIt fails for: ${criteria.false}`,
  };
}

function answerOf(answer: Decided): Answer {
  switch (answer.type) {
    case "predicate":
      return { type: "bool", probability: answer.probability };
    case "score":
      return { type: "score", score: answer.score, confidence: answer.confidence };
    case "choice": {
      const probabilities = Object.fromEntries(
        answer.probabilities.map(({ value, probability }) => [value, probability]),
      );
      return { type: "choice", choice: answer.choice, probabilities, confidence: answer.confidence };
    }
    case "refusal":
      throw new UserError(`The model refused to answer "${answer.name}".`);
  }
}
