import type { TObject, TSchema } from "@sinclair/typebox";
import { type TypeCheck, TypeCompiler } from "@sinclair/typebox/compiler";
import { Check } from "@sinclair/typebox/value";
import { schemaFault } from "./config-text.ts";
import { Event } from "./events.ts";
import { FactBody } from "./facts.ts";
import type { LogRecord } from "./records.ts";

/** Compiling a schema costs as much as this many checks, which a short run never makes. */
const CHECKS_BEFORE_COMPILING = 20;

type FaultFinder = (value: unknown) => string | undefined;

function faultFinder(schema: TSchema): FaultFinder {
  let checks = 0;
  let compiled: TypeCheck<TSchema> | undefined;
  return (value) => {
    if (++checks === CHECKS_BEFORE_COMPILING) compiled = TypeCompiler.Compile(schema);
    return (compiled ? compiled.Check(value) : Check(schema, value))
      ? undefined
      : (schemaFault(schema, value)?.message ?? "it is malformed");
  };
}

function byTag(members: readonly TObject[]): Map<unknown, FaultFinder> {
  return new Map(members.map((member) => [member.properties.type?.const, faultFinder(member)]));
}

const EVENTS = byTag(Event.anyOf);
const FACTS = byTag(FactBody.anyOf);

function faultIn(finders: Map<unknown, FaultFinder>, value: unknown): string | undefined {
  const type = (value as { type?: unknown } | null | undefined)?.type;
  const find = finders.get(type);
  if (!find) return `the type ${JSON.stringify(type)} is unknown`;
  const fault = find(value);
  return fault && `${type}: ${fault}`;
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
