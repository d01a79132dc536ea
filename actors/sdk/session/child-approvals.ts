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

/** Puts a subagent's questions about its calls to the person whom its parent would ask. */
export function relayApprovals(child: Session, { ui, parent, isAskedByParent }: Relay): void {
  const questions = new Map<string, AbortController>();
  const ask = async (request: ApprovalRequest, signal: AbortSignal): Promise<Decision | undefined> => {
    const { toolName, args, preview = JSON.stringify(args) } = request;
    if (isAskedByParent?.(request)) return { allow: true };
    if (ui?.approve) return ui.approve(request, child.name ?? "a subagent", signal);
    return { allow: (await ui?.confirm(`Allow a subagent's ${toolName}?`, preview, { signal })) ?? false };
  };
  const relay = async (request: ApprovalRequest): Promise<void> => {
    const question = new AbortController();
    questions.set(request.call, question);
    const decision = await ask(request, question.signal);
    if (!decision || question.signal.aborted) return;
    await child.decide(request.call, decision);
    if (decision.forSession && parent?.isOpen)
      parent.setGuards({ allowed: [...new Set([...parent.guards.allowed, ...child.guards.allowed])] });
  };
  child.subscribe((event) => {
    if (event.type === "approval_request") relay(event).catch(() => child.abort());
    if (event.type !== "approval_end") return;
    questions.get(event.call)?.abort();
    questions.delete(event.call);
  });
}
