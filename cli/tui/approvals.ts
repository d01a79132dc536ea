import type { ApprovalRequest } from "../../projections/pi/events.ts";
import type { App } from "./app.ts";

/** Puts the session's questions about tool calls to the user, and takes away those that need no answer any more. */
export class Approvals {
  readonly #app: App;
  readonly #open = new Map<string, AbortController>();

  constructor(app: App) {
    this.#app = app;
  }

  ask(request: ApprovalRequest): void {
    const { stage, session, outbox } = this.#app;
    const question = new AbortController();
    this.#open.set(request.call, question);
    void stage.attempt(async () => {
      const { askApproval } = await import("./pickers/approval.ts");
      while (!question.signal.aborted) {
        await stage.typingPause();
        const { answer, reason } = (await askApproval(stage, request, question.signal)) ?? {};
        if (!answer) return;
        if (answer === "abort") return outbox.abort();
        // If the rule cannot be saved, the call still waits, so the question comes again.
        let isDecided = false;
        await stage.attempt(async () => {
          await session.decide(request.call, { allow: answer !== "no", always: answer === "always", reason });
          isDecided = true;
        });
        if (isDecided) return;
      }
    });
  }

  /** With no call, it withdraws them all. */
  withdraw(call?: string): void {
    for (const name of call ? [call] : [...this.#open.keys()]) {
      this.#open.get(name)?.abort();
      this.#open.delete(name);
    }
  }
}
