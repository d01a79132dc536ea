import { type Fields, isRecord } from "../../../events/common/json.ts";
import type { Settings } from "./settings-schema.ts";
import { mergeToolLists } from "./tool-selection.ts";

/** Lists that a later layer adds to. So a project cannot lift a user's `deny`. */
const COMBINED = /^(packages|extensions|skills|prompts|themes|permissions\.(allow|ask|deny))$/;

/** Objects merge field by field, and any other value of `upper` replaces that of `lower`. */
export function mergeSettings(lower: Settings, upper: Settings): Settings {
  return merged(lower, upper, "") as Settings;
}

function merged(lower: unknown, upper: unknown, field: string): unknown {
  if (upper === undefined) return lower;
  if (Array.isArray(lower) && Array.isArray(upper)) {
    if (field === "defaultTools") return mergeToolLists(lower, upper);
    if (COMBINED.test(field)) return [...new Set([...lower, ...upper])];
  }
  if (!isRecord(lower) || !isRecord(upper)) return upper;
  const changed = Object.entries(upper).map(([name, value]) => [
    name,
    merged(lower[name], value, field ? `${field}.${name}` : name),
  ]);
  return { ...lower, ...Object.fromEntries(changed) };
}

/** A copy with the field at `path` set, or removed when `value` is `undefined`. */
export function withField(fields: Fields, [name, ...rest]: readonly string[], value: unknown): Fields {
  if (name === undefined) return fields;
  const { [name]: old, ...others } = fields;
  if (value === undefined && (rest.length === 0 || !isRecord(old))) return rest.length ? fields : others;
  return { ...others, [name]: rest.length ? withField(isRecord(old) ? old : {}, rest, value) : value };
}
