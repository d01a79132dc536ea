import type { ModelRequest } from "../../events/model.ts";
import type { Draft, Reply } from "../wire/reply.ts";
import type { Reader } from "../wire/translator.ts";

interface Reasoning {
  text?: string;
  signature?: string;
  redactedContent?: string;
}

export interface ConverseEvent {
  contentBlockIndex?: number;
  start?: { toolUse?: { toolUseId?: string; name?: string; type?: string } };
  delta?: { text?: string; toolUse?: { input?: string }; reasoningContent?: Reasoning };
  stopReason?: string;
  usage?: {
    inputTokens?: number;
    outputTokens?: number;
    cacheReadInputTokens?: number;
    cacheWriteInputTokens?: number;
    cacheDetails?: { ttl?: string; inputTokens?: number }[];
  };
}

const joinedBase64 = (...pieces: string[]): string =>
  Buffer.concat(pieces.map((piece) => Buffer.from(piece, "base64"))).toString("base64");

export function reader(reply: Reply, { cacheRetention }: ModelRequest): Reader<ConverseEvent> {
  const drafts = new Map<number | undefined, Draft>();

  /** Only calls are announced: text and reasoning begin with their first delta. */
  function prose(index: number | undefined, type: "text" | "thinking"): Draft {
    const known = drafts.get(index);
    if (known?.block.type === type && !known.isClosed) return known;
    const draft = reply[type]();
    drafts.set(index, draft);
    return draft;
  }

  function readReasoning(draft: Draft, { text, signature, redactedContent }: Reasoning): void {
    const { block } = draft;
    if (block.type !== "thinking") return;
    const before = block.thinkingSignature ?? "";
    if (signature) block.thinkingSignature = before + signature;
    if (redactedContent)
      Object.assign(block, { thinkingSignature: joinedBase64(before, redactedContent), redacted: true });
    reply.append(draft, text);
    reply.place(draft);
  }

  return {
    event({ contentBlockIndex: index, start, delta, stopReason, usage }, name): void {
      const known = drafts.get(index);
      if (start?.toolUse && start.toolUse.type !== "server_tool_use")
        drafts.set(index, reply.toolCall(start.toolUse.toolUseId, start.toolUse.name));
      if (delta?.text) reply.append(prose(index, "text"), delta.text);
      if (delta?.reasoningContent) readReasoning(prose(index, "thinking"), delta.reasoningContent);
      if (delta?.toolUse && known) reply.append(known, delta.toolUse.input);
      if (name === "contentBlockStop" && known) reply.close(known);
      if (stopReason) reply.stop(stopReason);
      if (!usage) return;
      const cacheWrite = usage.cacheWriteInputTokens;
      const details = usage.cacheDetails ?? [{ ttl: cacheRetention === "long" ? "1h" : "5m", inputTokens: cacheWrite }];
      const cacheWrite1h = details.find(({ ttl }) => ttl === "1h")?.inputTokens;
      const counts = { input: usage.inputTokens, output: usage.outputTokens, cacheRead: usage.cacheReadInputTokens };
      reply.tokens = { ...counts, cacheWrite, cacheWrite1h };
      reply.isWhole = reply.hasStopped;
    },
    end(): void {
      reply.isWhole = reply.hasStopped;
    },
  };
}
