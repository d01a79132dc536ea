import { fromEvent, lastValueFrom, takeUntil } from "rxjs";
import type { ModelRequest } from "../../../events/model.ts";
import { isRunning } from "../../../machines/step.ts";
import { pricesOf } from "../../../projections/cache.ts";
import { patchPayload } from "../../../projections/payload.ts";
import { modelOf, requestOf } from "../../../projections/request.ts";
import { bulkOf } from "../../../projections/shelving.ts";
import { contextTokens } from "../../../projections/tokens.ts";
import type { Report, SessionView, Work } from "./effect.ts";
import { watchers } from "./model-call.ts";

/** Providers cache no shorter prompt. */
const LEAST_CACHED_TOKENS = 2048;
const ASKS_FOR_OUTPUT = /^(max_\w*tokens|stream)$/;

/** Whether the next request will begin with the last one, as far as the log says now. */
function isStillThePrefix(session: SessionView): boolean {
  const { state, built } = session;
  const [sent, then] = [built.get("turn")?.request, built.get("turn")?.branch];
  // A pause or an abort may have kept it from going out, and a warming must not send it instead.
  if (!built.get("turn")?.wasSent || !sent || !then || !state.branch.model) return false;
  let link = state.branch.last;
  while (link && link !== then.last && link.entry.type !== "shelf") link = link.previous;
  const next = requestOf(state, undefined, () => session.tree());
  const headLevel = (request: ModelRequest): string => request.headThinkingLevel ?? request.thinkingLevel;
  return (
    link === then.last &&
    state.branch.prefixFrom === then.prefixFrom &&
    next.model === sent.model &&
    headLevel(next) === headLevel(sent)
  );
}

export function weighCache(session: SessionView): Report {
  const { state } = session;
  const { tokens } = contextTokens(state.branch);
  if (tokens < LEAST_CACHED_TOKENS || !isStillThePrefix(session)) return { type: "cache.weighed" };
  const { read, write } = pricesOf(modelOf(state), state.activity.policy);
  // A request that finds the cache cold shelves first, and so writes less.
  const missCost = Math.max(0, (tokens - (bulkOf(state, modelOf(state))?.tokens ?? 0)) * write - tokens * read);
  return { type: "cache.weighed", stakes: { warmCost: tokens * read, missCost, isIdle: !isRunning(session.charts) } };
}

/** Sends the last request again, for the least output. */
export async function warmCache(work: Work): Promise<Report> {
  const { host, session } = work;
  const built = session.built.get("turn");
  // Behind a slow follower, the next request may have been built since the warming was decided.
  if (!built?.wasSent) throw new Error("The last request has not been sent.");
  const request: ModelRequest = { ...built.request, isWarming: true };
  const { model } = request;
  const [api, access] = await Promise.all([host.models.wireApi(model.api), host.models.accessTo(model)]);
  const { payload } = built;
  const set =
    payload && Object.fromEntries(Object.entries(payload.set).filter(([field]) => !ASKS_FOR_OUTPUT.test(field)));
  const body = payload && set && patchPayload(api.encode(request), { ...payload, set });
  if (work.isStopped) throw new Error("The warming was stopped before it began.");
  const stream = api.stream(request, { access, body, onHeaders: watchers(host.hooks()).onHeaders });
  const last = await lastValueFrom(stream.pipe(takeUntil(fromEvent(work.signal(), "abort"))));
  if (last.type !== "done" && last.type !== "error") throw new Error("The warming got no answer.");
  const failure = last.type === "error" ? last.failure : undefined;
  return { type: "cache.warmed", provider: model.provider, model: model.id, usage: last.message.usage, failure };
}
