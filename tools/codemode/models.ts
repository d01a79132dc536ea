import * as Type from "@sinclair/typebox";
import { addUsage, textOf, textResult } from "../../events/content.ts";
import type { ToolResult, Usage } from "../../events/messages.ts";
import type { ModelSpec } from "../../events/model.ts";
import { JsonObject } from "../../events/schema.ts";
import type { Tool, ToolContext } from "../tool.ts";
import { slots } from "./slots.ts";

interface Classified {
  answers: unknown;
  usage?: Usage;
  errorMessage?: string;
}

export interface ScriptModels {
  list(type: "chat" | "classifier", onlyAvailable: boolean): Promise<ModelSpec[]>;
  classify(model: { provider: string; id: string }, context: object, signal: AbortSignal): Promise<Classified>;
  /** Makes a tool callable from scripts, until the result is called. */
  lend(tool: Tool): () => void;
}

const CLASSIFY = "models_classify";

export const MODELS_API = `// Classifier models answer typed questions about JSON, quickly and cheaply.
models.getAvailableOfType("classifier"): Promise<{ provider: string; id: string; name: string }[]>
models.classify({ provider, id }, { state: object; images?: ImageBlock[]; questions: Record<string, Question> }): Promise<{ answers: Record<string, Answer>; stopReason: "stop" | "error" | "aborted"; errorMessage?: string }>
type Question = { instructions: string } & ({ type: "choice"; criteria: Record<string, string> } | { type: "score"; criteria: string[] /* lowest first */ } | { type: "bool"; criteria: { true: string; false: string } })
type Answer = { choice: string; probabilities: Record<string, number>; confidence: number } | { score: number; confidence: number } | { probability: number }`;

const parameters = Type.Object({ provider: Type.String(), id: Type.String(), context: JsonObject });

/** A script's `models.classify` goes through this tool, so that it is gated and journalled like its other calls. */
function classifyTool(models: ScriptModels): Tool<typeof parameters> {
  return {
    name: CLASSIFY,
    description: "Ask a classifier model.",
    parameters,
    access: "read",
    callableWhileInactive: true,
    async execute({ provider, id, context }, { signal }): Promise<ToolResult> {
      const result = await models.classify({ provider, id }, context, signal);
      const text = result.errorMessage ?? JSON.stringify(result.answers);
      return { ...textResult(text), structuredContent: result, isError: result.errorMessage !== undefined };
    },
  };
}

/** The `models` of one script. */
export class ModelCalls {
  usage?: Usage;
  readonly #models: ScriptModels;
  readonly #context: ToolContext;
  readonly #inTurn = slots(4);

  constructor(models: ScriptModels, context: ToolContext) {
    this.#models = models;
    this.#context = context;
  }

  async list(type: unknown, provider: unknown, onlyAvailable: boolean): Promise<{ id: string }[]> {
    if (type === "image") return [];
    if (type !== "chat" && type !== "classifier") throw new Error('The type of a model is "chat" or "classifier".');
    return (await this.#models.list(type, onlyAvailable))
      .filter((model) => !provider || model.provider === provider)
      .map(({ provider, id, name, api, input, contextWindow }) => ({
        type,
        provider,
        id,
        name,
        api,
        input,
        contextWindow,
      }));
  }

  classify(model: unknown, context: unknown): Promise<unknown> {
    const { provider, id } = (model ?? {}) as Partial<ModelSpec>;
    return this.#inTurn(async () => {
      const takeBack = this.#models.lend(classifyTool(this.#models));
      const result = await this.#context.callTool(CLASSIFY, { provider, id, context }).finally(takeBack);
      const classified = result.structuredContent as Classified | undefined;
      if (!classified) throw new Error(textOf(result.content));
      if (classified.usage) this.usage = addUsage(classified.usage, this.usage);
      return classified;
    });
  }
}
