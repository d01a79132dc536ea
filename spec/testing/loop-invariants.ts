import { isDeepStrictEqual } from "node:util";
import { chartOf } from "../../events/actor-names.ts";
import type { Lane } from "../../events/events.ts";
import type { Failure } from "../../events/messages.ts";
import { hasPromptIn } from "../../events/queue.ts";
import type { Activity } from "../../projections/activity.ts";
import { callAt } from "../../projections/open-calls.ts";
import type { Rule } from "./invariants.ts";

function isBusy({ trace, summary, restoring }: Activity): boolean {
  return Boolean(trace ?? summary ?? restoring);
}

export const oneCallPerTurn: Rule = (demand) => {
  let requests = 0;
  return ({ happening }) => {
    if (happening.type === "turn.started") requests = 0;
    if (happening.type === "request.built" && chartOf(happening.actor) === "turn")
      demand(1, ++requests === 1, "a second request");
    if (happening.type === "reply.kept") demand(1, requests === 1, "a reply without a request");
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
          ? lanes("prompt", "steer", "followUp", "report")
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
  let hasCompleted = false;
  return ({ happening, before }) => {
    if (happening.type === "trace.settled") hasCompleted = happening.outcome === "completed";
    // To abort a summary is not to abort the run before it, so a report still wakes the session.
    if (happening.type === "trace.started" && hasCompleted && !hasPromptIn(before.activity.queue)) isAborted = false;
    const isNewWish =
      happening.type === "message.queued"
        ? happening.lane === "prompt"
        : /^(trace\.resumed|compaction\.requested|move\.requested|session\.opened)$/.test(happening.type);
    const isOutOfTime = happening.type === "timer.elapsed" && happening.actor === "session";
    if (isNewWish || isOutOfTime || happening.type === "abort.requested") isAborted = !isNewWish;
    if (!isAborted) return;
    demand(
      7,
      !["tool.launched", "turn.started", "request.built", "summary.planned"].includes(happening.type),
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
        failure?.kind === "refusal" ||
        (failure?.kind === "retry" &&
          (retries >= Math.min(retry.maxRetries, retry.quickRetries ?? Infinity) ||
            !retry.enabled ||
            (failure.retryAfterMs ?? 0) > retry.maxRetryAfterMs));
      if (happening.type === "fallback.chosen")
        demand(14, isSpent, `a fallback after ${retries} retries for ${failure?.kind}`);
      retries = 0;
    }
    if (happening.type === "hook.answered" && happening.verdict.continue) retries = 0;
    if (happening.type !== "retry.scheduled") return;
    demand(14, failure?.kind === "retry", `a retry for ${failure?.kind}`);
    demand(14, happening.delayMs >= (failure?.retryAfterMs ?? 0), "a retry comes early");
    const most = Math.min(retry.maxRetries, (failure?.isUnreachable && retry.quickRetries) || Infinity);
    if (chartOf(happening.actor) === "trace") demand(14, ++retries <= most, `retry ${retries} of ${most}`);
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

/** A report wakes a session whose last run completed, with no undo or abort since, and no other. */
export const reportsWake: Rule = (demand) => {
  let hasCompleted = false;
  return ({ happening, before: { activity } }, _request, { record: { facts = [] }, isForeign }) => {
    if (happening.type === "session.opened" || happening.type === "tree.moved") hasCompleted = false;
    if (happening.type === "trace.settled") hasCompleted = happening.outcome === "completed";
    if (happening.type === "abort.requested" && !isBusy(activity)) hasCompleted = false;
    if (happening.type !== "job.ended" || !happening.report || isForeign || isBusy(activity)) return;
    const wakes = facts.some(({ type }) => type === "trace.started");
    demand(6, wakes === hasCompleted, `a report ${wakes ? "woke" : "did not wake"} the session`);
  };
};

export const warmingIsCountedAndDelaysNothing: Rule =
  (demand) =>
  ({ happening, before }, _request, { record: { facts = [] } }) => {
    if (happening.type === "message.queued" && happening.lane === "prompt" && !isBusy(before.activity)) {
      const starts = facts.some(({ type }) => type === "trace.started");
      demand(20, starts, "a prompt had to wait, though no run, summary or move was under way");
    }
    if (happening.type !== "cache.warmed" || !happening.usage.totalTokens) return;
    const counted = facts.flatMap((fact) => (fact.type === "entry.added" && "usage" in fact.entry ? fact.entry : []));
    demand(20, counted[0]?.usage?.cost.total === happening.usage.cost.total, "a warming is not in the session's cost");
  };

export const guardsStay: Rule =
  (demand) =>
  ({ happening, before, after }) => {
    if (happening.type === "guards.changed" || after.seq === 1) return;
    const [was, is] = [before.activity.guards, after.activity.guards];
    demand(22, was === is || isDeepStrictEqual(was, is), `${happening.type} changed the guards`);
  };

export const pausesHold: Rule =
  (demand) =>
  ({ happening, before: { activity } }) => {
    if (happening.type === "pause.began") demand(23, activity.policy.canAsk, "it pauses, though nobody is there");
    if (happening.type === "tool.launched") demand(23, !activity.pause, `${happening.actor} was launched`);
  };
