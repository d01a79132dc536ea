export type Dialect = "chat" | "anthropic" | "responses" | "gemini" | "bedrock";

export interface SeenMessage {
  role: "system" | "user" | "assistant" | "tool";
  text: string;
  /** Gemini pairs calls and results by name where it has no ids, so the name then stands for the id. */
  calls: { id: string; name: string }[];
  /** The id of the call that a result answers. */
  answers?: string;
  images: number;
}

const PATHS: [RegExp, Dialect][] = [
  [/\/chat\/completions/, "chat"],
  [/\/v1\/messages/, "anthropic"],
  [/\/responses/, "responses"],
  [/:streamGenerateContent\?.*alt=sse/, "gemini"],
  [/\/converse-stream/, "bedrock"],
];

export const dialectOf = (url: string) => PATHS.find(([path]) => path.test(url))?.[1];

const partsOf = (content: any): any[] => (typeof content === "string" ? [{ text: content }] : (content ?? []));
const isImage = (part: any) => /image/.test(part.type ?? "") || part.inlineData || part.image;

function seen(role: string, content: unknown, rest: Partial<SeenMessage> = {}): SeenMessage {
  const parts = partsOf(content);
  return {
    role: ({ developer: "system", model: "assistant" }[role] ?? role) as SeenMessage["role"],
    text: parts.flatMap((part) => (part.text === undefined || part.thought ? [] : [part.text])).join("\n"),
    calls: [],
    images: parts.filter(isImage).length,
    ...rest,
  };
}

/** For APIs whose calls and results are parts of a message. Parts that follow the results make a message of their own. */
function split(role: string, content: unknown, callOf: (part: any) => any, resultOf: (part: any) => any) {
  const parts = partsOf(content);
  if (role !== "user") return [seen(role, parts, { calls: parts.map(callOf).filter(Boolean) })];
  const firstOther = parts.findIndex((part) => !resultOf(part));
  return parts.flatMap((part, at) => resultOf(part) || (at === firstOther ? [seen(role, parts)] : []));
}

const READERS: Record<Dialect, (body: any) => SeenMessage[]> = {
  chat: (body) =>
    body.messages.map((message: any) =>
      seen(message.role, message.content, {
        calls: (message.tool_calls ?? []).map((call: any) => ({ id: call.id, name: call.function.name })),
        answers: message.tool_call_id,
      }),
    ),
  anthropic: (body) => [
    seen("system", body.system),
    ...body.messages.flatMap(({ role, content }: any) =>
      split(
        role,
        content,
        ({ type, id, name }) => type === "tool_use" && { id, name },
        (part) => part.type === "tool_result" && seen("tool", part.content, { answers: part.tool_use_id }),
      ),
    ),
  ],
  responses(body) {
    const messages: SeenMessage[] = [];
    for (const item of body.input) {
      const isReply = item.role === "assistant" || item.type === "function_call";
      if (isReply && messages.at(-1)?.role !== "assistant") messages.push(seen("assistant", ""));
      const last = messages.at(-1)!;
      if (item.type === "function_call") last.calls.push({ id: item.call_id, name: item.name });
      else if (isReply) last.text += seen("assistant", item.content).text;
      else if (item.type === "function_call_output")
        messages.push(seen("tool", item.output, { answers: item.call_id }));
      else if (item.content && item.role) messages.push(seen(item.role, item.content));
    }
    return messages;
  },
  gemini: (body) => [
    seen("system", body.systemInstruction?.parts),
    ...body.contents.flatMap(({ role, parts }: any) =>
      split(
        role,
        parts,
        ({ functionCall: call }) => call && { id: call.id ?? call.name, name: call.name },
        ({ functionResponse: result }) =>
          result &&
          seen("tool", [{ text: result.response.output ?? result.response.error }, ...(result.parts ?? [])], {
            answers: result.id ?? result.name,
          }),
      ),
    ),
  ],
  bedrock: (body) => [
    seen("system", body.system),
    ...body.messages.flatMap(({ role, content }: any) =>
      split(
        role,
        content,
        ({ toolUse: call }) => call && { id: call.toolUseId, name: call.name },
        ({ toolResult: result }) => result && seen("tool", result.content, { answers: result.toolUseId }),
      ),
    ),
  ],
};

export const seenMessages = (dialect: Dialect, body: unknown) => READERS[dialect](body);
