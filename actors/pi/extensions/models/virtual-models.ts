import { klona } from "klona/json";
import { catchError, defer, finalize, type Observable, of, switchMap } from "rxjs";
import { messageOf, UserError } from "../../../../events/common/errors.ts";
import type { Fields } from "../../../../events/common/json.ts";
import { emptyReply } from "../../../../events/content.ts";
import type { AssistantMessage } from "../../../../events/messages.ts";
import type { ModelRequest, ModelSpec, StreamEvent, ThinkingLevel } from "../../../../events/model.ts";
import { clampThinking, THINKING_LEVELS } from "../../../../events/thinking.ts";
import { toProviderMessages } from "../../../../projections/context.ts";
import { requestOf } from "../../../../projections/request.ts";
import type { ModelEntry } from "../../../../providers/catalogue/models-file.ts";
import type { StreamOptions, WireApi } from "../../../../providers/contract.ts";
import type { Context, Extension } from "../extension.ts";
import type { ExtensionRuntime } from "../runtime.ts";
import { encodeAsItIs, failureEvent } from "./stream-api.ts";
import { normalizeContext } from "./transcript.ts";

interface Choice {
  model: ModelSpec;
  thinkingLevel?: ThinkingLevel;
  state?: unknown;
}

export interface VirtualModel extends Pick<ModelEntry, "id" | "name" | "contextWindow" | "maxTokens" | "input"> {
  provider: string;
  thinkingLevels?: readonly ThinkingLevel[];
  route(request: Fields, context: Context): Choice | Promise<Choice>;
}

const API = "pi-virtual";
const STATE_ENTRY = "pi.virtual-model-state";

function entryOf(model: VirtualModel): ModelEntry {
  const { id, name, contextWindow, maxTokens, input = ["text", "image"], thinkingLevels = ["off"] } = model;
  return {
    ...{ id, name, input, api: API, baseUrl: "http://virtual.invalid" },
    ...(contextWindow && { contextWindow }),
    ...(maxTokens && { maxTokens }),
    reasoning: thinkingLevels.some((level) => level !== "off"),
    thinkingLevelMap: Object.fromEntries(
      THINKING_LEVELS.map((level) => [level, thinkingLevels.includes(level) ? level : null]),
    ),
  };
}

/** Models that hand each request to a real one, which an extension's `route` picks. */
export class VirtualModels implements WireApi {
  readonly encode: WireApi["encode"] = encodeAsItIs;
  readonly #runtime: ExtensionRuntime;
  #known: { owner: Extension; model: VirtualModel }[] = [];
  #lastLevel?: ThinkingLevel;

  constructor(runtime: ExtensionRuntime) {
    this.#runtime = runtime;
  }

  /** With no `model`, it takes the one of that id away. */
  set(owner: Extension, provider: string, id: string, model?: VirtualModel): void {
    const { models } = this.#runtime.home;
    this.#known = this.#known.filter((other) => other.model.provider !== provider || other.model.id !== id);
    if (model) this.#known.push({ owner, model });
    models.unregister((registration) => registration.provider === provider && registration.api === API);
    const entries = this.#known.flatMap((other) => (other.model.provider === provider ? entryOf(other.model) : []));
    if (!entries.length) return;
    const isReal = models.registry.providers().some((other) => other.id === provider);
    const config = isReal ? { extraModels: entries } : { models: entries, apiKey: "none" };
    models.register({ owner, provider, config, api: API, loadApi: async () => this });
  }

  stream(request: ModelRequest, options: StreamOptions): Observable<StreamEvent> {
    const ending = new AbortController();
    const send = async (): Promise<Observable<StreamEvent>> => {
      const routed = await this.#route(request, ending.signal);
      const { api, access } = await this.#runtime.home.models.routeTo(routed.model, undefined);
      return api.stream(routed, { ...options, access, body: undefined });
    };
    return defer(send).pipe(
      switchMap((events) => events),
      catchError((error) => of(failureEvent(emptyReply(request.model, Date.now()), messageOf(error)))),
      finalize(() => ending.abort()),
    );
  }

  async #route(request: ModelRequest, signal: AbortSignal): Promise<ModelRequest> {
    const { session, agent } = this.#runtime;
    const { provider, id } = request.model;
    const found = this.#known.find(({ model }) => model.provider === provider && model.id === id);
    if (!found) throw new UserError(`No extension routes ${provider}/${id}.`);
    const isTurn = session.isSending(request) && !session.state.activity.summary;
    const question: Fields = {
      ...klona({ model: request.model, thinkingLevel: request.thinkingLevel, ...normalizeContext(request) }),
      ...(isTurn ? this.#historyOf(found.model) : { reason: "direct" }),
      signal,
    };
    const choice = await this.#runtime.run(found.owner, (context) => found.model.route(question, context));
    const model = choice?.model && (await agent.models.find(choice.model.provider, choice.model.id));
    if (!model || model.api === API)
      throw new UserError(`${found.owner.path} routed ${provider}/${id} to no real model.`);
    const thinkingLevel = clampThinking(model, choice.thinkingLevel ?? "off");
    if (!isTurn) {
      const maxTokens = Math.min(request.maxTokens, model.maxTokens);
      return { ...request, model, thinkingLevel, maxTokens, messages: toProviderMessages(request.messages, model) };
    }
    signal.throwIfAborted();
    this.#lastLevel = thinkingLevel;
    if (choice.state !== undefined && choice.state !== question.state)
      session.append({ type: "custom", customType: STATE_ENTRY, data: { provider, modelId: id, state: choice.state } });
    // Built anew, because reasoning goes back only to the model that made it.
    const { state } = session;
    return requestOf({ ...state, branch: { ...state.branch, model, thinkingLevel } }, undefined, () => session.tree());
  }

  #historyOf({ provider, id }: VirtualModel): Fields {
    const { session, home } = this.#runtime;
    const path = session.tree().pathTo(session.state.branch.leafId);
    const messages = path.flatMap((entry) => (entry.type === "message" ? entry.message : []));
    const states = path.flatMap((entry) =>
      entry.type === "custom" && entry.customType === STATE_ENTRY ? [entry.data as Fields] : [],
    );
    const routeOf = (reply: AssistantMessage | undefined): Fields | undefined => {
      const model = reply && home.models.list("chat", reply.provider).find((other) => other.id === reply.model);
      return model && model.api !== API ? { model, thinkingLevel: this.#lastLevel, message: reply } : undefined;
    };
    const replies = messages.filter((message) => message.role === "assistant");
    const last = messages.findLast(({ role }) => role === "user" || role === "assistant");
    const isRetry = last?.role === "assistant" && last.stopReason === "error";
    return klona({
      reason: isRetry ? "retry" : last?.role === "user" ? "user" : "continuation",
      previous: routeOf(replies.findLast(({ stopReason }) => stopReason !== "error" && stopReason !== "aborted")),
      failed: isRetry ? routeOf(last) : undefined,
      state: states.findLast((saved) => saved.provider === provider && saved.modelId === id)?.state,
    });
  }
}
