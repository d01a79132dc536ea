import { dirname } from "node:path";
import { klona } from "klona/json";
import type { Fields } from "../../../events/common/json.ts";
import { memo } from "../../../events/common/memo.ts";
import type { Entry } from "../../../events/entries.ts";
import type { Content, Message } from "../../../events/messages.ts";
import type { ThinkingLevel } from "../../../events/model.ts";
import { placedMessages } from "../../../projections/live-context.ts";
import { type PiEntry, toPiEntry, toPiHeader } from "../../../projections/pi/entries.ts";
import type { Agent, Session } from "../../sdk/index.ts";
import { customMessage, ownMessage } from "./messages.ts";

/** A copy, since extensions change what they are given. It is kept, since a footer may ask at every frame. */
export const viewOf: (entry: Entry) => PiEntry = memo((entry: Entry) => klona(toPiEntry(entry)));

/** Each entry of the live context with the messages that it puts there. */
export function projectedEntries(session: Session): Fields[] {
  const messages = new Map(placedMessages(session.state.branch).map(({ entry, message }) => [entry, [message]]));
  return session.branch.map((entry) => ({ sourceEntry: viewOf(entry), messages: klona(messages.get(entry) ?? []) }));
}

function treeOf(session: Session): Fields[] {
  const tree = session.tree();
  const roots: Fields[] = [];
  const childrenOf = new Map<string | null, Fields[]>();
  for (const entry of tree.entries()) {
    const { label, at } = tree.labelOf(entry.id) ?? {};
    const node = { entry: viewOf(entry), children: [], label, labelTimestamp: at && new Date(at).toISOString() };
    (childrenOf.get(entry.parentId) ?? roots).push(node);
    childrenOf.set(entry.id, node.children);
  }
  return roots;
}

/** `ctx.sessionManager`: the session in the form of Pi's entries. */
export function sessionView(session: Session, agent: Agent): Fields {
  const getLeafId = (): string | null => session.state.branch.leafId;
  const getEntry = (id: string | null): PiEntry | undefined => {
    const entry = session.tree().get(id);
    return entry && viewOf(entry);
  };
  const buildSessionContext = (): Fields => ({
    messages: klona(session.messages),
    thinkingLevel: session.thinkingLevel,
    model: session.model ? { provider: session.model.provider, modelId: session.model.id } : null,
  });
  return {
    getLeafId,
    getEntry,
    buildSessionContext,
    getCwd: () => session.cwd,
    getSessionDir: () => (session.path ? dirname(session.path) : agent.store.root),
    getSessionId: () => session.id,
    getSessionFile: () => session.path,
    getSessionName: () => session.name,
    isPersisted: () => session.path !== undefined,
    getHeader: () => toPiHeader(session.header),
    getLeafEntry: () => getEntry(getLeafId()),
    getLabel: (id: string) => session.tree().labelOf(id)?.label,
    getEntries: () => session.tree().entries().map(viewOf),
    getChildren: (id: string) => session.tree().children().get(id)?.map(viewOf) ?? [],
    getBranch: (id = getLeafId()) => session.tree().pathTo(id).map(viewOf),
    getTree: () => treeOf(session),
    buildContextEntries: () => session.branch.map(viewOf),
    buildSessionProjection: () => ({ ...buildSessionContext(), entries: projectedEntries(session) }),
  };
}

/** What `newSession` gives to `setup`. Each method returns the id of the entry that it added. */
export function writableSessionView(session: Session, agent: Agent): Fields {
  const appendMessage = (message: Message): string | null => {
    void session.send([ownMessage(message)], "aside");
    return session.state.branch.leafId;
  };
  return {
    ...sessionView(session, agent),
    appendMessage,
    appendCustomMessageEntry: (customType: string, content: string | Content, display: boolean, details?: unknown) =>
      appendMessage(customMessage({ customType, content, display, details })),
    appendCustomEntry: (customType: string, data?: unknown) => session.append({ type: "custom", customType, data }).id,
    appendSessionInfo: (name: string) => session.append({ type: "name", name }).id,
    appendLabelChange: (targetId: string, label?: string) => session.append({ type: "label", targetId, label }).id,
    appendThinkingLevelChange: (level: ThinkingLevel) => session.append({ type: "thinking", level }).id,
  };
}
