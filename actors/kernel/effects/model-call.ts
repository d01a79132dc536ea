import { chartOf } from "../../../events/actor-names.ts";
import { messageOf } from "../../../events/common/errors.ts";
import { emptyReply, NO_USAGE, textOf, toolCallsOf } from "../../../events/content.ts";
import type { EventOf } from "../../../events/events.ts";
import type { AssistantMessage, Failure, Usage } from "../../../events/messages.ts";
import { type BlockEvent, type ModelSpec, referenceOf, type StreamEvent } from "../../../events/model.ts";
import { warmableMsOf } from "../../../projections/cache.ts";
import { endsInCallAsText } from "../../../projections/calls-as-text.ts";
import { digestOf } from "../../../projections/digest.ts";
import { type PayloadChange, patchPayload } from "../../../projections/payload.ts";
import { modelOf, requestOf } from "../../../projections/request.ts";
import type { Access, StreamOptions } from "../../../providers/contract.ts";
import type { HookSet } from "../hooks.ts";
import { askParties } from "./ask-hook.ts";
import type { Report, SessionView, Work } from "./effect.ts";

export function build(
  session: SessionView,
  { actor, piece }: { actor: string; piece?: [number, number] },
): Report & { type: "request.built" } {
  const request = requestOf(session.state, piece, () => session.tree());
  session.built.set(chartOf(actor), { request, branch: session.state.branch });
  const cacheMs = piece ? undefined : warmableMsOf(request.model, session.state.activity.policy);
  return { type: "request.built", digest: digestOf(request), piece, cacheMs };
}

export async function buildWithPayloadHooks(work: Work): Promise<Report> {
  const { host, session } = work;
  const api = await host.models.wireApi(modelOf(session.state).api);
  const encoded = (): Uint8Array => api.encode(requestOf(session.state, undefined, () => session.tree()));
  const text = new TextDecoder().decode(encoded());
  const input = { payload: JSON.parse(text) as Record<string, unknown> };
  const { by } = await askParties(work, "transformPayload", input, (answer) => Object.assign(input, answer));

  const original = JSON.parse(text) as Record<string, unknown>;
  const changed = Object.entries(input.payload).filter(
    ([key, value]) => JSON.stringify(value) !== JSON.stringify(original[key]),
  );
  const removed = Object.keys(original).filter((key) => input.payload[key] === undefined);
  if (work.isStopped) throw new Error("The request is no longer wanted.");
  const report = build(session, work.effect);
  const built = session.built.get("turn");
  if (built && (changed.length || removed.length)) {
    const payload: PayloadChange = { set: Object.fromEntries(changed), removed, by };
    built.body = patchPayload(api.encode(built.request), payload);
    report.payload = built.payload = payload;
  }
  work.finish(report);
  return report;
}

export function watchers(parties: readonly HookSet[]): Partial<StreamOptions> {
  if (!parties.length) return {};
  const listeners = parties.filter((party) => party.onWireEvent);
  return {
    onHeaders: async (headers): Promise<void> => {
      for (const party of parties) await party.onHeaders?.(headers);
    },
    onResponse: async (response): Promise<void> => {
      for (const party of parties) await party.onResponse?.(response);
    },
    onWireEvent: listeners.length
      ? (data): void => {
          for (const party of listeners) party.onWireEvent?.(data);
        }
      : undefined,
  };
}

/** Screens tell calls apart by their ids, which some servers repeat. */
function withDistinctIds(message: AssistantMessage): AssistantMessage {
  const calls = toolCallsOf(message);
  if (new Set(calls.map(({ id }) => id)).size === calls.length) return message;
  const content = message.content.map((block, index) =>
    block.type === "toolCall" && calls.find(({ id }) => id === block.id) !== block
      ? { ...block, id: `${block.id}_${index}` }
      : block,
  );
  return { ...message, content };
}

function failed(model: ModelSpec, at: number, failure: Failure): Report {
  return {
    type: "model.replied",
    message: { ...emptyReply(model, at), stopReason: "error", errorMessage: failure.message },
    failure,
  };
}

/** Shows a turn's reply as it streams, and journals it once a second. */
function relay(work: Work): (event: StreamEvent) => void {
  let usage: Usage | undefined;
  let deltas: EventOf<"model.progressed">["deltas"] = [];
  let hasStarted = false;
  work.onFlush(() => {
    if (deltas.length) work.report({ type: "model.progressed", deltas, usage });
    deltas = [];
  });
  const note = (event: BlockEvent): void => {
    if (event.type !== "text_delta" && event.type !== "thinking_delta") return;
    const last = deltas.at(-1);
    if (last?.index === event.contentIndex) last.text += event.delta;
    else
      deltas.push({
        index: event.contentIndex,
        type: event.type === "text_delta" ? "text" : "thinking",
        text: event.delta,
      });
    work.flushSoon();
  };
  return (event) => {
    if (event.type === "done" || event.type === "error") return;
    if (!hasStarted) hasStarted = work.report({ type: "model.started" });
    if (event.type === "start") usage = event.usage;
    else {
      note(event);
      work.session.publish({ type: "reply.streamed", usage: usage ?? NO_USAGE, event });
    }
  };
}

export async function callModel(work: Work): Promise<Report> {
  const { host, session, effect } = work;
  const built = session.built.get(chartOf(effect.actor));
  if (!built) throw new Error("No request was built.");
  const { request, body } = built;
  const api = await host.models.wireApi(request.model.api);
  let access: Access;
  try {
    access = await host.models.accessTo(request.model);
  } catch (error) {
    return failed(request.model, host.clock.now(), { kind: "auth", message: messageOf(error) });
  }
  if (work.isStopped) throw new Error("The call was stopped before it began.");

  built.wasSent = true;
  const startedAt = host.clock.now();
  const show = chartOf(effect.actor) === "turn" ? relay(work) : undefined;
  let firstTokenMs: number | undefined;
  const elapsedMs = (): number => Math.max(0, Math.round(host.clock.now() - startedAt));
  const stamped = (message: AssistantMessage): AssistantMessage => ({
    ...message,
    thinkingLevel: request.thinkingLevel,
    toolCount: request.model.amends?.includes("tools") ? request.tools.length : undefined,
    durationMs: elapsedMs(),
  });
  return new Promise((resolve, reject) => {
    const options = { access, body, onActivity: (): void => work.keepAlive(), ...watchers(host.hooks()) };
    const subscription = api.stream(request, options).subscribe({
      next(event: StreamEvent): void {
        work.keepAlive();
        show?.(event);
        if (event.type === "done") {
          const endsInCall = endsInCallAsText(textOf(event.message.content), request.tools) || undefined;
          resolve({
            type: "model.replied",
            message: stamped(withDistinctIds(event.message)),
            firstTokenMs,
            endsInCall,
          });
        } else if (event.type === "error") {
          resolve({
            type: "model.replied",
            message: stamped({ ...event.message, stopReason: "error" }),
            failure: event.failure,
            firstTokenMs,
          });
        } else if (event.type !== "start") firstTokenMs ??= elapsedMs();
      },
      error: reject,
      complete: () =>
        resolve(failed(request.model, startedAt, { kind: "retry", message: "The stream ended before the reply did." })),
    });
    work.onStop(() => subscription.unsubscribe());
  });
}

/** The first model from `from` on that is known, has credentials and is not the one that failed. */
export async function chooseFallback({ host, session }: Work, from: number): Promise<Report> {
  const { fallbackModels } = session.state.activity.policy;
  const current = modelOf(session.state);
  for (const [position, name] of fallbackModels.entries()) {
    if (position < from || name === referenceOf(current)) continue;
    const slash = name.indexOf("/");
    try {
      const model = await host.models.find(name.slice(0, slash), name.slice(slash + 1));
      if (model && (await host.models.accessTo(model))) return { type: "fallback.chosen", model, position };
    } catch {}
  }
  return { type: "fallback.chosen", position: fallbackModels.length };
}
