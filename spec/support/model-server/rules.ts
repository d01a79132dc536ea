// What the real services refuse. Each rule yields its complaint.
import type { SeenRequest } from "../model-server.ts";
import type { Dialect } from "./conversations.ts";
import { signatureOf } from "./frames.ts";

type Rules = (request: SeenRequest) => Generator<string>;

function* values(value: any): Generator<any> {
  yield value;
  if (value && typeof value === "object") for (const inner of Object.values(value)) yield* values(inner);
}

const isBlank = (part: any) => typeof part.text === "string" && !part.text.trim();
const unknownField = (body: object, fields: string) =>
  Object.keys(body).find((key) => !fields.split(" ").includes(key));

function* schemaRules(schemas: any[]) {
  if (schemas.some((schema) => schema.type !== "object" || schema.anyOf || schema.oneOf || schema.allOf))
    yield "a tool's schema must be a plain object at its root";
}

function* imageRules(images: { type: string; data: string }[], maxSize: number, maxCount: number) {
  const magic: Record<string, string> = { png: "\x89PNG", jpeg: "\xff\xd8\xff", gif: "GIF8", webp: "RIFF" };
  if (images.length > maxCount) yield "too many images";
  for (const { type, data } of images) {
    const bytes = Buffer.from(data, "base64");
    if (bytes.toString("base64") !== data) yield "an image is not base64";
    if (!bytes.toString("latin1", 0, 4).startsWith(magic[type.replace("image/", "")] ?? "?"))
      yield "an image does not match its media type";
    if (data.length > maxSize) yield "an image is too large";
  }
}

const conversation: Rules = function* ({ dialect, body, messages }) {
  for (const value of values(body)) if (typeof value === "string" && !value.isWellFormed()) yield "lone surrogate";
  const used = new Set<string>();
  let open: string[] = [];
  for (const { role, text, calls, answers } of messages) {
    if (role === "tool") {
      if (!open.includes(answers!)) yield `tool result ${answers} has no call`;
      open = open.toSpliced(open.indexOf(answers!), 1);
      continue;
    }
    if (open.length) yield `tool call ${open[0]} has no result`;
    if (role === "assistant" && !text.trim() && !calls.length) yield "empty assistant message";
    for (const { id, name } of calls) {
      if (!/^[\w-]{1,64}$/.test(name)) yield `illegal tool name ${name}`;
      if (!/^[\w.:-]{1,64}$/.test(id)) yield `illegal tool call id ${id}`;
      if (used.has(id) && !(dialect === "gemini" && id === name)) yield `tool call id ${id} is used twice`;
      used.add(id);
    }
    open = calls.map((call) => call.id);
  }
  if (open.length) yield `tool call ${open[0]} has no result`;
};

const chat: Rules = function* ({ body, messages }) {
  yield* schemaRules((body.tools ?? []).map((tool: any) => tool.function.parameters));
  const ids = messages.flatMap(({ calls }) => calls.map((call) => call.id));
  if (ids.some((id) => id.length > 40)) yield "a tool call id is longer than 40";
  if (/deepseek/.test(body.model) && body.tools && body.thinking?.type !== "disabled")
    if (body.messages.some((message: any) => message.role === "assistant" && message.reasoning_content === undefined))
      yield "reasoning_content must be passed back";
  if (!/mistral/.test(body.model)) {
    if (messages.some(({ role, images }) => role === "tool" && images)) yield "images are allowed only from the user";
    return;
  }
  const fields = "model stream max_tokens tools messages reasoning_effort prompt_mode prompt_cache_key temperature";
  if (unknownField(body, fields)) yield `extra_forbidden: ${unknownField(body, fields)}`;
  if (ids.some((id) => !/^[a-z0-9]{9}$/i.test(id))) yield "a tool call id must be 9 letters or digits";
  if (messages.some(({ role }, at) => role === "user" && messages[at - 1]?.role === "tool"))
    yield "unexpected role user after role tool";
};

const anthropic: Rules = function* ({ body, headers }) {
  if (!headers["anthropic-version"]) yield "anthropic-version is required";
  if (!(body.max_tokens >= 1)) yield "max_tokens is required";
  const { type, budget_tokens: budget, block_binding: binding } = body.thinking ?? {};
  if (type === "enabled" && !(budget >= 1024 && budget < body.max_tokens)) yield "budget_tokens is out of range";
  if (binding && !headers["anthropic-beta"]?.includes("thinking-binding")) yield "block_binding needs its beta";
  yield* schemaRules((body.tools ?? []).map((tool: any) => tool.input_schema));
  const top = body.messages.flatMap((message: any) => message.content);
  const parts = [...(body.system ?? []), ...top, ...top.flatMap((part: any) => part.content ?? [])];
  if (body.messages.some((message: any) => message.content.length === 0)) yield "a message has no content";
  if ([...parts, ...(body.tools ?? [])].filter((part) => part.cache_control).length > 4) yield "too many cache markers";
  for (const part of parts) {
    if (isBlank(part)) yield "text blocks must not be blank";
    if (part.type === "thinking" && part.signature !== signatureOf("anthropic"))
      yield "Invalid `signature` in `thinking` block";
    if (part.is_error && part.content.some((inner: any) => inner.type !== "text")) yield "an error may hold only text";
  }
  const sources = parts.filter((part) => part.type === "image").map((part) => part.source);
  yield* imageRules(
    sources.map(({ media_type, data }) => ({ type: media_type, data })),
    5_242_880,
    100,
  );
};

const responses: Rules = function* ({ body }) {
  if (body.max_output_tokens < 16) yield "max_output_tokens must be at least 16";
  if (body.prompt_cache_key?.length > 64) yield "prompt_cache_key is too long";
  yield* schemaRules((body.tools ?? []).map((tool: any) => tool.parameters));
  let followsReasoning = false;
  for (const [at, item] of body.input.entries()) {
    const next = body.input[at + 1];
    if (item.type === "reasoning") {
      if (item.encrypted_content !== signatureOf("responses")) yield "invalid_encrypted_content";
      if (!(next?.role === "assistant" || ["function_call", "reasoning"].includes(next?.type)))
        yield "a reasoning item was provided without its required following item";
      followsReasoning = true;
    } else if (item.role === "user" || item.type === "function_call_output") followsReasoning = false;
    else if (item.id && !followsReasoning) yield `item ${item.id} was provided without its required reasoning item`;
    if (item.type === "function_call" && item.id && !item.id.startsWith("fc_")) yield "a call's id must begin with fc_";
  }
};

const gemini: Rules = function* ({ body, url }) {
  const field = unknownField(body, "contents systemInstruction tools toolConfig generationConfig");
  if (field) yield `unknown name ${field}`;
  yield* schemaRules((body.tools?.[0].functionDeclarations ?? []).map((tool: any) => tool.parametersJsonSchema));
  const isThird = /gemini-[3-9]/.test(url);
  const count = (content: any, key: string) => content?.parts.filter((part: any) => part[key]).length ?? 0;
  for (const [at, content] of body.contents.entries()) {
    if (content.parts.length === 0) yield "contents.parts must not be empty";
    if (count(content, "functionCall") !== count(body.contents[at + 1], "functionResponse"))
      yield "there must be as many function responses as calls, in one turn";
    const firstCall = content.parts.find((part: any) => part.functionCall);
    if (isThird && firstCall && !firstCall.thoughtSignature) yield "function call is missing a thought_signature";
    for (const { thoughtSignature, functionResponse, inlineData } of content.parts) {
      if (![undefined, signatureOf("gemini"), "skip_thought_signature_validator"].includes(thoughtSignature))
        yield "corrupted thought signature";
      if (functionResponse?.parts && !isThird) yield "multimodal function responses are not supported";
      if (inlineData?.mimeType === "image/gif") yield "unsupported MIME type: image/gif";
    }
  }
};

const bedrock: Rules = function* ({ body, url }) {
  const field = unknownField(body, "messages system inferenceConfig toolConfig additionalModelRequestFields");
  if (field) yield `unknown field ${field}`;
  yield* schemaRules((body.toolConfig?.tools ?? []).map((tool: any) => tool.toolSpec.inputSchema.json));
  for (const [at, { role, content }] of body.messages.entries()) {
    if (role !== (at % 2 ? "assistant" : "user")) yield "a conversation must start with the user, and alternate";
    if (content.length === 0) yield "a message has no content";
    const parts = content.flatMap((part: any) => [part, ...(part.toolResult?.content ?? [])]);
    for (const { toolUse, toolResult, reasoningContent, ...part } of parts) {
      if (isBlank(part)) yield "a text field is blank";
      if (toolUse && !body.toolConfig?.tools.length) yield "toolConfig must be defined when using toolUse";
      if ([...values(toolUse?.input)].some((value) => value && typeof value === "object" && "" in value))
        yield "a key of a tool's input is empty";
      if (toolResult?.status === "error" && toolResult.content.some((inner: any) => inner.image))
        yield "an error may hold only text";
      const thought = reasoningContent?.reasoningText;
      if (thought && thought.signature !== (/claude/.test(url) ? signatureOf("bedrock") : undefined))
        yield "Invalid `signature` in `thinking` block";
    }
    const images = parts.filter((part: any) => part.image).map((part: any) => part.image);
    yield* imageRules(
      images.map(({ format, source }: any) => ({ type: format, data: source.bytes })),
      5_242_880,
      20,
    );
  }
};

const RULES: Record<Dialect, Rules> = { chat, anthropic, responses, gemini, bedrock };

/** The first rule that a request breaks, if any. */
export function violationOf(request: SeenRequest): string | undefined {
  return conversation(request).next().value ?? RULES[request.dialect](request).next().value;
}
