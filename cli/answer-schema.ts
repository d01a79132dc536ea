import { resolve } from "node:path";
import { dereference, type Schema } from "@cfworker/json-schema";
import type { TProperties, TSchema } from "@sinclair/typebox";
import * as Type from "@sinclair/typebox";
import { configError, parseConfig, schemaFault } from "../events/common/config-text.ts";
import { messageOf, UserError } from "../events/common/errors.ts";
import { pointerSteps } from "../events/common/json.ts";
import { oneOf } from "../events/schema.ts";
import { isPattern } from "../tools/arguments/json-schema-problems.ts";
import { readIfPresent } from "../tools/files/local.ts";

const TypeName = oneOf("object", "array", "string", "number", "integer", "boolean", "null");
const Subschema = Type.Union([Type.Object({}), Type.Boolean()]);
const Subschemas = Type.Array(Subschema, { minItems: 1 });
const each = (keywords: string, schema: TSchema): TProperties =>
  Object.fromEntries(keywords.split(" ").map((keyword) => [keyword, schema]));

/** One level of a schema. The check of answers passes over what it cannot use, so a slip here would let anything fit. */
const Keywords = Type.Partial(
  Type.Object({
    type: Type.Union([TypeName, Type.Array(TypeName)]),
    required: Type.Array(Type.String()),
    enum: Type.Array(Type.Unknown()),
    const: Type.Unknown(),
    items: Type.Union([Subschema, Subschemas]),
    ...each("properties patternProperties", Type.Record(Type.String(), Subschema)),
    ...each("additionalProperties not if", Subschema),
    ...each("anyOf oneOf allOf prefixItems", Subschemas),
    ...each("$ref pattern", Type.String()),
    ...each("minimum maximum exclusiveMinimum exclusiveMaximum minLength maxLength minItems maxItems", Type.Number()),
  }),
);

function partsOf(schema: object, path: string): Record<string, Schema | boolean> {
  try {
    return dereference(structuredClone(schema));
  } catch (error) {
    throw new UserError(`${path} is no usable JSON Schema: ${messageOf(error)}`);
  }
}

/** The file of `--schema`. */
export function readAnswerSchema(given: string): Record<string, unknown> {
  const path = resolve(given);
  const bytes = readIfPresent(path);
  if (!bytes) throw new UserError(`--schema takes a file, and there is none at ${path}.`);
  const schema = parseConfig(bytes, Keywords, path);
  if (!Object.keys(schema).some((keyword) => keyword in Keywords.properties))
    throw new UserError(`${path} is no JSON Schema, as it has no "type", "properties" or the like.`);
  const parts = partsOf(schema, path);
  for (const [uri, part] of Object.entries(parts)) {
    if (typeof part !== "object") continue;
    const place = pointerSteps(decodeURI(uri.split("#")[1] ?? ""));
    if (place.some((step) => /^(examples?$|x-)/.test(step))) continue;
    const fault = schemaFault(Keywords, part);
    if (fault) throw configError(bytes, path, [...place, ...fault.field], fault.complaint);
    if (part.$ref !== undefined && parts[part.__absolute_ref__ ?? part.$ref] === undefined)
      throw configError(bytes, path, [...place, "$ref"], "points to nothing in this file");
    if (part.pattern !== undefined && !isPattern(part.pattern))
      throw configError(bytes, path, [...place, "pattern"], "is no regular expression");
  }
  return schema;
}
