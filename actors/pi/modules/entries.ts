import type { Fields } from "../../../events/common/json.ts";
import type { Message, Usage } from "../../../events/messages.ts";
import type { PiEntry } from "../../../projections/pi/entries.ts";

export function getLatestCompactionEntry(entries: readonly PiEntry[]): PiEntry | null {
  return entries.findLast(({ type }) => type === "compaction") ?? null;
}

export function getLastAssistantUsage(entries: readonly PiEntry[]): Usage | undefined {
  const replies = entries
    .map(({ message }) => message as Message | undefined)
    .filter((message) => message?.role === "assistant");
  return replies.findLast(({ stopReason }) => stopReason !== "error" && stopReason !== "aborted")?.usage;
}

const ROLES: Record<string, string> = {
  custom_message: "custom",
  compaction: "compactionSummary",
  branch_summary: "branchSummary",
};

export function sessionEntryToContextMessages({ type, id: _, parentId: __, timestamp, ...fields }: PiEntry): Fields[] {
  if (type === "message") return [fields.message as Fields];
  return ROLES[type] ? [{ role: ROLES[type], ...fields, timestamp: Date.parse(timestamp) }] : [];
}

function pathTo(entries: readonly PiEntry[], leafId: string | null = entries.at(-1)?.id ?? null): PiEntry[] {
  const byId = new Map<string | null, PiEntry>(entries.map((entry) => [entry.id, entry]));
  const path: PiEntry[] = [];
  for (let entry = byId.get(leafId); entry && path.length < byId.size; entry = byId.get(entry.parentId))
    path.push(entry);
  return path.reverse();
}

/** The last compaction, what it kept, and all since. */
export function buildContextEntries(entries: readonly PiEntry[], leafId?: string | null): PiEntry[] {
  const path = pathTo(entries, leafId);
  const compaction = getLatestCompactionEntry(path);
  if (!compaction) return path;
  const keptAt = path.findIndex(({ id }) => id === compaction.firstKeptEntryId || id === compaction.id);
  return [compaction, ...path.slice(keptAt).filter(({ type }) => type !== "compaction")];
}

export function buildSessionContext(entries: readonly PiEntry[], leafId?: string | null): Fields {
  const path = pathTo(entries, leafId);
  const live = buildContextEntries(entries, leafId);
  const edits = new Map(
    live.flatMap((entry) =>
      entry.type === "context_edit" ? [[entry.targetId, entry.replacement as Fields | null]] : [],
    ),
  );
  const model = path.findLast(({ type }) => type === "model_change");
  return {
    messages: live
      .filter(({ id }) => edits.get(id) !== null)
      .flatMap((entry) =>
        sessionEntryToContextMessages(entry).map((message) => ({ ...message, ...edits.get(entry.id) })),
      ),
    thinkingLevel: path.findLast(({ type }) => type === "thinking_level_change")?.thinkingLevel ?? "off",
    model: model ? { provider: model.provider, modelId: model.modelId } : null,
  };
}
