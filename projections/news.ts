import type { ToolResult, Usage } from "../events/messages.ts";
import type { BlockEvent } from "../events/model.ts";
import type { LogRecord } from "../events/records.ts";
import type { Change } from "./state.ts";

/** What passes by the log. It changes no decision, and is never replayed. */
export type Delta =
  | { type: "reply.streamed"; usage: Usage; event: BlockEvent }
  | { type: "call.progressed"; actor: string; partial: ToolResult }
  /** `shell` is the record that started the command. */
  | { type: "shell.printed"; shell: number; id?: unknown; text: string }
  | { type: "notice"; level: "info" | "warning" | "error"; message: string }
  | { type: "extension.failed"; extension: string; doing: string; error: string }
  /** A record could not be written, so all that was under way has stopped. */
  | { type: "log.failed"; reason: string; wasRunning: boolean };

/** All that a live session tells: each record with what it changed, and the deltas between records. */
export type News = { record: LogRecord; changes: readonly Change[]; delta?: never } | { delta: Delta; record?: never };
