import { messageText } from "../../events/content.ts";
import type { EventOf } from "../../events/events.ts";
import type { Message } from "../../events/messages.ts";
import type { Happening } from "../activity.ts";
import { isFailedReply } from "../branch.ts";
import { changedBy } from "./headline.ts";

/** What makes a record worth a jump. */
export type Mark =
  | "prompt"
  | "error"
  | "retry"
  | "compaction"
  | "branch"
  | "approval"
  | "hook"
  | "stop"
  | "job"
  | "shelving"
  | "pause"
  | "change";

function codeIn(report: Message): string | undefined {
  return /\) (?:has )?exited with code (\w+)/.exec(messageText(report))?.[1];
}

/** How a `!command` or a job ended, if not well. */
export function badEndOf(message: Message | undefined): string | undefined {
  if (message?.role === "bashExecution")
    return message.cancelled ? "cancelled" : message.exitCode === 0 ? undefined : `exit ${message.exitCode ?? "?"}`;
  if (message?.role !== "custom" || message.customType !== "job") return undefined;
  const code = codeIn(message);
  return code && code !== "0" ? `exit ${code}` : undefined;
}

/** Format 1 recorded no code, and no report of a job that was stopped. */
export function jobEndOf({ exitCode, report }: EventOf<"job.ended">): string | undefined {
  if (exitCode !== undefined) return exitCode ? `exit ${exitCode}` : undefined;
  return report && codeIn(report) !== undefined ? badEndOf(report) : "stopped";
}

export function isFailure(message: Message): boolean {
  return message.role === "toolResult" ? message.isError : isFailedReply(message) || badEndOf(message) !== undefined;
}

function shellMark(message: Message | undefined): Mark | undefined {
  const ending = badEndOf(message);
  return ending === undefined ? undefined : ending === "cancelled" ? "stop" : "error";
}

function markIf(condition: unknown, mark: Mark): Mark | undefined {
  return condition ? mark : undefined;
}

export function marksIn(happening: Happening): Mark | undefined | (Mark | undefined)[] {
  switch (happening.type) {
    case "message.queued":
      if (happening.shell) return shellMark(happening.messages[0]);
      return [
        markIf(!["aside", "withPrompt", "report"].includes(happening.lane), "prompt"),
        markIf(happening.by?.length, "hook"),
      ];
    case "model.replied":
      return markIf(happening.failure, "error");
    case "tool.finished":
      return markIf(happening.result.isError, "error");
    case "tool.ended":
      return markIf(happening.refusal, "error");
    case "summary.ended":
      return markIf(happening.outcome === "failed", "error");
    case "effect.failed":
    case "deadline.passed":
      return "error";
    case "shell.finished":
      return shellMark(happening.message);
    case "hook.answered":
      return [markIf(happening.errors.length, "error"), markIf(changedBy(happening).length, "hook")];
    case "request.built":
      return markIf(happening.payload, "hook");
    case "retry.scheduled":
    case "fallback.chosen":
      return "retry";
    case "summary.started":
      return markIf(happening.cause !== "branch", "compaction");
    case "context.shelved":
      return "shelving";
    case "pause.began":
      return "pause";
    case "file.saved":
      return "change";
    case "files.changed":
    case "files.restored":
      return markIf(happening.changes?.length, "change");
    case "tree.moved":
      return "branch";
    case "tool.asked":
      return "approval";
    case "trace.settled":
      return happening.outcome === "failed" ? "error" : markIf(happening.outcome !== "completed", "stop");
    case "job.started":
      return "job";
    case "job.ended":
      return ["job", markIf(jobEndOf(happening)?.startsWith("exit"), "error")];
    default:
      return undefined;
  }
}
