import type { TextBlock, ThinkingBlock } from "../../events/messages.ts";
import type { Draft, Reply } from "../wire/reply.ts";
import type { Reader } from "../wire/translator.ts";

interface Part {
  text?: string;
  thought?: boolean;
  thoughtSignature?: string;
  functionCall?: { id?: string; name?: string; args?: unknown };
}

export interface GeminiChunk {
  responseId?: string;
  modelVersion?: string;
  candidates?: { content?: { parts?: Part[] }; finishReason?: string; finishMessage?: string }[];
  promptFeedback?: { blockReason?: string; blockReasonMessage?: string };
  usageMetadata?: {
    promptTokenCount?: number;
    cachedContentTokenCount?: number;
    candidatesTokenCount?: number;
    thoughtsTokenCount?: number;
  };
  error?: unknown;
}

export function eventsOf(body: object): GeminiChunk[] | undefined {
  const chunks = [body].flat() as GeminiChunk[];
  return chunks[0]?.candidates || chunks[0]?.promptFeedback ? chunks : undefined;
}

export function reader(reply: Reply): Reader<GeminiChunk> {
  let prose: Draft<TextBlock | ThinkingBlock> | undefined;

  function readProse({ text, thought, thoughtSignature }: Part): void {
    if (!text && !thoughtSignature) return;
    if (prose?.block.type !== (thought ? "thinking" : "text")) {
      if (prose) reply.close(prose);
      prose = thought ? reply.thinking() : reply.text();
    }
    const { block } = prose;
    if (thoughtSignature && block.type === "text") block.textSignature = thoughtSignature;
    if (thoughtSignature && block.type === "thinking") block.thinkingSignature = thoughtSignature;
    reply.append(prose, text);
  }

  /** A call arrives whole, and often without an id. */
  function readCall({ id, name, args }: NonNullable<Part["functionCall"]>, signature: string | undefined): void {
    if (prose) reply.close(prose);
    prose = undefined;
    const call = reply.toolCall(id, name);
    if (signature) call.block.thoughtSignature = signature;
    reply.append(call, JSON.stringify(args ?? {}));
    reply.close(call);
  }

  return {
    event({ responseId, modelVersion, candidates, promptFeedback, usageMetadata: usage, error }): void {
      const { content, finishReason, finishMessage } = candidates?.[0] ?? {};
      reply.identify(responseId, modelVersion);
      for (const part of content?.parts ?? []) {
        if (part.functionCall) readCall(part.functionCall, part.thoughtSignature);
        else if (part.text !== undefined || Object.keys(part).every((key) => key.startsWith("thought")))
          readProse(part);
      }
      // Vertex sends metadata without counts on the chunks before the last.
      if (usage?.promptTokenCount !== undefined || usage?.candidatesTokenCount !== undefined) {
        const {
          promptTokenCount = 0,
          cachedContentTokenCount: cacheRead = 0,
          thoughtsTokenCount: reasoning = 0,
        } = usage;
        const output = (usage.candidatesTokenCount ?? 0) + reasoning;
        reply.tokens = { input: promptTokenCount - cacheRead, output, cacheRead, reasoning };
      }
      if (finishReason && finishReason !== "FINISH_REASON_UNSPECIFIED") reply.stop(finishReason, finishMessage);
      if (promptFeedback?.blockReason)
        reply.stop(
          promptFeedback.blockReason,
          promptFeedback.blockReasonMessage ?? "the prompt was blocked",
          "refusal",
        );
      if (error) reply.reject({ error });
    },
    // There is no terminal marker, and more content may follow a finish reason.
    end(): void {
      reply.isWhole = reply.hasStopped;
    },
  };
}
