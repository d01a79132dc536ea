import { isRecord, pointerSteps } from "../../events/common/json.ts";
import { parseLenientJson } from "../../events/common/json-limits.ts";
import type { JsonSchema } from "./schema.ts";

/** The plain schemas that a value might be meant for, with references followed once and unions spread. */
function choicesOf(schema: unknown, root: JsonSchema, followed: Set<string> = new Set()): JsonSchema[] {
  if (!isRecord(schema)) return [{}];
  const { $ref, anyOf, oneOf, allOf, type, nullable } = schema as JsonSchema;
  const parts = anyOf ?? oneOf ?? allOf;
  const orNull = nullable ? [{ type: "null" }] : [];
  if (typeof $ref === "string") {
    if (followed.has($ref)) return orNull;
    followed.add($ref);
    const target = pointerSteps($ref).reduce<unknown>((at, step) => (isRecord(at) ? at[step] : undefined), root);
    return [...choicesOf($ref.startsWith("#") ? target : undefined, root, followed), ...orNull];
  }
  if (Array.isArray(parts) && !schema.properties)
    return [...parts.flatMap((part) => choicesOf(part, root, followed)), ...orNull];
  return [...[type].flat().map((one) => ({ ...schema, type: one })), ...orNull];
}

function hasType(value: unknown, { type }: JsonSchema): boolean {
  if (type === "integer") return typeof value === "number";
  return type === undefined || type === (value === null ? "null" : Array.isArray(value) ? "array" : typeof value);
}

function parsed(text: string): unknown {
  try {
    return parseLenientJson(text);
  } catch {
    return undefined;
  }
}

/** What a value of the wrong type may have meant, likeliest first. */
function readingsOf(value: unknown): unknown[] {
  if (value === null || value === undefined) return [];
  if (typeof value !== "string") return typeof value === "object" ? [[value]] : [String(value), [value]];
  const inner = parsed(value);
  if (isRecord(inner)) return [inner, [inner]];
  // Text that looks like broken JSON is no list of one string.
  return /^\s*[[{]/.test(value) ? [inner] : [inner, [value]];
}

function repairFields(value: Record<string, unknown>, schema: JsonSchema, root: JsonSchema): unknown {
  const fields = Object.entries(value).flatMap(([name, field]): [string, unknown][] => {
    const fieldSchema = schema.properties?.[name];
    const isOptional = !(Array.isArray(schema.required) && schema.required.includes(name));
    const takesNull = (choice: JsonSchema): boolean => hasType(null, choice) && choice.enum?.includes(null) !== false;
    if (field === null && isOptional && !choicesOf(fieldSchema, root).some(takesNull)) return [];
    return [[name, repair(field, fieldSchema, root)]];
  });
  return Object.fromEntries(fields);
}

/** A copy of the value without the slips that models make: a needless null, JSON in a string, one item for a list. */
export function repair(value: unknown, schema: object | undefined, root: JsonSchema = schema ?? {}): unknown {
  const choices = choicesOf(schema, root);
  for (const reading of [value, ...readingsOf(value)]) {
    const [choice, ...rivals] = choices.filter((candidate) => hasType(reading, candidate));
    if (!choice) continue;
    if (rivals.length > 0) return reading;
    if (Array.isArray(reading)) return reading.map((item) => repair(item, choice.items, root));
    return isRecord(reading) ? repairFields(reading, choice, root) : reading;
  }
  return value;
}
