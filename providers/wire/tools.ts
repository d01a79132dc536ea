import { type Fields, isRecord } from "../../events/common/json.ts";
import { memo } from "../../events/common/memo.ts";
import type { ModelRequest, ToolSpec } from "../../events/model.ts";

type Schema = ToolSpec["parameters"];

const HOLD_DATA = ["const", "enum", "default", "examples"];
const HOLD_NAMES = ["properties", "patternProperties", "$defs", "definitions"];

/** Applies `change` to a schema and to every schema inside it. */
export function mapSchemas(schema: unknown, change: (schema: Fields) => Fields): unknown {
  if (Array.isArray(schema)) return schema.map((inner) => mapSchemas(inner, change));
  if (!isRecord(schema)) return schema;
  const mapped = (fields: Fields, map: (value: unknown, key: string) => unknown): Fields =>
    Object.fromEntries(Object.entries(fields).map(([key, value]) => [key, map(value, key)]));
  return change(
    mapped(schema, (value, key) => {
      if (HOLD_NAMES.includes(key) && isRecord(value)) return mapped(value, (inner) => mapSchemas(inner, change));
      return HOLD_DATA.includes(key) ? value : mapSchemas(value, change);
    }),
  );
}

/** The services read every schema as draft 2020-12, whatever its `$schema` says, and refuse these older forms. */
function inTodaysDraft(schema: Fields): Fields {
  const today = { ...schema };
  if (Array.isArray(schema.items)) {
    const { items, additionalItems: rest } = schema;
    Object.assign(today, { prefixItems: items, items: isRecord(rest) ? rest : {}, additionalItems: undefined });
    if (rest === false) today.maxItems ??= items.length;
  }
  for (const [flag, bound] of Object.entries({ exclusiveMinimum: "minimum", exclusiveMaximum: "maximum" }))
    if (typeof schema[flag] === "boolean") today[flag] = schema[flag] ? schema[bound] : undefined;
  return today;
}

/** A tool's schema with a plain object at its root, as every API demands. Calls are still checked against the original. */
export const objectSchema: (tool: ToolSpec) => Schema = memo(withObjectRoot);

function withObjectRoot({ parameters }: ToolSpec): Schema {
  const { anyOf, oneOf, allOf, $schema: _dialect, ...root } = mapSchemas(parameters, inTodaysDraft) as Schema;
  const branches = [anyOf, oneOf, allOf, root].flat() as (Schema | undefined)[];
  const choices = new Map<string, Map<string, unknown>>();
  for (const [name, schema] of branches.flatMap((branch) => Object.entries(branch?.properties ?? {})))
    choices.set(name, (choices.get(name) ?? new Map()).set(JSON.stringify(schema), schema));
  const properties = [...choices].map(([name, distinct]) => {
    const schemas = [...distinct.values()];
    return [name, schemas.length === 1 ? schemas[0] : { anyOf: schemas }];
  });
  return { ...root, type: "object", properties: Object.fromEntries(properties) };
}

export function hasToolHistory({ messages }: ModelRequest): boolean {
  return messages.some((message) => message.role === "toolResult");
}
