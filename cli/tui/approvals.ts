import type { ApprovalRequest } from "../../projections/approvals.ts";
import type { App } from "./app.ts";

/** Puts a question about a tool call to the user, until it is decided or `signal` takes it away. */
export function approve({ stage, session, outbox }: App, request: ApprovalRequest, signal: AbortSignal): Promise<void> {
  return stage.attempt(async () => {
    const { askApproval } = await import("./pickers/approval.ts");
    for (let isDecided = false; !isDecided && !signal.aborted; ) {
      await stage.typingPause();
      const answer = await askApproval(stage, request, signal);
      if (!answer) return;
      if (answer === "abort") return outbox.abort();
      // If the rule cannot be saved, the call still waits, so the question comes again.
      await stage.attempt(async () => {
        await session.decide(request.call, answer);
        isDecided = true;
      });
    }
  });
}
