import { isDeepStrictEqual } from "node:util";
import { textOf } from "../../events/content.ts";
import { addressOf } from "../../events/log-address.ts";
import type { Message } from "../../events/messages.ts";
import type { ModelRequest } from "../../events/model.ts";
import { entriesOf, withEntries } from "../../projections/branch.ts";
import { measureContext } from "../../projections/compaction.ts";
import { toProviderMessages } from "../../projections/context.ts";
import { messagesOf } from "../../projections/conversation.ts";
import { changesOf } from "../../projections/file-changes.ts";
import { contextOf, placedMessages } from "../../projections/live-context.ts";
import { recall } from "../../projections/recall.ts";
import { cacheAnchorsOf } from "../../projections/shelving.ts";
import type { Change, SessionState } from "../../projections/state.ts";
import type { Rule } from "./invariants.ts";
import { requestFault } from "./request-rules.ts";

export const requestsAreValid: Rule = (demand) => (change, request) => {
  const fault = request && requestFault(request);
  demand(3, !fault, fault ?? "");
  // Requests are built on the one before. Building this one from nothing must give the same.
  const { branch, activity } = change.before;
  if (!request || activity.summary || activity.turn?.context) return;
  const reopened = { ...change.before, branch: withEntries(branch, entriesOf(branch)) };
  const fresh = toProviderMessages(contextOf(reopened.branch), request.model, activity.policy.blockImages);
  demand(8, isDeepStrictEqual(request.messages, fresh), "a request differs from one that is built afresh");
  const measures = (state: SessionState): unknown => [measureContext(state, request.model, []), cacheAnchorsOf(state)];
  demand(8, isDeepStrictEqual(measures(change.before), measures(reopened)), "a context measures otherwise afresh");
};

function pathsIn({ branch }: SessionState): string[] {
  return entriesOf(branch).flatMap((entry) => [
    ...changesOf(entry).map(({ path }) => path),
    ...((entry.type === "message" && entry.did?.reads) || []),
  ]);
}

export const compactionIsSound: Rule =
  (demand) =>
  ({ before, after, added, happening }, _request, { isForeign }) => {
    const entry = added.find(({ type }) => type === "compaction");
    if (entry?.type !== "compaction" || happening.type === "entry.imported") return;
    const [summary, ...kept] = messagesOf(after.branch);
    demand(
      9,
      summary?.role === "compactionSummary" && entry.summary.trim(),
      "the context does not start with a summary",
    );
    demand(9, !kept.some(({ role }) => role === "compactionSummary"), "the context holds two summaries");
    demand(9, kept[0]?.role !== "toolResult", "the cut parts a call from its result");
    demand(9, before.activity.summary?.lastReply?.stopReason !== "length", "a cut summary replaced the history");
    const [previous] = entriesOf(before.branch);
    const roomChars = Math.min((before.branch.model?.contextWindow ?? Infinity) / 10, 8000);
    for (const list of ["readFiles", "modifiedFiles"] as const) {
      const kept = entry.files[list];
      const earlier = previous?.type === "compaction" ? previous.files[list] : [];
      const latestLost = earlier.findLast((path) => !kept.includes(path));
      const chars = [...kept, ""].join("\n").length;
      demand(9, isForeign || chars <= roomChars, `${list} takes ${chars} characters`);
      const longest = Math.max(0, ...[...earlier, ...pathsIn(before)].map((path) => path.length));
      demand(9, latestLost === undefined || chars + longest >= roomChars, `${list} lost ${latestLost}`);
    }
  };

function breaksPrefix({ happening, added }: Change): boolean {
  if (happening.type === "tree.moved" || happening.type === "policy.changed") return true;
  const kinds = ["compaction", "model", "tools", "systemPrompt", "reasoningDrop", "shelf"];
  return added.some(
    ({ type }) => kinds.includes(type) || (type === "contextEdit" && happening.type !== "retry.scheduled"),
  );
}

export const requestsExtend: Rule = (demand) => {
  let previous: ModelRequest | undefined;
  return (change, request) => {
    if (breaksPrefix(change)) previous = undefined;
    if (!request || change.after.activity.summary) return;
    const { trace, turn } = change.after.activity;
    const isShapedByHook = Boolean(turn?.context ?? turn?.systemPrompt ?? trace?.systemPrompt);
    if (previous && !isShapedByHook) {
      // A cue that only gave the model the floor is dropped once there is a real message.
      const last = previous.messages.at(-1);
      const kept = previous.messages.slice(
        0,
        last?.timestamp === 0 && textOf(last.content) === "Continue." ? -1 : undefined,
      );
      const prefixOf = ({ systemPrompt, tools, messages }: ModelRequest): unknown => [
        systemPrompt,
        tools,
        messages.slice(0, kept.length),
      ];
      demand(10, isDeepStrictEqual(prefixOf(request), prefixOf(previous)), "the prefix changed");
    }
    previous = isShapedByHook ? undefined : request;
  };
};

/** The text at a place in a message. It shares no code with what reads the log for the model. */
function textAt(message: Message, [block, ...way]: readonly string[] = []): unknown {
  if (message.role === "bashExecution") return message.output;
  if (message.role === "toolResult" || message.role === "user") return textOf(message.content);
  const call = message.role === "assistant" ? message.content[Number(block)] : undefined;
  return call?.type === "toolCall" ? way.reduce<any>((inner, name) => inner?.[name], call.arguments) : undefined;
}

export const whatLeavesComesBack: Rule =
  (demand, tree) =>
  ({ happening, before, after, added }) => {
    const entry = added.find(({ type }) => type === "shelf" || type === "compaction");
    if (!entry || happening.type === "entry.imported") return;
    const shown = new Map(placedMessages(before.branch).map(({ entry, message }) => [entry.id, message]));
    const places: { id: string; at?: string[]; text?: string }[] =
      entry.type === "shelf" ? entry.stubs : [...shown.keys()].map((id) => ({ id }));
    const path = tree.pathTo(after.branch.leafId);
    for (const { text: stub, ...place } of places) {
      const [message, address] = [shown.get(place.id), addressOf(place)];
      const text = message && textAt(message, place.at);
      if (stub !== undefined) {
        const { canRecall } = before.activity.policy;
        const namesTheWay = canRecall ? stub.includes(`read ${address}`) : stub.includes("[Shortened");
        demand(19, text !== undefined && namesTheWay, `the stub for ${address} leads nowhere`);
      }
      if (!text || (message?.role === "bashExecution" && message.excludeFromContext)) continue;
      demand(19, textOf(recall(path, address) ?? []) === text, `${address} does not come back as it was`);
    }
  };

/** A result is sent as it was recorded, or as a recorded stub that the model has the tool to follow. */
export const stubsAreRecorded: Rule = (demand) => {
  const recorded = new Set<string>();
  const stubs = new Set<string>();
  let hasFailed = false;
  let isReadable = true;
  return ({ happening, added, after }, request) => {
    if (happening.type === "context.measured") isReadable = after.activity.policy.canRecall === true;
    // Shelving that fails leaves the stubs as they are.
    if (happening.type === "effect.failed" || happening.type === "deadline.passed") hasFailed = true;
    if (happening.type === "turn.ended") hasFailed = false;
    for (const entry of added) {
      if (entry.type === "shelf") for (const { text } of entry.stubs) stubs.add(text.toWellFormed());
      if (entry.type === "message" && entry.message.role === "toolResult") recorded.add(textOf(entry.message.content));
    }
    for (const { role, content } of request?.messages ?? []) {
      const text = role === "toolResult" ? textOf(content) : "";
      if (/\[(Shelved: |Shortened to fit)/.test(text))
        demand(19, stubs.has(text) || recorded.has(text), "a stub has no record");
      if (stubs.has(text) && text.includes("read log:"))
        demand(19, isReadable || hasFailed, "a stub is sent to a model that has no tool to read it");
    }
  };
};

export const movesKeepEverything: Rule = (demand, tree) => {
  const ids: string[] = [];
  return ({ happening, after: { branch }, added }) => {
    ids.push(...added.map(({ id }) => id));
    if (happening.type !== "tree.moved") return;
    demand(
      11,
      ids.every((id) => tree.get(id)),
      "an entry is gone",
    );
    demand(11, branch.leafId === happening.toId, "the leaf is elsewhere");
    const path = tree.pathTo(happening.toId);
    demand(
      11,
      branch.model === path.findLast((entry) => entry.type === "model")?.model,
      "the model is not that of this point",
    );
    demand(
      11,
      branch.thinkingLevel === path.findLast((entry) => entry.type === "thinking")?.level,
      "the level is not that of this point",
    );
  };
};
