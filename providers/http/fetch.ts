import type { Dispatcher } from "undici";
import { dispatcherFor, type Environment } from "./dispatchers.ts";

/** A failure to reach a server at all. MCP's library tells these by their being a `TypeError`. */
export class NetworkError extends TypeError {}

/** A `fetch` that goes through the user's proxy, and has no deadline of its own. */
export function fetchThroughProxy(env: Environment, url: string | URL, init?: RequestInit): Promise<Response> {
  const dispatch: Dispatcher["dispatch"] = (options, handler) => {
    dispatcherFor(new URL(String(options.origin)), env).then(
      (dispatcher) => dispatcher.dispatch(options, handler),
      (error) => handler.onError?.(error),
    );
    return true;
  };
  return fetch(url, { ...init, dispatcher: { dispatch } } as RequestInit).catch((error) => {
    if (!(error instanceof TypeError)) throw error;
    const { message, code } = (error.cause ?? error) as { message?: string; code?: string };
    throw new NetworkError(`${new URL(url).origin} could not be reached (${message || code})`);
  });
}
