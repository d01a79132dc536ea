import { toolCallsOf } from "../../events/content.ts";
import type { EventOf } from "../../events/events.ts";
import type { PermissionMode } from "../../events/guards.ts";
import type { AssistantMessage } from "../../events/messages.ts";
import type { Traits } from "../../events/subjects.ts";
import { callAt, type OpenCall } from "../../projections/open-calls.ts";
import type { Rule } from "./invariants.ts";

export const oneResultPerCall: Rule = (demand) => {
  let open: string[] = [];
  return ({ happening, added }) => {
    if (happening.type === "entry.imported") return;
    for (const entry of added) {
      const message = entry.type === "message" ? entry.message : undefined;
      if (message?.role === "toolResult")
        demand(2, open.shift() === message.toolCallId, `a stray result for ${message.toolCallId}`);
      if (message?.role === "assistant" && !["error", "aborted"].includes(message.stopReason))
        open = toolCallsOf(message).map(({ id }) => id);
    }
    if (["request.built", "turn.ended", "trace.settled"].includes(happening.type))
      demand(2, !open.length, `no result for ${open[0]}`);
  };
};

export const onlyAllowedCallsRun: Rule = (demand) => {
  let reply: AssistantMessage | undefined;
  /** What each call must still pass before it may run. */
  const needs = new Map<string, Set<string>>();
  return ({ happening, before, after }) => {
    if (happening.type === "reply.kept") reply = before.activity.turn?.reply;
    const actor = happening.type === "approval.decided" ? happening.call : "actor" in happening ? happening.actor : "";
    if (happening.type === "tool.admitted") needs.set(actor, new Set(["validation"]));
    const open = needs.get(actor);
    const { hooks, judgesCalls } = after.activity.policy;
    if (happening.type === "tool.prepared") {
      open?.delete("validation");
      if (hooks.includes("beforeToolCall")) open?.add("hook");
      else if (judgesCalls) open?.add("rules");
    }
    if (happening.type === "hook.answered" && happening.hook === "beforeToolCall") {
      if (!happening.verdict.block && !happening.errors.length) open?.delete("hook");
      if (judgesCalls || happening.verdict.args) open?.add("rules");
    }
    if (happening.type === "tool.judged" && happening.verdict !== "deny") open?.delete("rules");
    if (happening.type === "tool.waived") open?.add("rules").delete("approval");
    if (happening.type === "tool.judged" && happening.verdict === "ask") open?.add("approval");
    if (happening.type === "approval.decided" && happening.allow) open?.delete("approval");
    if (happening.type === "tool.asked") demand(5, after.activity.policy.canAsk, "it asks, though nobody is there");
    if (happening.type !== "tool.launched") return;
    demand(5, open?.size === 0, `${actor} ran without ${[...(open ?? ["admission"])]}`);
    demand(
      5,
      reply?.stopReason === "toolUse" || reply?.stopReason === "stop",
      `${actor} comes from a reply that ended in ${reply?.stopReason}`,
    );
  };
};

interface Standing {
  judged?: EventOf<"tool.judged">;
  isApproved?: boolean;
}

function modeAllows(mode: PermissionMode, { judged, isApproved = false }: Standing): boolean {
  const { reach = "anything", unapproved = reach } = judged ?? {};
  if (mode === "plan") return reach === "looks";
  return mode === "open" || isApproved || unapproved === "looks" || (mode === "edits" && unapproved === "edits");
}

/** It is the mode at the start of a call that counts, whatever it was when the call was judged. */
export const modesHold: Rule = (demand) => {
  const standings = new Map<string, Standing>();
  return ({ happening, after: { activity } }) => {
    if (happening.type === "tool.admitted") standings.delete(happening.actor);
    if (happening.type === "tool.judged") standings.set(happening.actor, { judged: happening });
    if (happening.type === "approval.decided")
      standings.set(happening.call, { ...standings.get(happening.call), isApproved: happening.allow });
    if (happening.type !== "tool.launched") return;
    const [{ mode }, call] = [activity.guards, callAt(activity.calls, happening.actor)];
    const onlyLooks = call?.readOnly || call?.subjects?.effect === "looks";
    const isAllowed = onlyLooks || modeAllows(mode, standings.get(happening.actor) ?? {});
    demand(18, isAllowed, `${happening.actor} was launched against the mode ${mode}`);
  };
};

/** A call that may have changed something does not even enter the pipeline again, where hooks and people would see it. */
export const changesAreNotRepeated: Rule =
  (demand) =>
  ({ happening, before }) => {
    const call =
      happening.type === "tool.prepared" || happening.type === "tool.launched"
        ? callAt(before.activity.calls, happening.actor)
        : undefined;
    demand(4, !call || call.stage === "proposed" || call.readOnly, "a call that had started is taken up again");
  };

/** Whether a call must wait for an earlier one, as the manual has it. It shares no code with the turn's chart. */
function mustFollow(later: Traits, earlier: Traits): boolean {
  const isCommand = ({ subjects }: Traits): boolean => subjects?.command !== undefined;
  const isInert = ({ subjects }: Traits): boolean => subjects?.reads?.length === 0 && subjects.writes?.length === 0;
  const writes = (call: Traits): boolean =>
    !isCommand(call) && (call.access === "write" || Boolean(call.subjects?.writes?.length));
  const reads = (call: Traits): boolean =>
    !isCommand(call) && !writes(call) && call.access === "read" && !call.subjects?.urls?.length;
  const changes = (call: Traits): boolean => isCommand(call) && !isInert(call) && call.subjects?.effect === "changes";
  if (writes(earlier)) return true;
  if (changes(earlier) && !(isCommand(later) && isInert(later))) return true;
  if (isCommand(earlier)) return reads(later) || writes(later);
  return reads(earlier) && (writes(later) || changes(later));
}

export const batchKeepsItsOrder: Rule = (demand) => {
  const prepared = new Map<string, EventOf<"tool.prepared">>();
  const traitsOf = ({ actor, subjects }: OpenCall): Traits => ({
    access: prepared.get(actor)?.access ?? "any",
    subjects,
  });
  const isSequential = ({ actor }: OpenCall): boolean => prepared.get(actor)?.sequential === true;
  return ({ happening, after: { activity } }, _request, { isForeign }) => {
    if (happening.type === "turn.started") prepared.clear();
    if (happening.type === "tool.prepared") prepared.set(happening.actor, happening);
    const call = happening.type === "tool.launched" && !isForeign && callAt(activity.calls, happening.actor);
    if (!call || call.parent) return;
    const { toolExecution, maxParallelCalls } = activity.policy;
    const open = activity.calls.flatMap((other) => (other && /proposed|launched/.test(other.stage) ? [other] : []));
    const earlier = open.slice(0, open.indexOf(call));
    for (const other of earlier) {
      const isSerial = toolExecution === "sequential" || isSequential(call) || isSequential(other);
      demand(2, !isSerial && !mustFollow(traitsOf(call), traitsOf(other)), `${call.actor} overtook ${other.actor}`);
    }
    const running = earlier.filter(({ stage }) => stage === "launched").length + 1;
    demand(2, running <= (maxParallelCalls || Infinity), `${running} calls run at once`);
  };
};
