import type { ModelRequest } from "../../events/model.ts";
import type { Access } from "../contract.ts";
import type { Reply } from "./reply.ts";

export interface Target {
  url: URL;
  /** Those without a value are not sent. */
  headers: Record<string, string | undefined | false>;
  /** The headers to send, for a scheme that covers the final headers and body. */
  sign?(headers: Record<string, string>, body: readonly Uint8Array[]): Promise<Record<string, string>>;
}

/** Reads one API's events into a reply. Services depart from their own types, so every field counts as optional. */
export interface Reader<Event> {
  event(data: Event, name: string | undefined): void;
  /** Called at `[DONE]`, which announces the end, or where the body ends cleanly before the reply is whole. */
  end?(isAnnounced: boolean): void;
}

export interface FrameSink {
  event(data: unknown, name: string | undefined): void;
  done(): void;
  /** A body that is one piece of JSON, and no stream. Tells whether it was a reply. */
  whole(json: string): boolean;
  /** An error in the service's words that came outside its events. */
  stray(body: unknown): void;
}

/** Cuts a body into events. It throws where the bytes cannot be read. */
export interface Framer {
  push(chunk: Buffer): void;
  end(): void;
}

/** All that is particular to one wire API. */
export interface Translator<Event> {
  /** The body in parts. It depends on nothing but the request. */
  body(request: ModelRequest): Uint8Array[];
  /** Unless it is a promise, it is kept for as long as only the messages change. */
  target(request: ModelRequest, access: Access): Target | Promise<Target>;
  reader(reply: Reply, request: ModelRequest): Reader<Event>;
  /** The events that a reply would have been as a stream, if `body` is one that came whole. */
  eventsOf?(body: object): Event[] | undefined;
  /** Server-sent events, unless this says otherwise. */
  framer?(sink: FrameSink): Framer;
}
