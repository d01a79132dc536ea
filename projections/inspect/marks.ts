import type { Happening } from "../activity.ts";
import { changedBy } from "./headline.ts";

/** What makes a record worth a jump. */
export type Mark = "prompt" | "error" | "retry" | "compaction" | "branch" | "approval" | "hook" | "stop" | "job";

export function markOf(happening: Happening): Mark | undefined {
  const markIf = (condition: unknown, mark: Mark): Mark | undefined => (condition ? mark : undefined);
  switch (happening.type) {
    case "message.queued":
      return markIf(happening.lane !== "aside" && happening.lane !== "withPrompt", "prompt");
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
    case "hook.answered":
      return happening.errors.length ? "error" : markIf(changedBy(happening).length, "hook");
    case "request.built":
      return markIf(happening.payload, "hook");
    case "retry.scheduled":
    case "fallback.chosen":
      return "retry";
    case "summary.started":
      return markIf(happening.cause !== "branch", "compaction");
    case "tree.moved":
      return "branch";
    case "tool.asked":
      return "approval";
    case "trace.settled":
      return happening.outcome === "failed" ? "error" : markIf(happening.outcome !== "completed", "stop");
    case "job.started":
    case "job.ended":
      return "job";
    default:
      return undefined;
  }
}
