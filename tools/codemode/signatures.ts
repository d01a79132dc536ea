import { isRecord } from "../../events/common/json.ts";
import { targetOf } from "../mcp/schema.ts";
import { summaryOf } from "../search/rank.ts";
import type { Tool } from "../tool.ts";
import { clipLine } from "../truncate.ts";

const MAX_NOTE_LENGTH = 120;
const MAX_DEPTH = 8;
/** Schemas that refer to themselves would otherwise grow by a factor at each level. */
const MAX_PARTS = 400;
const BASH_RESULT = "{ output: string; exit_code: number; truncated: boolean; full_output_path?: string }";

export function scriptNameOf({ name }: Pick<Tool, "name">): string {
  return name.replace(/[^\w$]/g, "_");
}

/** A JSON Schema as a TypeScript type. With `isBrief`, the notes on fields are cut short. */
function typeOf(root: unknown, isBrief: boolean): string {
  let parts = 0;
  const noteOf = (field: unknown): string => {
    const text = isRecord(field) && typeof field.description === "string" ? field.description : "";
    const note = text.replace(/\s+/g, " ").replaceAll("*/", "* /");
    return note && ` /* ${isBrief ? clipLine(note, MAX_NOTE_LENGTH) : note} */`;
  };
  const fieldsOf = ({ properties, required }: Record<string, unknown>, depth: number): string => {
    const fields = Object.entries(properties ?? {}).map(([name, field]) => {
      const key = /^[A-Za-z_$][\w$]*$/.test(name) ? name : JSON.stringify(name);
      const mark = Array.isArray(required) && required.includes(name) ? "" : "?";
      return `${key}${mark}: ${write(field, depth + 1)}${noteOf(field)}`;
    });
    return fields.length > 0 ? `{ ${fields.join("; ")} }` : "object";
  };
  const choicesOf = (schema: Record<string, unknown>, depth: number): string[] => {
    const { $ref, anyOf, oneOf, allOf, properties, items, type = properties ? "object" : "unknown" } = schema;
    const values = "const" in schema ? [schema.const] : schema.enum;
    const members = anyOf ?? oneOf;
    if (Array.isArray(values)) return values.map((value) => JSON.stringify(value));
    if ($ref) return [write(targetOf(root, $ref), depth + 1)];
    if (Array.isArray(members) && !properties) return members.map((member) => write(member, depth + 1));
    if (Array.isArray(allOf) && !properties) return [allOf.map((member) => write(member, depth + 1)).join(" & ")];
    return [type].flat().map((name) => {
      if (name === "array") return `Array<${write(items, depth + 1)}>`;
      return name === "object" ? fieldsOf(schema, depth) : String(name).replace("integer", "number");
    });
  };
  const write = (schema: unknown, depth: number): string =>
    isRecord(schema) && depth <= MAX_DEPTH && ++parts <= MAX_PARTS
      ? [...new Set([...choicesOf(schema, depth), ...(schema.nullable ? ["null"] : [])])].join(" | ")
      : "unknown";
  return write(root, 0);
}

/** How a script calls a tool, below a comment that says what it does. */
export function signatureOf(tool: Tool, isBrief: boolean = false): string {
  const { name, description, parameters, outputSchema, promptGuidelines = [] } = tool;
  const about = isBrief ? summaryOf(description) : [description.trim(), ...promptGuidelines].join("\n");
  const usual = name === "bash" ? BASH_RESULT : "string";
  const result = outputSchema ? typeOf(outputSchema, isBrief) : usual;
  return `${about.replace(/^/gm, "// ")}\ntools.${scriptNameOf(tool)}(args: ${typeOf(parameters, isBrief)}): Promise<${result}>`;
}
