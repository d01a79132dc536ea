import { lastValueFrom, toArray } from "rxjs";
import { onTestFinished } from "vitest";
import { asContent, emptyReply } from "../../events/content.ts";
import type { AssistantMessage, Content, Failure, ToolResultMessage, UserMessage } from "../../events/messages.ts";
import type { ModelRequest, ModelSpec } from "../../events/model.ts";
import type { StreamOptions } from "../../providers/contract.ts";
import { loadWireApi } from "../../providers/wire-apis.ts";
import { type Script, startModelServer } from "../support/model-server.ts";

export const KEY = "sk-test-0123456789abcdef";
export const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
export const image = (data = PNG, mimeType = "image/png") => ({ type: "image" as const, data, mimeType });

export const READ = {
  name: "read",
  description: "Reads a file",
  parameters: { type: "object", properties: { path: { type: "string" } }, required: ["path"] },
};

export function modelOf(api: string, overrides: Partial<ModelSpec> = {}): ModelSpec {
  const cost = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 };
  const limits = { contextWindow: 200_000, maxTokens: 32_000, input: ["text", "image"] };
  return { id: "m", name: "m", provider: "mock", api, baseUrl: "", reasoning: true, cost, ...limits, ...overrides };
}

export const user = (content: string | Content): UserMessage => ({
  role: "user",
  content: asContent(content),
  timestamp: 0,
});

export const call = (id: string, input = {}, name = "read") => ({
  type: "toolCall" as const,
  id,
  name,
  arguments: input,
});

export const assistant = (model: ModelSpec, ...content: AssistantMessage["content"]): AssistantMessage => ({
  ...emptyReply(model, 0),
  content,
  stopReason: content.some((block) => block.type === "toolCall") ? "toolUse" : "stop",
});

export const result = (toolCallId: string, content: string | Content, isError = false): ToolResultMessage => ({
  role: "toolResult",
  toolCallId,
  toolName: "read",
  content: asContent(content),
  isError,
  timestamp: 0,
});

export const requestFor = (model: ModelSpec, overrides: Partial<ModelRequest> = {}): ModelRequest => ({
  model,
  systemPrompt: "Be brief.",
  tools: [READ],
  messages: [user("Hello")],
  thinkingLevel: "off",
  maxTokens: model.maxTokens,
  cacheRetention: "short",
  sessionId: "session-1",
  ...overrides,
});

export async function serve(script: Script) {
  const server = await startModelServer(script);
  onTestFinished(server.close);
  return server;
}

export async function bodyOf(model: ModelSpec, overrides: Partial<ModelRequest> = {}) {
  const api = await loadWireApi(model.api);
  return JSON.parse(Buffer.from(api.encode(requestFor(model, overrides))).toString());
}

export async function ask(request: ModelRequest, options: Partial<StreamOptions> = {}) {
  const api = await loadWireApi(request.model.api);
  const stream = api.stream(request, { access: { apiKey: KEY, env: {} }, ...options });
  const events = await lastValueFrom(stream.pipe(toArray()));
  return { events, ...(events.at(-1) as { message: AssistantMessage; failure?: Failure }) };
}

/** What an API makes of a body that is served as it stands. */
export async function read(api: string, frames: (string | Uint8Array)[], overrides: Partial<ModelSpec> = {}) {
  const server = await serve([{ raw: Buffer.concat(frames.map((frame) => Buffer.from(frame))), chunk: 23 }]);
  return ask(requestFor(server.model(api, overrides)));
}
