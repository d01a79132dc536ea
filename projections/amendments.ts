import type { AssistantMessage } from "../events/messages.ts";
import type { Amendment, ModelRequest, ThinkingLevel } from "../events/model.ts";

type Asked = Pick<AssistantMessage, "thinkingLevel" | "toolCount">;

/**
 * Leaves the head of a request as the conversation began, and says where the thinking level changed and tools arrived.
 * Each reply records what it was asked with, so a change stands just before the first reply that it held for.
 */
export function amended(request: ModelRequest): ModelRequest {
  const { model, messages, tools, thinkingLevel } = request;
  const { amends = [] } = model;
  if (!amends.length) return request;
  const asked = messages.flatMap((message, before): [number, Asked][] =>
    message.role === "assistant" && message.model === model.id && message.provider === model.provider
      ? [[before, message]]
      : [],
  );
  asked.push([messages.length, { thinkingLevel, toolCount: tools.length }]);

  // Switching thinking on or off changes the head whatever the model, so only what follows the last switch counts.
  const from = asked.findLastIndex(([, { thinkingLevel: level = "off" }]) => level === "off") + 1;
  const headThinkingLevel = asked[from]?.[1].thinkingLevel as ThinkingLevel | undefined;
  const amendments: Amendment[] = [];
  let toolCount: number | undefined;
  for (const [index, [before, now]] of asked.entries()) {
    const isNewLevel =
      amends.includes("thinking") && index > from && now.thinkingLevel !== asked[index - 1]?.[1].thinkingLevel;
    const arrived = amends.includes("tools") && toolCount && now.toolCount ? tools.slice(toolCount, now.toolCount) : [];
    toolCount = now.toolCount ?? toolCount;
    if (!isNewLevel && !arrived.length) continue;
    amendments.push({
      before,
      thinkingLevel: isNewLevel ? (now.thinkingLevel as ThinkingLevel) : undefined,
      tools: arrived.length ? arrived.map(({ name }) => name) : undefined,
    });
  }
  if (!amendments.length) return request;
  return { ...request, amendments, headThinkingLevel: amends.includes("thinking") ? headThinkingLevel : undefined };
}
