import { unescape as decodePercents } from "node:querystring";
import { isRecord, pointerSteps } from "../../events/common/json.ts";

type Schema = Record<string, unknown>;

const MAX_DEPTH = 32;
const MAX_DECLARED_LENGTH = 100_000;
const PARAMETER_NAME = /^[\w.-]{1,64}$/;
const TYPES = ["object", "array", "string", "number", "integer", "boolean", "null"];
const ONE_SCHEMA =
  /^(items|additionalProperties|unevaluated(Items|Properties)|propertyNames|contains|not|if|then|else)$/;
const SCHEMA_LIST = /^(anyOf|oneOf|allOf|prefixItems)$/;
const SCHEMA_MAP = /^(properties|patternProperties|dependentSchemas|\$defs|definitions)$/;
/** The keywords whose value has one type. */
const SCALARS: [RegExp, string][] = [
  [/^(\$schema|description|title|pattern|format)$/, "string"],
  [/^((min|max)(imum|Length|Items|Properties)|exclusiveM(in|ax)imum|multipleOf)$/, "number"],
  [/^(uniqueItems|nullable|deprecated)$/, "boolean"],
];

/** What a `$ref` points at within its own schema. */
export function targetOf(root: unknown, ref: unknown): Schema | undefined {
  if (typeof ref !== "string" || !/^#(\/|$)/.test(ref)) return undefined;
  const target = pointerSteps(decodePercents(ref)).reduce<unknown>(
    (node, step) => (node && Object.hasOwn(node, step) ? (node as Schema)[step] : undefined),
    root,
  );
  return isRecord(target) ? target : undefined;
}

/** The value of one keyword as JSON Schema allows it, or undefined to leave the keyword out. */
function soundValue(keyword: string, value: unknown, sound: (part: unknown) => Schema): unknown {
  if (ONE_SCHEMA.test(keyword)) return typeof value === "boolean" && keyword !== "items" ? value : sound(value);
  if (SCHEMA_LIST.test(keyword)) return Array.isArray(value) && value.length > 0 ? value.map(sound) : undefined;
  if (SCHEMA_MAP.test(keyword))
    return isRecord(value)
      ? Object.fromEntries(Object.entries(value).map(([name, part]) => [name, sound(part)]))
      : undefined;
  switch (keyword) {
    case "type":
      return [value].flat().every((type) => TYPES.includes(type as string)) && String(value) ? value : undefined;
    case "required":
      return Array.isArray(value) ? [...new Set(value.filter((name) => typeof name === "string"))] : undefined;
    case "enum":
    case "examples":
      return Array.isArray(value) && value.length > 0 ? value : undefined;
    case "$id":
      return undefined;
    default: {
      const type = SCALARS.find(([keywords]) => keywords.test(keyword))?.[1];
      return type && typeof value !== type ? undefined : value;
    }
  }
}

function soundPart(root: unknown, part: unknown, depth: number): Schema {
  if (!isRecord(part) || depth > MAX_DEPTH) return {};
  const sound = (inner: unknown): Schema => soundPart(root, inner, depth + 1);
  const kept = Object.entries(part)
    .filter(([keyword, value]) => keyword !== "$ref" || targetOf(root, value))
    .map(([keyword, value]) => [keyword, soundValue(keyword, value, sound)])
    .filter(([, value]) => value !== undefined);
  const schema: Schema = Object.fromEntries(kept);
  // OpenAI refuses an array that does not say what it holds.
  if ([schema.type].flat().includes("array")) schema.items ??= {};
  return schema;
}

/** A server's schema without the parts for which a provider would refuse the whole request. The server still checks them. */
export function soundSchema(given: unknown): Schema {
  const { $ref, ...own } = soundPart(given, given, 0);
  return { ...targetOf(own, $ref), ...own, type: "object" };
}

/** Why a tool with these parameters cannot be shown to a model, if so. A script can still call it. */
export function declarationFault(parameters: Schema): string | undefined {
  const name = Object.keys(parameters.properties ?? {}).find((key) => !PARAMETER_NAME.test(key));
  if (name !== undefined) return `providers refuse its parameter ${JSON.stringify(name.slice(0, 80))}`;
  return JSON.stringify(parameters).length > MAX_DECLARED_LENGTH ? "its schema is larger than 100 KB" : undefined;
}
