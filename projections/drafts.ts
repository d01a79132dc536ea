import { asContent, emptyReply, errorResult, NO_USAGE } from "../events/content.ts";
import type { EntryDraft } from "../events/entries.ts";
import type { FactOf } from "../events/facts.ts";
import type { AssistantMessage, Message } from "../events/messages.ts";
import type { OpenTurn } from "./activity.ts";
import { type Activity, type Happening, unfinishedShell } from "./activity.ts";
import { type Branch, isFailedReply } from "./branch.ts";
import { callAt, type OpenCall, rootOf } from "./open-calls.ts";

export const LOST_RESULT = "This call's result is missing from the session. Its outcome is unknown.";
const UNKNOWN_MODEL = { api: "", provider: "", id: "" };

function asDraft(message: Message): EntryDraft {
  return { type: "message", message };
}

function streamedContent({ streamed }: OpenTurn): AssistantMessage["content"] {
  const blocks = new Map<number, { type: "text" | "thinking"; text: string }>();
  for (const { index, type, text } of streamed)
    blocks.set(index, { type, text: (blocks.get(index)?.text ?? "") + text });
  return [...blocks.values()].map(({ type, text }) => (type === "text" ? { type, text } : { type, thinking: text }));
}

function abandonedReply(turn: OpenTurn, branch: Branch, fact: FactOf<"reply.abandoned">, at: number): AssistantMessage {
  const { stopReason, errorMessage } = fact;
  const streamed = { content: streamedContent(turn), usage: turn.usage ?? NO_USAGE };
  return {
    ...(turn.reply ?? { ...emptyReply(branch.model ?? UNKNOWN_MODEL, at), ...streamed }),
    stopReason,
    errorMessage,
  };
}

function answer(
  { call, result = errorResult(LOST_RESULT), durationMs, changes, did, refused }: OpenCall,
  timestamp: number,
): EntryDraft {
  const { content, usage, isError = false, details = isError ? {} : undefined } = result;
  const about = { toolCallId: call.id, toolName: call.name };
  return {
    type: "message",
    message: { role: "toolResult", ...about, content, details, usage, isError, durationMs, timestamp },
    changes,
    did,
    refused,
  };
}

/** Commands and jobs die with their process. The next one to open the session says so. */
function leftRunning({ shells, jobs }: Activity, timestamp: number): Message[] {
  return [
    ...Object.values(shells).map((shell) => unfinishedShell(shell, "", timestamp)),
    ...Object.entries(jobs).map(([job, command]): Message => {
      const content = `Background job ${job} (${command}) ended when reprise stopped.`;
      return { role: "custom", customType: "job", content, display: true, timestamp };
    }),
  ];
}

function dropFailedReply({ last }: Branch): EntryDraft[] {
  const entry = last?.entry;
  return entry?.type === "message" && isFailedReply(entry.message)
    ? [{ type: "contextEdit", targetId: entry.id, content: null }]
    : [];
}

/** Takes out all that came since the model last answered. A call must keep a result, so that gets the note. */
function dropDeclined({ last }: Branch, note: string): EntryDraft[] {
  const edits: EntryDraft[] = [];
  for (let link = last; link; link = link.previous) {
    if (link.entry.type !== "message" || isFailedReply(link.entry.message)) continue;
    const { id: targetId, message } = link.entry;
    if (message.role === "assistant") break;
    edits.push({ type: "contextEdit", targetId, content: message.role === "toolResult" ? asContent(note) : null });
  }
  return edits;
}

/** The entries that a happening adds at the leaf, given the state before it. */
export function draftsOf(activity: Activity, branch: Branch, happening: Happening, at: number): EntryDraft[] {
  const { turn } = activity;
  switch (happening.type) {
    case "session.opened":
      return leftRunning(activity, at).map(asDraft);
    case "entry.appended":
    case "entry.added":
      return [happening.entry];
    case "hook.answered":
      return happening.verdict.entries ?? [];
    case "fallback.chosen":
      return happening.model ? [{ type: "model", model: happening.model }] : [];
    case "messages.delivered":
      return happening.ids.flatMap((id) => {
        const { lane, messages = [] } = activity.queue.find((item) => item.id === id) ?? {};
        return messages.map(
          (message): EntryDraft => (lane === "steer" ? { type: "message", message, steers: true } : asDraft(message)),
        );
      });
    case "reply.kept":
      return turn?.reply ? [asDraft(turn.reply)] : [];
    case "reply.abandoned":
      return turn ? [asDraft(abandonedReply(turn, branch, happening, at))] : [];
    case "tool.answered": {
      const call = callAt(activity.calls, happening.actor);
      return call && !call.parent ? [answer(call, at)] : [];
    }
    case "context.shelved": {
      const { stubs, tokens, clears } = happening;
      return stubs.length || clears ? [{ type: "shelf", stubs, tokens, clears }] : [];
    }
    case "files.changed": {
      const { by, changes, unrecorded } = happening;
      if (!by || rootOf(activity.calls, by)) return [];
      return [{ type: "files", by, changes, did: unrecorded ? { unrecorded: [unrecorded] } : undefined }];
    }
    case "request.declined":
      return dropDeclined(branch, happening.note);
    case "request.remedied": {
      const [{ model }, { compat }] = [branch, happening.remedy];
      return model && compat ? [{ type: "model", model: { ...model, compat: { ...model.compat, ...compat } } }] : [];
    }
    case "retry.scheduled":
      return activity.summary ? [] : dropFailedReply(branch);
    default:
      return [];
  }
}
