import { type ApprovalRequest, approvalOf } from "../../projections/approvals.ts";
import type { Change } from "../../projections/state.ts";
import type { App } from "./app.ts";

/** Puts the session's questions about tool calls to the user, and takes away those that need no answer any more. */
export class Approvals {
  readonly #app: App;
  readonly #open = new Map<string, AbortController>();

  constructor(app: App) {
    this.#app = app;
  }

  follow({ happening, after: { activity } }: Change): void {
    for (const [call, question] of this.#open) {
      if (approvalOf(activity, call)) continue;
      question.abort();
      this.#open.delete(call);
    }
    const request = happening.type === "tool.asked" && approvalOf(activity, happening.actor);
    if (request) this.#ask(request);
  }

  #ask(request: ApprovalRequest): void {
    const { stage, session, outbox } = this.#app;
    const question = new AbortController();
    this.#open.set(request.call, question);
    void stage.attempt(async () => {
      const { askApproval } = await import("./pickers/approval.ts");
      while (!question.signal.aborted) {
        await stage.typingPause();
        const answer = await askApproval(stage, request, question.signal);
        if (!answer) return;
        if (answer === "abort") return outbox.abort();
        // If the rule cannot be saved, the call still waits, so the question comes again.
        let isDecided = false;
        await stage.attempt(async () => {
          await session.decide(request.call, answer);
          isDecided = true;
        });
        if (isDecided) return;
      }
    });
  }
}
