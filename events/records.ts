import type { Static } from "@sinclair/typebox";
import * as Type from "@sinclair/typebox";
import { Event } from "./events.ts";
import { Fact } from "./facts.ts";

/** The first line of a log. */
export const Header = Type.Object({
  format: Type.Literal("reprise"),
  version: Type.Integer(),
  id: Type.String(),
  at: Type.Number(),
  cwd: Type.String(),
  /** The log that this one was forked, imported or started from. */
  parent: Type.Optional(Type.String()),
});
export type Header = Static<typeof Header>;

/** `[actor, from, to]` */
export const Transition = Type.Tuple([Type.String(), Type.String(), Type.String()]);
export type Transition = Static<typeof Transition>;

/** Every other line: an event, the states that it led through, and what the charts decided. */
export const LogRecord = Type.Object({
  seq: Type.Integer({ minimum: 1 }),
  at: Type.Number(),
  event: Event,
  moves: Type.Array(Transition),
  facts: Type.Optional(Type.Array(Fact)),
});
export interface LogRecord {
  seq: number;
  at: number;
  event: Event;
  moves: Transition[];
  facts?: Fact[];
}
