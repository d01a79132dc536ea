import type { Fields } from "../../events/common/json.ts";
import { textOf } from "../../events/content.ts";
import type { AssistantMessage, ImageBlock, ToolResultMessage } from "../../events/messages.ts";
import type { ModelRequest, ModelSpec } from "../../events/model.ts";
import { type BodyEncoder, bodyEncoder, type Frame, type Group, type Layout } from "../wire/history.ts";
import { isImage, MEGABYTE } from "../wire/images.ts";
import { budgetOf, effortOf, isThinking } from "../wire/thinking.ts";
import { mapSchemas, objectSchema } from "../wire/tools.ts";

interface Compat {
  thinkingConfig: string;
  requiresToolCallId: boolean;
}

type Part = Record<string, unknown>;

/** Gemini 3 refuses a step whose first call is unsigned. This is Google's word for a call from another model. */
const UNSIGNED = "skip_thought_signature_validator";

function compatOf({ id, compat }: ModelSpec): Compat {
  const isThird = /gemini-([3-9]|\d\d)|gemini-(pro|flash(-lite)?)-latest/i.test(id);
  return {
    thinkingConfig: isThird || /gemma-?4/i.test(id) ? "level" : "budget",
    requiresToolCallId: isThird || /^(claude|gpt-oss)-/.test(id),
    ...compat,
  };
}

/** Gemini 3 and later check signatures, and take images inside a result. */
function isThirdOrLater(model: ModelSpec): boolean {
  return compatOf(model).thinkingConfig === "level" && !/gemma/i.test(model.id);
}

const imagePart = ({ mimeType, data }: ImageBlock): Part => ({ inlineData: { mimeType, data } });

function replyParts({ content }: AssistantMessage, model: ModelSpec): Part[] {
  const firstCall = content.find((block) => block.type === "toolCall");
  return content.flatMap((block): Part[] => {
    if (block.type === "text") return [{ text: block.text, thoughtSignature: block.textSignature }];
    // Thinking without a signature is only a summary, which the model does not read.
    if (block.type === "thinking")
      return block.thinkingSignature
        ? [{ text: block.thinking, thought: true, thoughtSignature: block.thinkingSignature }]
        : [];
    const id = compatOf(model).requiresToolCallId ? block.id : undefined;
    const unsigned = block === firstCall && isThirdOrLater(model) ? UNSIGNED : undefined;
    const functionCall = { id, name: block.name, args: block.arguments };
    return [{ functionCall, thoughtSignature: block.thoughtSignature ?? unsigned }];
  });
}

function resultTurns(results: ToolResultMessage[], model: ModelSpec): Part[][] {
  const holdsImages = isThirdOrLater(model);
  const responses = results.map(({ toolCallId, toolName, content, isError }) => ({
    functionResponse: {
      id: compatOf(model).requiresToolCallId ? toolCallId : undefined,
      name: toolName,
      response: { [isError ? "error" : "output"]: textOf(content) || "See the image." },
      parts: holdsImages && content.some(isImage) ? content.filter(isImage).map(imagePart) : undefined,
    },
  }));
  const images = holdsImages ? [] : results.flatMap(({ content }) => content.filter(isImage).map(imagePart));
  return images.length > 0 ? [responses, [{ text: "The images from those results:" }, ...images]] : [responses];
}

function contents({ messages, model }: Group): unknown[] {
  const [first] = messages;
  if (first.role === "assistant") return [{ role: "model", parts: replyParts(first, model) }];
  if (first.role === "user")
    return [
      { role: "user", parts: first.content.map((block) => (isImage(block) ? imagePart(block) : { text: block.text })) },
    ];
  const results = messages.filter((message) => message.role === "toolResult");
  return resultTurns(results, model).map((parts) => ({ role: "user", parts }));
}

function thinkingConfig(request: ModelRequest): Part | undefined {
  const { model } = request;
  if (!model.reasoning) return undefined;
  const includeThoughts = isThinking(request);
  const isPro = /-pro\b/.test(model.id);
  if (compatOf(model).thinkingConfig === "level") {
    // These models cannot stop thinking, and Pro has no minimal level.
    const level = effortOf(request) ?? "minimal";
    return { includeThoughts, thinkingLevel: (level === "minimal" && isPro ? "low" : level).toUpperCase() };
  }
  if (!includeThoughts) return { thinkingBudget: isPro ? 128 : 0 };
  const [least, most] = isPro ? [128, 32768] : [512, 24576];
  return { includeThoughts, thinkingBudget: Math.min(Math.max(budgetOf(request), least), most) };
}

/** Gemini ignores `const`, but obeys an `enum` of one. */
function withoutConst(schema: Fields): Fields {
  return Object.fromEntries(
    Object.entries(schema).map((entry) => (entry[0] === "const" ? ["enum", [entry[1]]] : entry)),
  );
}

const LAYOUT: Layout = {
  field: "contents",
  images: {
    types: ["image/png", "image/jpeg", "image/webp"],
    maxImageSize: 9 * MEGABYTE,
    maxTotalSize: 15 * MEGABYTE,
    maxCount: 900,
  },
  items: contents,
};

function frameOf(request: ModelRequest): Frame {
  const functionDeclarations = request.tools.map((tool) => ({
    name: tool.name,
    description: tool.description,
    parametersJsonSchema: mapSchemas(objectSchema(tool), withoutConst),
  }));
  const fields = {
    generationConfig: { maxOutputTokens: request.maxTokens, thinkingConfig: thinkingConfig(request) },
    systemInstruction: request.systemPrompt.trim() ? { parts: [{ text: request.systemPrompt }] } : undefined,
    tools: functionDeclarations.length > 0 ? [{ functionDeclarations }] : undefined,
  };
  return { fields };
}

export const body: BodyEncoder = bodyEncoder(LAYOUT, frameOf);
