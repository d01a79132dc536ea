import { type Decision, onApproval, type Session } from "../../actors/sdk/index.ts";
import { messageOf } from "../../events/common/errors.ts";
import type { ApprovalRequest } from "../../projections/pi/events.ts";
import { warn } from "../output.ts";

/** Puts each approval to `ask`. Its signal fires when the call no longer waits, and its answer is then dropped. */
export function askForApprovals(
  session: Session,
  ask: (request: ApprovalRequest, signal: AbortSignal) => Promise<Decision>,
): void {
  const relay = async (request: ApprovalRequest, signal: AbortSignal): Promise<void> => {
    const isWaiting = (): boolean => session.approvals.some(({ call }) => call === request.call);
    const decision = await ask(request, signal);
    if (!isWaiting()) return;
    await session.decide(request.call, decision).catch((error) => {
      // A rule that cannot be saved must not leave the call waiting for an answer that was given.
      warn(messageOf(error));
      return isWaiting() ? session.decide(request.call, { ...decision, always: false }) : undefined;
    });
  };
  onApproval(session, (request, signal) => relay(request, signal).catch((error) => warn(messageOf(error))));
}
