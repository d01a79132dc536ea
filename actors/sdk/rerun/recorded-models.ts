import { from, NEVER, type Observable, of } from "rxjs";
import { emptyReply } from "../../../events/content.ts";
import type { ModelRequest, ModelSpec, StreamEvent } from "../../../events/model.ts";
import type { Access, WireApi } from "../../../providers/contract.ts";
import { encodeScripted } from "../../../providers/scripted.ts";
import { streamEventsOf } from "../../../providers/stream-events.ts";
import { loadWireApi, WIRE_APIS } from "../../../providers/wire-apis.ts";
import type { Agent } from "../agent/agent.ts";
import type { Reply } from "./script.ts";

const NO_CALLS = "A rerun calls no model, and the log holds only the session's own replies.";

function streamOf({ message, failure }: Reply): Observable<StreamEvent> {
  return failure ? of({ type: "error", message, failure }) : from(streamEventsOf(message));
}

/**
 * Answers every model call of an agent with `nextReply`, which may have none to give. It replaces the registry's own
 * methods, since a provider that was merely registered could be overridden by an extension, and called for real.
 */
export function useRecordedModels(
  agent: Agent,
  models: readonly ModelSpec[],
  nextReply: () => Reply | undefined,
): void {
  const stream = (request: ModelRequest): Observable<StreamEvent> => {
    if (!agent.session?.isSending(request)) {
      const message = {
        ...emptyReply(request.model, Date.now()),
        stopReason: "error",
        errorMessage: NO_CALLS,
      } as const;
      return streamOf({ message, failure: { kind: "fatal", message: NO_CALLS } });
    }
    const reply = nextReply();
    return reply ? streamOf(reply) : NEVER;
  };
  Object.assign(agent.models, {
    // Hooks that change a request's body expect it in its provider's form.
    wireApi: async (name: string): Promise<WireApi> => ({
      encode: WIRE_APIS.includes(name) ? (await loadWireApi(name)).encode : encodeScripted,
      stream,
    }),
    accessTo: async (): Promise<Access> => ({ env: {} }),
    find: async (provider: string, id: string): Promise<ModelSpec | undefined> =>
      models.findLast((model) => model.provider === provider && model.id === id),
    classify: (): Promise<never> => Promise.reject(new Error(NO_CALLS)),
  });
}
