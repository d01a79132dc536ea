import { chartOf } from "../events/actor-names.ts";
import { textOf } from "../events/content.ts";
import type { Event } from "../events/events.ts";
import type { AssistantMessage, Message, UserMessage } from "../events/messages.ts";
import type { LogRecord } from "../events/records.ts";

const FIRST_MESSAGE_CHARS = 200;

/** What a list shows of a session. */
export interface Overview {
  name?: string;
  /** The start of the first prompt, on one line. */
  firstMessage: string;
  /** Of the user and the model, on every branch. */
  messageCount: number;
  /** When the last of those was written, in Unix milliseconds. */
  changedAt: number;
  /** The last run has not settled: its process died, or is still at it. */
  isInterrupted: boolean;
}

/** Matches every line that `applyOverview` has a use for, so that the others need not be parsed. */
export const OVERVIEW_LINE: RegExp = /"(?:message\.queued|model\.replied|entry\.|trace\.settled|tree\.moved)/;

function messagesIn(event: Event): Message[] {
  if (event.type === "message.queued") return event.messages;
  if (event.type === "model.replied") return chartOf(event.actor) === "turn" ? [event.message] : [];
  return event.type === "entry.imported" && event.entry.type === "message" ? [event.entry.message] : [];
}

/** What the user or the model says in an event. */
export function saidIn(event: Event): (UserMessage | AssistantMessage)[] {
  return messagesIn(event).filter((message) => message.role === "user" || message.role === "assistant");
}

/** A prompt with the command that was typed in place of a skill's text. */
export function withSkillNamed(prompt: string): string {
  return prompt.replace(/^<skill name="([^"]*)"[\s\S]*?<\/skill>\s*/, "/skill:$1 ").trimEnd();
}

export function openingOf({ content }: UserMessage): string {
  const text = withSkillNamed(textOf(content));
  const opening = text.trimStart().slice(0, FIRST_MESSAGE_CHARS * 4);
  return opening.replace(/\s+/g, " ").trim().slice(0, FIRST_MESSAGE_CHARS).toWellFormed() || "(an image)";
}

export function applyOverview(before: Overview, { at, event, facts = [] }: LogRecord): Overview {
  const overview = { ...before };
  for (const message of saidIn(event)) {
    overview.messageCount++;
    overview.changedAt = Math.max(overview.changedAt, at, event.type === "entry.imported" ? event.entry.at : 0);
    if (message.role === "user") overview.firstMessage ||= openingOf(message);
  }
  for (const happening of [event, ...facts]) {
    if ("entry" in happening && happening.entry.type === "name") overview.name = happening.entry.name || undefined;
    if (happening.type === "message.queued" && happening.lane === "prompt") overview.isInterrupted = true;
    if (happening.type === "model.replied" && chartOf(happening.actor) === "turn") overview.isInterrupted = true;
    if (happening.type === "trace.settled") overview.isInterrupted = happening.outcome === "interrupted";
    if (happening.type === "tree.moved") overview.isInterrupted = false;
  }
  return overview;
}
