import { dequal } from "dequal/lite";
import { chartOf } from "../../events/actor-names.ts";
import type { EntryDraft } from "../../events/entries.ts";
import type { ModelRequest } from "../../events/model.ts";
import { referenceOf } from "../../events/model.ts";
import type { LogRecord } from "../../events/records.ts";
import type { Happening } from "../activity.ts";
import { messagePart } from "./request-parts.ts";

type Layer = "model" | "tools" | "system" | "thinking" | "messages";

/** Where a request stops extending the one before it. */
export interface PrefixBreak {
  /** Each of these would have broken it alone. The first lies nearest to the start. */
  layers: Layer[];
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

/** What a request begins with. A change that the model takes in mid-conversation leaves that as it was. */
function headOf({ model, tools, systemPrompt, thinkingLevel, ...request }: ModelRequest): Record<string, unknown> {
  const arrived = request.amendments?.flatMap((amendment) => amendment.tools ?? []) ?? [];
  return {
    model: referenceOf(model),
    tools: arrived.length ? tools.filter(({ name }) => !arrived.includes(name)) : tools,
    system: systemPrompt,
    thinking: request.headThinkingLevel ?? thinkingLevel,
  };
}

/** How many messages two requests share. Mostly they are the very same ones, which costs little to see. */
function sharedMessages(before: ModelRequest, after: ModelRequest): number {
  const index = before.messages.findIndex((message, at) => {
    const other = after.messages[at];
    return message !== other && !(other && messagePart(message).key === messagePart(other).key);
  });
  return index < 0 ? before.messages.length : index;
}

export function prefixBreak(before: ModelRequest, after: ModelRequest): PrefixBreak | undefined {
  const [old, next] = [headOf(before), headOf(after)];
  const layers = (Object.keys(old) as Layer[]).filter((layer) => !dequal(old[layer], next[layer]));
  const shared = sharedMessages(before, after);
  const lost = before.messages[shared];
  if (lost) layers.push("messages");
  if (!layers[0]) return undefined;
  const firstMessage = after.tools.length + 1;
  const firstTool = after.tools.findIndex((tool, at) => !dequal(tool, before.tools[at]));
  const places: Record<Layer, [number, string]> = {
    model: [0, `the start: ${next.model} has not seen what ${old.model} has`],
    tools: [firstTool < 0 ? after.tools.length : firstTool, "the tools"],
    system: [after.tools.length, "the system prompt"],
    thinking: [firstMessage, "message 1, where a cache depends on the thinking level"],
    messages: [firstMessage + shared, `message ${shared + 1}`],
  };
  const [index, where] = places[layers[0]];
  const lostFiller = lost?.role === "user" && lost.timestamp === 0 && shared === before.messages.length - 1;
  return { layers, index, where, lostFiller };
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
    case "context.shelved":
      return layer === "messages" ? "Old results were shelved" : undefined;
    case "request.declined":
      return layer === "messages" ? "What the model declined was taken out" : undefined;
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

function causesInLayer(layer: Layer, records: readonly LogRecord[], from: number, to: number): Cause[] {
  const between = records.slice(from + 1, to);
  const causes = causesIn(between, (happening) => reason(happening, layer));
  if (causes.length) return causes;

  // What a hook set for the earlier request's turn, or for its trace, has lapsed.
  const opening = layer === "system" ? "trace.started" : "turn.started";
  let start = from;
  while (start > 0 && !records[start]?.facts?.some(({ type }) => type === opening)) start--;
  const lapsed = causesIn(records.slice(start, from), (happening) => hookReason(happening, layer)).slice(-1);
  return lapsed.map(({ seq, why }) => ({ seq, why: `${why} for the earlier request only` }));
}

/** The records that explain a break between the requests at two indexes of a log. Of like ones, the last is given. */
export function causesOf(
  { layers, lostFiller }: PrefixBreak,
  records: readonly LogRecord[],
  from: number,
  to: number,
): Cause[] {
  const causes = layers.flatMap((layer) => causesInLayer(layer, records, from, to));
  if (causes.length)
    return [...new Map(causes.map((cause) => [cause.why, cause])).values()].sort((a, b) => a.seq - b.seq);
  if (lostFiller)
    return [
      { seq: records[from]?.seq ?? 0, why: "The earlier request ended in a filler that asked the model to go on" },
    ];
  return causesIn(records.slice(from + 1, to), ({ type }) =>
    type === "policy.changed" || type === "session.opened" ? "The settings were read anew" : undefined,
  );
}

/** A summary's request stands alone, and takes no part in the chain of cached ones. */
export function isTurnRequest({ event }: LogRecord): boolean {
  return event.type === "request.built" && chartOf(event.actor) === "turn";
}
