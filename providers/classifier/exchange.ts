import type { KnownModel } from "../catalogue/model.ts";
import type { Answer, ClassifierContext, ClassifierOptions } from "./contract.ts";

export interface Exchange {
  model: KnownModel;
  context: ClassifierContext;
  options: ClassifierOptions;
  /** Posts JSON to a path under the model's address. */
  post<Reply>(path: string, body: object, headers?: Record<string, string>): Promise<Reply>;
}

export interface Verdict {
  answers: Record<string, Answer | undefined>;
  /** `input` leaves out the cached tokens. */
  tokens?: { input: number; output: number; cacheRead: number; cacheWrite: number };
  responseId?: string;
}

export type ClassifierApi = (exchange: Exchange) => Promise<Verdict>;

export interface ReportedUsage {
  input_tokens?: number;
  output_tokens?: number;
  input_tokens_details?: { cached_tokens?: number; cache_write_tokens?: number };
}

export function tokensOf(usage: ReportedUsage | undefined): Verdict["tokens"] {
  if (!usage) return undefined;
  const { cached_tokens: cacheRead = 0, cache_write_tokens: cacheWrite = 0 } = usage.input_tokens_details ?? {};
  return {
    input: (usage.input_tokens ?? 0) - cacheRead - cacheWrite,
    output: usage.output_tokens ?? 0,
    cacheRead,
    cacheWrite,
  };
}

export function dataUrlsOf({ images = [] }: ClassifierContext): string[] {
  return images.map(({ mimeType, data }) => `data:${mimeType};base64,${data}`);
}

export function mapValues<From, To>(
  record: Record<string, From>,
  change: (value: From, key: string) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]));
}
