import type { ApprovalRequest } from "../../../projections/pi/events.ts";
import type { AgentOptions, Session, Settings, SourceInfo } from "../../sdk/index.ts";
import { guardNameOf } from "../../sdk/index.ts";
import type { Home } from "../extensions/runtime.ts";

/** The settings of the parent's process, with its rules in every layer: a child in another folder would not read them. */
export function settingsUnder({ agent, options }: Home, wished: Settings = {}): Settings {
  const layers = [wished, options.settings, agent?.settings.project].map((layer) => layer?.permissions);
  const [ask, deny] = (["ask", "deny"] as const).map((list) => layers.flatMap((rules) => rules?.[list] ?? []));
  const allow = [wished, options.settings].flatMap((layer) => layer?.permissions?.allow ?? []);
  return { ...wished, ...options.settings, permissions: { allow, ask, deny } };
}

export function guardingExtensionsOf({ agent }: Home): SourceInfo[] {
  const names = agent?.session?.guards.extensions ?? [];
  return agent?.resources.extensionPaths.filter(({ path }) => names.includes(guardNameOf(path))) ?? [];
}

export function guardOptionsOf(home: Home, wished?: Settings): AgentOptions {
  const { agent, options } = home;
  const mode = agent?.session
    ? { permissions: agent.session.guards.mode }
    : { ask: options.ask, permissions: options.permissions };
  return { ...mode, settings: settingsUnder(home, wished), canAsk: options.ui !== undefined };
}

/** Puts a child's approvals to the person whom its parent would ask. */
export function keepGuarded(child: Session, { agent, options: { ui } }: Home): void {
  // The user may switch the mode while the child works.
  const following = agent?.session?.onRecord(({ event }) => {
    if (event.type === "guards.changed" && child.isOpen) child.setGuards({ mode: event.guards.mode });
  });
  child.news$.subscribe({ complete: following });
  const questions = new Map<string, AbortController>();
  const relay = async ({ call, toolName, args, preview = JSON.stringify(args) }: ApprovalRequest): Promise<void> => {
    const { signal } = questions.set(call, new AbortController()).get(call) as AbortController;
    const allow = (await ui?.confirm(`Allow a subagent's ${toolName}?`, preview, { signal })) ?? false;
    if (!signal.aborted) await child.decide(call, { allow });
  };
  child.subscribe((event) => {
    if (event.type === "approval_request") relay(event).catch(() => child.abort());
    if (event.type !== "approval_end") return;
    questions.get(event.call)?.abort();
    questions.delete(event.call);
  });
}
