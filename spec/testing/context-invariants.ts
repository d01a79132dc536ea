import { isDeepStrictEqual } from "node:util";
import { textOf } from "../../events/content.ts";
import type { ModelRequest } from "../../events/model.ts";
import { entriesOf, withEntries } from "../../projections/branch.ts";
import { toProviderMessages } from "../../projections/context.ts";
import { messagesOf } from "../../projections/conversation.ts";
import { contextOf } from "../../projections/live-context.ts";
import type { Change } from "../../projections/state.ts";
import type { Rule } from "./invariants.ts";
import { requestFault } from "./request-rules.ts";

export const requestsAreValid: Rule = (demand) => (change, request) => {
  const fault = request && requestFault(request);
  demand(3, !fault, fault ?? "");
  // Requests are built on the one before. Building this one from nothing must give the same.
  const { branch, activity } = change.before;
  if (!request || activity.summary || activity.turn?.context) return;
  const fresh = toProviderMessages(
    contextOf(withEntries(branch, entriesOf(branch))),
    request.model,
    activity.policy.blockImages,
  );
  demand(8, isDeepStrictEqual(request.messages, fresh), "a request differs from one that is built afresh");
};

export const compactionIsSound: Rule =
  (demand) =>
  ({ before, after, added, happening }) => {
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
    if (previous?.type !== "compaction") return;
    for (const list of ["readFiles", "modifiedFiles"] as const) {
      demand(
        9,
        previous.files[list].every((path) => entry.files[list].includes(path)),
        `${list} shrank`,
      );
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
