import type { Entry } from "../../events/entries.ts";
import type { CompactionReason, Outcome } from "../../events/facts.ts";
import type { AssistantMessage, Message, ToolResult, ToolResultMessage, Usage } from "../../events/messages.ts";
import type { BlockEvent, ModelSpec, ThinkingLevel } from "../../events/model.ts";
import type { AboutCall, ApprovalRequest } from "../approvals.ts";

export interface CompactionResult {
  summary: string;
  firstKeptEntryId: string;
  tokensBefore: number;
  estimatedTokensAfter: number;
  usage?: Usage;
  details: unknown;
}

/** Events that pass by the log: they are never replayed. */
export type LiveEvent =
  | { type: "message_update"; usage: Usage; assistantMessageEvent: BlockEvent }
  | ({ type: "tool_execution_update"; args: unknown; partialResult: ToolResult } & AboutCall)
  | { type: "bash_execution_update"; id?: string; delta: string };

/** What subscribers see: the event stream of Pi's JSON and RPC modes, and the few events after it that Pi lacks. */
export type PublicEvent =
  | LiveEvent
  | { type: "agent_start" }
  | { type: "agent_end"; messages: Message[]; willRetry: boolean }
  | { type: "agent_settled"; aborted: boolean; outcome: Outcome; reason?: string }
  | { type: "turn_start" }
  | { type: "turn_end"; message: AssistantMessage; toolResults: ToolResultMessage[] }
  | { type: "message_start" | "message_end"; message: Message }
  | ({ type: "tool_execution_start"; args: unknown } & AboutCall)
  | ({ type: "tool_execution_end"; result: ToolResult; isError: boolean; durationMs?: number } & AboutCall)
  | { type: "queue_update"; steering: string[]; followUp: string[] }
  | { type: "entry_appended"; entry: unknown }
  | { type: "session_info_changed"; name?: string }
  | { type: "thinking_level_changed"; level: ThinkingLevel }
  | { type: "compaction_start"; reason: CompactionReason }
  | {
      type: "compaction_end";
      reason: CompactionReason;
      result?: CompactionResult;
      aborted: boolean;
      willRetry: boolean;
      errorMessage?: string;
    }
  | {
      type: "auto_retry_start" | "summarization_retry_scheduled";
      attempt: number;
      maxAttempts: number;
      delayMs: number;
      errorMessage: string;
    }
  | { type: "auto_retry_end"; success: boolean; attempt: number; finalError?: string }
  | { type: "summarization_retry_attempt_start"; source: "compaction" | "branchSummary"; reason?: CompactionReason }
  | { type: "summarization_retry_finished" }
  | { type: "extension_error"; extensionPath: string; event: string; error: string }
  | { type: "model_changed"; model: ModelSpec }
  | { type: "tree_moved"; fromId: Entry["parentId"]; toId: Entry["parentId"] }
  | ({ type: "approval_request" } & ApprovalRequest)
  | { type: "approval_end"; call: string }
  | { type: "notice"; level: "info" | "warning" | "error"; message: string };

export type { ApprovalRequest, CompactionReason, Outcome };
