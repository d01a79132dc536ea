import { pointerSteps } from "../../events/common/json.ts";

/** The part of JSON Schema that repairs and messages look at. */
export interface JsonSchema {
  type?: string | string[];
  nullable?: boolean;
  const?: unknown;
  enum?: unknown[];
  properties?: Record<string, JsonSchema>;
  required?: string[];
  items?: JsonSchema;
  anyOf?: JsonSchema[];
  oneOf?: JsonSchema[];
  allOf?: JsonSchema[];
  $ref?: string;
}

/** A JSON pointer as a model would write the field: `edits[0].oldText`. */
export function fieldName(pointer: string): string {
  const steps = pointerSteps(pointer).map((step) => (/^\d+$/.test(step) ? `[${step}]` : `.${step}`));
  return steps.join("").replace(/^\./, "") || "arguments";
}
