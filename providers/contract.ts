import type { Observable } from "rxjs";
import type { ModelRequest, ModelSpec, StreamEvent } from "../events/model.ts";

/** What a request needs beyond its body. None of it enters the log. */
export interface Access {
  apiKey?: string;
  /** How the key is sent, where that differs from the wire API's habit. */
  keyKind?: "bearer" | "oauth";
  headers?: Record<string, string>;
  /** Replaces the model's `baseUrl`, for an address that holds an account id or a secret. */
  baseUrl?: string;
  /** The environment that regions, projects and proxies are read from. */
  env: Record<string, string | undefined>;
}

export interface StreamOptions {
  access: Access;
  /** Sent in place of `encode(request)`, when a hook has changed the payload. */
  body?: Uint8Array;
  /** Called for each real event of the stream, even one that yields no stream event. Pings and comments are not real. */
  onActivity?: () => void;
  /** May change the headers in place, just before they are sent. */
  onHeaders?: (headers: Record<string, string>) => void | Promise<void>;
  onResponse?: (response: { status: number; headers: Record<string, string> }) => void | Promise<void>;
  /** Sees each parsed event of the wire format. */
  onWireEvent?: (data: unknown) => void;
}

/** One way of talking to models. */
export interface WireApi {
  /** The request's body. Pure, because replay calls it to rebuild what was sent. */
  encode(request: ModelRequest): Uint8Array;
  /** Makes one attempt. It never errors: every failure is an `error` event. Unsubscribing ends the request. */
  stream(request: ModelRequest, options: StreamOptions): Observable<StreamEvent>;
}

/** What a session needs to know about models. */
export interface ModelSource {
  /** Rejects with a message that says how to add credentials, if there are none. */
  accessTo(model: ModelSpec): Promise<Access>;
  wireApi(name: string): Promise<WireApi>;
  /** The model that `provider/id` names, if it is known. */
  find(provider: string, id: string): Promise<ModelSpec | undefined>;
  /** Every credential that reprise holds now, so that they can be masked in tool output. */
  secrets(): readonly string[];
}
