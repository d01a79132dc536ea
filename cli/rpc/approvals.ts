import type { Decision, Session } from "../../actors/sdk/index.ts";
import { messageOf } from "../../events/common/errors.ts";
import type { ApprovalRequest } from "../../projections/pi/events.ts";
import { warn } from "../output.ts";

/** Puts each approval to `ask`. Its signal fires when the call no longer waits, and its answer is then dropped. */
export function relayApprovals(
  session: Session,
  ask: (request: ApprovalRequest, signal: AbortSignal) => Promise<Decision>,
): void {
  const questions = new Map<string, AbortController>();
  const relay = async (request: ApprovalRequest): Promise<void> => {
    const isWaiting = (): boolean => session.approvals.some(({ call }) => call === request.call);
    const question = new AbortController();
    questions.set(request.call, question);
    const decision = await ask(request, question.signal);
    questions.delete(request.call);
    if (!isWaiting()) return;
    await session.decide(request.call, decision).catch((error) => {
      // A rule that cannot be saved must not leave the call waiting for an answer that was given.
      warn(messageOf(error));
      return isWaiting() ? session.decide(request.call, { ...decision, always: false }) : undefined;
    });
  };
  session.subscribe((event) => {
    if (event.type === "approval_request") relay(event).catch((error) => warn(messageOf(error)));
    if (event.type === "approval_end") questions.get(event.call)?.abort();
  });
}
