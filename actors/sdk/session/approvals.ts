import { approvalOf } from "../../../projections/approvals.ts";
import type { ApprovalRequest } from "../../../projections/pi/events.ts";
import type { UserInterface } from "../ui.ts";
import type { Decision, Session } from "./session.ts";

interface Relay {
  ui?: UserInterface;
  /** Gets what is allowed for the session too. */
  parent?: Session;
  /** Calls that need no question here, because the parent is about to ask it. */
  isAskedByParent?(request: ApprovalRequest): boolean;
}

/** Calls `ask` for each call that begins to wait for `decide`. The signal fires once it waits no longer. */
export function onApproval(session: Session, ask: (request: ApprovalRequest, signal: AbortSignal) => void): void {
  const questions = new Map<string, AbortController>();
  const closeUnless = (waits: (call: string) => unknown): void => {
    for (const [call, question] of questions) if (!waits(call) && questions.delete(call)) question.abort();
  };
  session.follow((news) => {
    if (news.delta) return void (news.delta.type === "log.failed" && closeUnless(() => false));
    for (const { happening, after } of news.changes) {
      closeUnless((call) => approvalOf(after.activity, call));
      const request = happening.type === "tool.asked" && approvalOf(after.activity, happening.actor);
      if (!request) continue;
      const question = new AbortController();
      questions.set(request.call, question);
      ask(request, question.signal);
    }
  });
}

/** Puts a subagent's questions about its calls to the person whom its parent would ask. */
export function relayApprovals(child: Session, { ui, parent, isAskedByParent }: Relay): void {
  const ask = async (request: ApprovalRequest, signal: AbortSignal): Promise<Decision | undefined> => {
    const { toolName, args, preview = JSON.stringify(args) } = request;
    if (isAskedByParent?.(request)) return { allow: true };
    if (ui?.approve) return ui.approve(request, child.name ?? "a subagent", signal);
    return { allow: (await ui?.confirm(`Allow a subagent's ${toolName}?`, preview, { signal })) ?? false };
  };
  const relay = async (request: ApprovalRequest, signal: AbortSignal): Promise<void> => {
    const decision = await ask(request, signal);
    if (!decision || signal.aborted) return;
    await child.decide(request.call, decision);
    if (decision.forSession && parent?.isOpen)
      parent.setGuards({ allowed: [...new Set([...parent.guards.allowed, ...child.guards.allowed])] });
  };
  onApproval(child, (request, signal) => relay(request, signal).catch(() => child.abort()));
}
