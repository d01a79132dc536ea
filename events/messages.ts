import type { Static } from "@sinclair/typebox";
import * as Type from "@sinclair/typebox";
import { Json, JsonObject, oneOf } from "./schema.ts";

const Optional = Type.Optional;
const Literal = Type.Literal;

export const TextBlock = Type.Object({
  type: Literal("text"),
  text: Type.String(),
  textSignature: Optional(Type.String()),
});
export type TextBlock = Static<typeof TextBlock>;

/** `data` is base64. */
export const ImageBlock = Type.Object({ type: Literal("image"), data: Type.String(), mimeType: Type.String() });
export type ImageBlock = Static<typeof ImageBlock>;

/** Signatures are opaque, and go back only to the model that made them. */
export const ThinkingBlock = Type.Object({
  type: Literal("thinking"),
  thinking: Type.String(),
  thinkingSignature: Optional(Type.String()),
  redacted: Optional(Type.Boolean()),
});
export type ThinkingBlock = Static<typeof ThinkingBlock>;

export const ToolCall = Type.Object({
  type: Literal("toolCall"),
  id: Type.String(),
  name: Type.String(),
  arguments: JsonObject,
  /** Why the streamed arguments were not a JSON object. `arguments` is then empty and the call never runs. */
  argumentsError: Optional(Type.String()),
  /** The group of tools that the call names, on APIs that have such groups. */
  namespace: Optional(Type.String()),
  thoughtSignature: Optional(Type.String()),
  /** The id of the output item, on APIs that name one beside the call's id. */
  itemId: Optional(Type.String()),
});
export type ToolCall = Static<typeof ToolCall>;

export const Content = Type.Array(Type.Union([TextBlock, ImageBlock]));
export type Content = Static<typeof Content>;

/** `input` leaves out cached tokens, `output` includes `reasoning`, and costs are US dollars. */
export const Usage = Type.Object({
  input: Type.Number(),
  output: Type.Number(),
  cacheRead: Type.Number(),
  cacheWrite: Type.Number(),
  cacheWrite1h: Optional(Type.Number()),
  reasoning: Optional(Type.Number()),
  totalTokens: Type.Number(),
  cost: Type.Object({
    input: Type.Number(),
    output: Type.Number(),
    cacheRead: Type.Number(),
    cacheWrite: Type.Number(),
    total: Type.Number(),
  }),
});
export type Usage = Static<typeof Usage>;

/** What a failure says would work: a lower output cap, or other `compat` fields for the model. */
export const Remedy = Type.Object({ maxTokens: Optional(Type.Integer()), compat: Optional(JsonObject) });
export type Remedy = Static<typeof Remedy>;

/** Why a model call failed. `signature` means that the provider refused reasoning sent back to it. */
export const Failure = Type.Object({
  kind: oneOf("retry", "overflow", "signature", "auth", "quota", "refusal", "fatal"),
  /** The provider's own words, then what to do next. */
  message: Type.String(),
  status: Optional(Type.Integer()),
  retryAfterMs: Optional(Type.Number()),
  /** Nothing answers at the address, which is more often a mistake than an overload. */
  isUnreachable: Optional(Type.Boolean()),
  remedy: Optional(Remedy),
});
export type Failure = Static<typeof Failure>;

export const UserMessage = Type.Object({ role: Literal("user"), content: Content, timestamp: Type.Number() });
export type UserMessage = Static<typeof UserMessage>;

export const AssistantMessage = Type.Object({
  role: Literal("assistant"),
  content: Type.Array(Type.Union([TextBlock, ThinkingBlock, ToolCall])),
  api: Type.String(),
  provider: Type.String(),
  model: Type.String(),
  responseModel: Optional(Type.String()),
  responseId: Optional(Type.String()),
  usage: Usage,
  stopReason: oneOf("pending", "stop", "length", "toolUse", "error", "aborted"),
  thinkingLevel: Optional(Type.String()),
  /** How many tools the request declared, for a model that takes tools in mid-conversation. */
  toolCount: Optional(Type.Integer()),
  durationMs: Optional(Type.Number()),
  rawStopReason: Optional(Type.String()),
  errorMessage: Optional(Type.String()),
  timestamp: Type.Number(),
});
export type AssistantMessage = Static<typeof AssistantMessage>;

export const ToolResult = Type.Object({
  content: Content,
  /** For screens and extensions. The model never sees it. */
  details: Optional(Json),
  /** For scripts that call the tool. */
  structuredContent: Optional(Json),
  isError: Optional(Type.Boolean()),
  /** What the tool itself spent on models. */
  usage: Optional(Usage),
  /** Ends the trace, if every result of the batch says so. */
  terminate: Optional(Type.Boolean()),
  /** The call only waited for something that is still going on, so making it again is no loop. */
  waits: Optional(Type.Boolean()),
});
export type ToolResult = Static<typeof ToolResult>;

export const ToolResultMessage = Type.Object({
  role: Literal("toolResult"),
  toolCallId: Type.String(),
  toolName: Type.String(),
  content: Content,
  details: Optional(Json),
  usage: Optional(Usage),
  isError: Type.Boolean(),
  durationMs: Optional(Type.Number()),
  timestamp: Type.Number(),
});
export type ToolResultMessage = Static<typeof ToolResultMessage>;

/** A command that the user ran with `!`, or with `!!` to keep it from the model. */
export const BashExecutionMessage = Type.Object({
  role: Literal("bashExecution"),
  command: Type.String(),
  output: Type.String(),
  exitCode: Optional(Type.Integer()),
  cancelled: Type.Boolean(),
  truncated: Type.Boolean(),
  fullOutputPath: Optional(Type.String()),
  fullOutputError: Optional(Type.String()),
  excludeFromContext: Optional(Type.Boolean()),
  timestamp: Type.Number(),
});
export type BashExecutionMessage = Static<typeof BashExecutionMessage>;

export const CustomMessage = Type.Object({
  role: Literal("custom"),
  customType: Type.String(),
  content: Type.Union([Type.String(), Content]),
  display: Type.Boolean(),
  details: Optional(Json),
  timestamp: Type.Number(),
});
export type CustomMessage = Static<typeof CustomMessage>;

export const BranchSummaryMessage = Type.Object({
  role: Literal("branchSummary"),
  summary: Type.String(),
  fromId: Type.Union([Type.String(), Type.Null()]),
  timestamp: Type.Number(),
});
export type BranchSummaryMessage = Static<typeof BranchSummaryMessage>;

export const CompactionSummaryMessage = Type.Object({
  role: Literal("compactionSummary"),
  summary: Type.String(),
  tokensBefore: Type.Number(),
  timestamp: Type.Number(),
});
export type CompactionSummaryMessage = Static<typeof CompactionSummaryMessage>;

/** The three roles that cross a provider's boundary. */
export type ProviderMessage = UserMessage | AssistantMessage | ToolResultMessage;

export const Message = Type.Union([
  UserMessage,
  AssistantMessage,
  ToolResultMessage,
  BashExecutionMessage,
  CustomMessage,
  BranchSummaryMessage,
  CompactionSummaryMessage,
]);
export type Message = Static<typeof Message>;
