import { chartOf } from "../../events/actor-names.ts";
import type { EntryDraft } from "../../events/entries.ts";
import type { ModelRequest } from "../../events/model.ts";
import type { LogRecord } from "../../events/records.ts";
import type { Happening } from "../activity.ts";
import { partsOf, sharedLength } from "./request-parts.ts";

type Layer = "model" | "tools" | "system" | "thinking" | "messages";

/** Where a request stops extending the one before it. */
export interface PrefixBreak {
  layer: Layer;
  /** The index of the first part that a cache cannot supply. */
  index: number;
  where: string;
  /** What is gone is the request to go on that reprise adds where a conversation ends in a reply. */
  lostFiller?: boolean;
}

export interface Cause {
  seq: number;
  why: string;
}

/** The usual case, which the identity of the messages shows at little cost. */
function isPlainExtension(before: ModelRequest, after: ModelRequest): boolean {
  const isSame = (field: keyof ModelRequest): boolean => before[field] === after[field];
  return (
    (["tools", "systemPrompt", "thinkingLevel"] as const).every(isSame) &&
    before.messages.every((message, index) => message === after.messages[index])
  );
}

export function prefixBreak(before: ModelRequest, after: ModelRequest): PrefixBreak | undefined {
  const [from, to] = [before, after].map(({ model }) => `${model.provider}/${model.id}`);
  if (from !== to) return { layer: "model", index: 0, where: `the start: ${to} has not seen what ${from} has` };
  if (isPlainExtension(before, after)) return undefined;
  const [old, next] = [partsOf(before), partsOf(after)];
  const index = sharedLength(old, next);
  const firstMessage = after.tools.length + 1;
  if (index < Math.max(before.tools.length, after.tools.length)) return { layer: "tools", index, where: "the tools" };
  if (index < firstMessage) return { layer: "system", index, where: "the system prompt" };
  if (before.thinkingLevel !== after.thinkingLevel)
    return { layer: "thinking", index: firstMessage, where: "message 1, where a cache depends on the thinking level" };
  if (index === old.length) return undefined;
  const lost = before.messages[index - firstMessage];
  const lostFiller = lost?.role === "user" && lost.timestamp === 0 && index === old.length - 1;
  return { layer: "messages", index, where: `message ${index - firstMessage + 1}`, lostFiller };
}

const BY_ENTRY: Partial<Record<EntryDraft["type"], [Layer, string]>> = {
  model: ["model", "The model was changed"],
  thinking: ["thinking", "The thinking level was changed"],
  tools: ["tools", "The set of tools changed"],
  systemPrompt: ["system", "The system prompt changed"],
  compaction: ["messages", "A compaction put a summary in place of the older messages"],
  contextEdit: ["messages", "An earlier message was edited or hidden"],
  reasoningDrop: ["messages", "Earlier reasoning was dropped, because the provider refused it"],
};

function entryReason(entry: EntryDraft, layer: Layer): string | undefined {
  const [affected, why] = BY_ENTRY[entry.type] ?? [];
  return affected === layer ? why : undefined;
}

/** Hooks shape one request or one trace, so a change shows when they act and again when they cease to. */
function hookReason(happening: Happening, layer: Layer): string | undefined {
  if (happening.type !== "hook.answered") return undefined;
  const { verdict, by, hook } = happening;
  const who = `${by.join(", ") || "A hook"} (${hook})`;
  if (layer === "system" && verdict.systemPrompt !== undefined) return `${who} set the system prompt`;
  if (layer === "messages" && verdict.context) return `${who} changed the messages`;
  const why = verdict.entries?.map((entry) => entryReason(entry, layer)).find(Boolean);
  return why && `${why}, by ${who}`;
}

function reason(happening: Happening, layer: Layer): string | undefined {
  switch (happening.type) {
    case "entry.appended":
    case "entry.added":
      return entryReason(happening.entry, layer);
    case "fallback.chosen":
      return layer === "model" && happening.model ? "A fallback model took over" : undefined;
    case "tree.moved":
      return `The session moved to another point of its tree${happening.cause ? `, by ${happening.cause}` : ""}`;
    default:
      return hookReason(happening, layer);
  }
}

function causesIn(records: readonly LogRecord[], explain: (happening: Happening) => string | undefined): Cause[] {
  return records.flatMap(({ seq, event, facts = [] }) =>
    [event, ...facts].flatMap((happening) => {
      const why = explain(happening);
      return why ? [{ seq, why }] : [];
    }),
  );
}

/** The records that explain a break between the requests at two indexes of a log. */
export function causesOf(
  { layer, lostFiller }: PrefixBreak,
  records: readonly LogRecord[],
  from: number,
  to: number,
): Cause[] {
  const between = records.slice(from + 1, to);
  const causes = causesIn(between, (happening) => reason(happening, layer));
  if (causes.length) return causes;

  // What a hook set for the earlier request's turn, or for its trace, has lapsed.
  const opening = layer === "system" ? "trace.started" : "turn.started";
  let start = from;
  while (start > 0 && !records[start]?.facts?.some(({ type }) => type === opening)) start--;
  const lapsed = causesIn(records.slice(start, from), (happening) => hookReason(happening, layer)).slice(-1);
  if (lapsed.length) return lapsed.map(({ seq, why }) => ({ seq, why: `${why} for the earlier request only` }));
  if (lostFiller)
    return [
      { seq: records[from]?.seq ?? 0, why: "The earlier request ended in a filler that asked the model to go on" },
    ];
  return causesIn(between, ({ type }) =>
    type === "policy.changed" || type === "session.opened" ? "The settings were read anew" : undefined,
  );
}

/** A summary's request stands alone, and takes no part in the chain of cached ones. */
export function isTurnRequest({ event }: LogRecord): boolean {
  return event.type === "request.built" && chartOf(event.actor) === "turn";
}
