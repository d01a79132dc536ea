import { chartOf } from "../../events/actor-names.ts";
import { toolCallsOf } from "../../events/content.ts";
import type { Lane } from "../../events/events.ts";
import type { AssistantMessage, Failure } from "../../events/messages.ts";
import { allCalls, callAt } from "../../projections/open-calls.ts";
import type { Rule } from "./invariants.ts";

export const oneCallPerTurn: Rule = (demand) => {
  let requests = 0;
  return ({ happening }) => {
    if (happening.type === "turn.started") requests = 0;
    if (happening.type === "request.built" && chartOf(happening.actor) === "turn")
      demand(1, ++requests === 1, "a second request");
    if (happening.type === "reply.kept") demand(1, requests === 1, "a reply without a request");
  };
};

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

/** In a batch, a call starts only after the earlier writes, or in sequence, after all earlier calls. */
export const batchKeepsItsOrder: Rule = (demand) => {
  const traits = new Map<string, { access: string; sequential: boolean }>();
  return ({ happening, after: { activity } }) => {
    if (happening.type === "turn.started") traits.clear();
    if (happening.type === "tool.prepared") traits.set(happening.actor, happening);
    if (happening.type !== "tool.launched" || callAt(activity.calls, happening.actor)?.parent) return;
    const batch = allCalls(activity.calls).filter(({ parent }) => !parent);
    const isSerial = activity.policy.toolExecution === "sequential" || traits.get(happening.actor)?.sequential;
    for (const { actor, stage } of batch.slice(
      0,
      batch.findIndex(({ actor }) => actor === happening.actor),
    )) {
      const mustWait = isSerial || traits.get(actor)?.access === "write" || traits.get(actor)?.sequential;
      demand(2, !mustWait || stage !== "launched", `${happening.actor} overtook ${actor}`);
    }
  };
};

export const queuesDeliver: Rule = (demand) => {
  let queue: { id: number; lane: Lane }[] = [];
  let steeringDue: number | undefined;
  let replyIsOwed = false;
  return ({ happening, after, added }) => {
    const lanes = (...wanted: Lane[]): number[] =>
      queue.filter(({ lane }) => wanted.includes(lane)).map(({ id }) => id);
    if (happening.type === "message.queued") queue.push({ id: after.seq, lane: happening.lane });
    if (happening.type === "job.ended" && happening.report) queue.push({ id: after.seq, lane: "report" });
    if (happening.type === "message.diverted") queue.splice(-1, 1, { id: after.seq, lane: happening.lane });
    if (happening.type === "shell.finished" || happening.type === "shell.abandoned")
      queue.push({ id: after.seq, lane: "aside" });
    if (happening.type === "queue.cleared") queue = queue.filter(({ lane }) => lane !== "steer" && lane !== "followUp");
    if (happening.type === "turn.started") [steeringDue] = lanes("steer");
    if (happening.type === "trace.started") replyIsOwed = false;
    if (happening.type === "reply.kept" || happening.type === "reply.abandoned")
      replyIsOwed = happening.type === "reply.abandoned" || after.activity.turn?.reply?.stopReason === "error";
    if (
      happening.type === "tool.answered" &&
      added.length &&
      !callAt(after.activity.calls, happening.actor)?.result?.terminate
    )
      replyIsOwed = true;
    if (happening.type === "request.built" && !happening.piece)
      demand(6, !queue.some(({ id }) => id === steeringDue), "steering was passed over");
    if (happening.type === "trace.settled") {
      const left =
        happening.outcome === "completed"
          ? lanes("prompt", "steer", "followUp")
          : happening.outcome === "interrupted"
            ? []
            : lanes("prompt");
      demand(6, !left.length, `the trace settled with message ${left[0]} waiting`);
    }
    if (happening.type !== "messages.delivered") return;
    demand(6, added.length >= happening.ids.length, "a delivery added no message");
    const delivered = happening.ids.map((id) => {
      const lane = queue.find((item) => item.id === id)?.lane;
      demand(6, lane && lanes(lane)[0] === id, `message ${id} came twice or out of order`);
      demand(
        6,
        lane !== "followUp" || (!replyIsOwed && steeringDue === undefined),
        `follow-up ${id} came before the trace would end`,
      );
      queue = queue.filter((item) => item.id !== id);
      return lane;
    });
    const { steeringMode, followUpMode } = after.activity.policy;
    for (const [lane, mode] of [
      ["steer", steeringMode],
      ["followUp", followUpMode],
    ] as const) {
      const count = delivered.filter((other) => other === lane).length;
      demand(
        6,
        mode === "all" ? !count || !lanes(lane).length : count <= 1,
        `${count} of lane ${lane} came in mode ${mode}`,
      );
    }
  };
};

export const abortIsFinal: Rule = (demand) => {
  let isAborted = false;
  return ({ happening }) => {
    const isNewWish =
      happening.type === "message.queued"
        ? happening.lane === "prompt"
        : /^(trace\.resumed|compaction\.requested|move\.requested|session\.opened)$/.test(happening.type);
    if (isNewWish || happening.type === "abort.requested") isAborted = !isNewWish;
    if (!isAborted) return;
    demand(
      7,
      !["tool.launched", "turn.started", "request.built", "summary.started"].includes(happening.type),
      `${happening.type} after an abort`,
    );
    if (happening.type === "trace.settled") demand(7, happening.outcome !== "completed", "an aborted trace completed");
  };
};

export const limitsHold: Rule = (demand) => {
  let start = { turns: 0, at: 0, cost: 0 };
  return ({ happening, after }) => {
    const { maxTurns, maxCost, maxTimeMs } = after.activity.policy.limits;
    const cost = after.totals.usage.cost.total;
    if (happening.type === "trace.started") start = { turns: 0, at: after.at, cost };
    if (happening.type !== "turn.started") return;
    demand(13, !maxTurns || ++start.turns <= maxTurns, `turn ${start.turns} of ${maxTurns}`);
    demand(13, !maxCost || cost - start.cost < maxCost, `a turn started with ${cost - start.cost} of ${maxCost} spent`);
    demand(
      13,
      !maxTimeMs || after.at - start.at < maxTimeMs,
      `a turn started after ${after.at - start.at} of ${maxTimeMs} ms`,
    );
  };
};

export const retriesAreOrderly: Rule = (demand) => {
  let failure: Failure | undefined;
  let retries = 0;
  return ({ happening, after }) => {
    const { retry } = after.activity.policy;
    if (happening.type === "model.replied") failure = happening.failure;
    if (happening.type === "deadline.passed" && /^(turn|summary)/.test(happening.actor) && !after.activity.turn?.reply)
      failure = { kind: "retry", message: "" };
    if (
      happening.type === "trace.started" ||
      (happening.type === "reply.kept" && !failure) ||
      happening.type === "fallback.chosen"
    ) {
      const isSpent =
        failure?.kind === "quota" ||
        (failure?.kind === "retry" &&
          (retries >= retry.maxRetries || !retry.enabled || (failure.retryAfterMs ?? 0) > retry.maxRetryAfterMs));
      if (happening.type === "fallback.chosen")
        demand(14, isSpent, `a fallback after ${retries} retries for ${failure?.kind}`);
      retries = 0;
    }
    if (happening.type === "hook.answered" && happening.verdict.continue) retries = 0;
    if (happening.type !== "retry.scheduled") return;
    demand(14, failure?.kind === "retry", `a retry for ${failure?.kind}`);
    demand(14, happening.delayMs >= (failure?.retryAfterMs ?? 0), "a retry comes early");
    if (chartOf(happening.actor) === "trace")
      demand(14, ++retries <= retry.maxRetries, `retry ${retries} of ${retry.maxRetries}`);
  };
};

export const jobsAreAccountedFor: Rule = (demand) => {
  const running = new Set<string>();
  return ({ happening, added }) => {
    if (happening.type === "job.started") running.add(happening.job);
    if (happening.type === "job.ended") running.delete(happening.job);
    if (happening.type !== "session.opened") return;
    for (const job of running) demand(15, JSON.stringify(added).includes(job), `nothing says that ${job} has ended`);
    running.clear();
  };
};
