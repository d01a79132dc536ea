import { UserError } from "../../../events/common/errors.ts";
import { textOf } from "../../../events/content.ts";
import type { Entry } from "../../../events/entries.ts";
import { toPiEntry } from "../../../projections/pi/entries.ts";
import type { Tree } from "../../../projections/tree.ts";
import { command, MaybeText, RawJson, type RpcCommands } from "../command.ts";

/** A tree is as deep as its session is long, which is too deep for `JSON.stringify`. */
function treeJson(tree: Tree): string {
  const children = tree.children();
  const pending: (Entry | string)[] = [];
  const schedule = (parentId: string | null, closing: string): void => {
    pending.push(closing);
    for (const [index, child] of (children.get(parentId) ?? []).toReversed().entries())
      pending.push(...(index ? [",", child] : [child]));
  };
  let json = "[";
  schedule(null, "]");
  for (let next = pending.pop(); next; next = pending.pop()) {
    if (typeof next === "string") json += next;
    else {
      const { label, at } = tree.labelOf(next.id) ?? {};
      const node = { entry: toPiEntry(next), label, labelTimestamp: at && new Date(at).toISOString() };
      json += `${JSON.stringify(node).slice(0, -1)},"children":[`;
      schedule(next.id, "]}");
    }
  }
  return json;
}

export const STATE: RpcCommands = {
  get_state: command({}, (_, { session }) => {
    const { steeringMode, followUpMode, compaction } = session.state.activity.policy;
    const { steering, followUp } = session.queue;
    return {
      model: session.model,
      thinkingLevel: session.thinkingLevel,
      isStreaming: session.isRunning,
      isCompacting: session.isCompacting,
      steeringMode,
      followUpMode,
      sessionFile: session.path,
      sessionId: session.id,
      sessionName: session.name,
      autoCompactionEnabled: compaction.enabled,
      messageCount: session.messages.length,
      pendingMessageCount: steering.length + followUp.length,
      cwd: session.cwd,
      permissionMode: session.guards.mode,
      canResume: session.isIdle && session.canResume,
      charts: session.charts,
    };
  }),
  get_messages: command({}, (_, { session }) => ({ messages: session.messages })),
  get_last_assistant_text: command({}, (_, { session }) => ({ text: session.lastReplyText ?? null })),

  get_session_stats: command({}, (_, { session }) => {
    const { usage, messages, ...counts } = session.state.totals;
    const { input, output, cacheRead, cacheWrite } = usage;
    return {
      sessionFile: session.path,
      sessionId: session.id,
      ...counts,
      totalMessages: messages,
      tokens: { input, output, cacheRead, cacheWrite, total: input + output + cacheRead + cacheWrite },
      cost: usage.cost.total,
      isUnpriced: session.model?.isUnpriced,
      contextUsage: session.contextUsage,
    };
  }),

  get_fork_messages: command({}, (_, { session }) => ({
    messages: session
      .tree()
      .entries()
      .flatMap((entry) => {
        const text = entry.type === "message" && entry.message.role === "user" && textOf(entry.message.content);
        return text ? [{ entryId: entry.id, text }] : [];
      }),
  })),
  get_entries: command({ since: MaybeText }, ({ since }, { session }) => {
    const entries = session.tree().entries();
    const from = since === undefined ? 0 : entries.findLastIndex(({ id }) => id === since) + 1;
    if (since !== undefined && !from) throw new UserError(`Entry not found: ${since}`);
    return { entries: entries.slice(from).map(toPiEntry), leafId: session.state.branch.leafId };
  }),
  get_tree: command(
    {},
    (_, { session }) =>
      new RawJson(`{"tree":${treeJson(session.tree())},"leafId":${JSON.stringify(session.state.branch.leafId)}}`),
  ),
  get_diff: command({}, async (_, { session }) => ({ files: await session.diff() })),
};
