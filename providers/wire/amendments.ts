import type { ModelRequest, ThinkingLevel, ToolSpec } from "../../events/model.ts";

/** What changes at one place in the conversation, for an API that can say so there. */
export interface Change {
  tools: ToolSpec[];
  thinkingLevel?: ThinkingLevel;
}

export interface Amended {
  /** The request with the tools and the thinking level that its conversation began with. */
  head: ModelRequest;
  /** By the index of the message that each stands before. */
  changes: ReadonlyMap<number, Change>;
}

const NO_CHANGES: Amended["changes"] = new Map();

/**
 * Parts a request into its head and its later changes, each at a place that every API accepts: tools arrive just
 * before a reply, and a level holds from the user's message on. Only the head can turn thinking off, or on again.
 */
export function amended(request: ModelRequest): Amended {
  const { amendments = [], messages, tools, thinkingLevel: current } = request;
  if (amendments.length === 0) return { head: request, changes: NO_CHANGES };
  const changes = new Map<number, Change>();
  const changeAt = (at: number): Change => changes.get(at) ?? (changes.set(at, { tools: [] }).get(at) as Change);
  const atHead = new Map(tools.map((tool) => [tool.name, tool]));
  let headLevel = current === "off" ? current : (request.headThinkingLevel ?? current);

  for (const { before, thinkingLevel, tools: names = [] } of amendments) {
    let reply = Math.min(before, messages.length);
    while (reply < messages.length && messages[reply]?.role !== "assistant") reply++;
    for (const name of names) {
      const tool = atHead.get(name);
      if (tool && reply > 0 && atHead.delete(name)) changeAt(reply).tools.push(tool);
    }
    if (!thinkingLevel || thinkingLevel === "off" || current === "off") continue;
    if (headLevel === "off") headLevel = thinkingLevel;
    else changeAt(messages[reply - 1]?.role === "user" ? reply - 1 : reply).thinkingLevel = thinkingLevel;
  }
  return { head: { ...request, tools: [...atHead.values()], thinkingLevel: headLevel }, changes };
}
