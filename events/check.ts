import type { TObject, TSchema } from "@sinclair/typebox";
import { schemaFault } from "./common/config-text.ts";
import { conforms } from "./common/schema-check.ts";
import { Event } from "./events.ts";
import { FactBody } from "./facts.ts";
import type { LogRecord } from "./records.ts";

function byTag(members: readonly TObject[]): Map<unknown, TSchema> {
  return new Map(members.map((member) => [member.properties.type?.const, member]));
}

const EVENTS = byTag(Event.anyOf);
const FACTS = byTag(FactBody.anyOf);

function faultIn(schemas: Map<unknown, TSchema>, value: unknown): string | undefined {
  const type = (value as { type?: unknown } | null | undefined)?.type;
  const schema = schemas.get(type);
  if (!schema) return `the type ${JSON.stringify(type)} is unknown`;
  return conforms(schema, value) ? undefined : `${type}: ${schemaFault(schema, value)?.message ?? "it is malformed"}`;
}

/** Says what is wrong with an event, if anything. Events are checked when they are written and when they are read. */
export function eventFault(event: unknown): string | undefined {
  return faultIn(EVENTS, event);
}

export function recordFault(value: unknown): string | undefined {
  const { seq, at, event, moves, facts = [] } = (value ?? {}) as Partial<LogRecord>;
  if (!Number.isInteger(seq) || !(Math.abs(at ?? NaN) < 8e15) || !Array.isArray(moves) || !Array.isArray(facts))
    return "it is not a record";
  let fault = eventFault(event);
  for (const fact of facts) fault ??= typeof fact?.actor === "string" ? faultIn(FACTS, fact) : "a fact has no actor";
  return fault;
}
