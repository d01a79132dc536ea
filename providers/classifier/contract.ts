import type { ImageBlock, Usage } from "../../events/messages.ts";
import type { ModelSpec } from "../../events/model.ts";

export type Question =
  /** `criteria` says what each label means. */
  | { type: "choice"; instructions: string; criteria: Record<string, string> }
  /** `criteria` describes each level, lowest first. */
  | { type: "score"; instructions: string; criteria: string[] }
  | { type: "bool"; instructions: string; criteria: { true: string; false: string } };

export type Answer =
  | { type: "choice"; choice: string; probabilities: Record<string, number>; confidence: number }
  /** `score` is the expected level, counted from 0. */
  | { type: "score"; score: number; confidence: number }
  | { type: "bool"; probability: number };

export interface ClassifierContext {
  state: Record<string, unknown>;
  images?: ImageBlock[];
  questions: Record<string, Question>;
}

export interface ClassifierOptions {
  signal?: AbortSignal;
  /** Softens the probabilities that are read from a chat model, when above 1. */
  temperature?: number;
}

export interface ClassifierResult {
  provider: string;
  model: string;
  answers: Record<string, Answer>;
  usage?: Usage;
  responseId?: string;
  stopReason: "stop" | "error" | "aborted";
  errorMessage?: string;
}

/** A classifier API that a registered provider brings. */
export interface Classifier {
  classify(
    model: ModelSpec,
    context: ClassifierContext,
    options: ClassifierOptions & { apiKey?: string; headers?: Record<string, string> },
  ): Promise<ClassifierResult>;
}
