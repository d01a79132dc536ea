import { dereference, type OutputUnit, type Schema, validate } from "@cfworker/json-schema";
import { memo } from "../../events/common/memo.ts";
import { fieldName } from "./schema.ts";

type Check = (args: unknown) => OutputUnit[];
/** These only say that something further down failed. */
const SUMMARIES = new Set(["properties", "items", "prefixItems", "$ref", "allOf", "anyOf", "false"]);

export function isPattern(source: string): boolean {
  try {
    return Boolean(new RegExp(source, "u"));
  } catch {
    return false;
  }
}

/** Servers write schemas in many dialects. A part that cannot be checked is left for the tool to judge. */
function loosen(schema: Schema, lookup: Record<string, Schema | boolean>): void {
  if (schema.nullable === true) {
    if (schema.type) schema.type = [schema.type, "null" as const].flat();
    schema.enum?.push(null);
    (schema.anyOf ?? schema.oneOf)?.push({ type: "null" });
  }
  if (typeof schema.$ref === "string" && lookup[schema.__absolute_ref__ ?? schema.$ref] === undefined)
    delete schema.$ref;
  if (typeof schema.pattern === "string" && !isPattern(schema.pattern)) delete schema.pattern;
  if (typeof schema.format === "string") delete schema.format;
  if (typeof schema.required === "boolean") delete schema.required;
  if (typeof schema.exclusiveMinimum === "boolean") delete schema.exclusiveMinimum;
  if (typeof schema.exclusiveMaximum === "boolean") delete schema.exclusiveMaximum;
}

function compile(original: object): Check {
  const schema: Schema = JSON.parse(JSON.stringify(original));
  const lookup = dereference(schema);
  for (const part of new Set(Object.values(lookup))) if (typeof part === "object") loosen(part, lookup);
  return (args) => validate(args, schema, "2020-12", lookup, false).errors;
}

const checkFor = memo(compile);

export function jsonSchemaProblems(schema: object, args: unknown): string[] {
  let errors: OutputUnit[];
  try {
    errors = checkFor(schema)(JSON.parse(JSON.stringify(args)));
  } catch {
    // A schema too broken to use must not make its tool unusable.
    return [];
  }
  const causes = errors.filter((error) => !SUMMARIES.has(error.keyword));
  return (causes.length > 0 ? causes : errors).map(
    ({ instanceLocation, error }) => `${fieldName(decodeURI(instanceLocation))}: ${error}`,
  );
}
