import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import type { Static, TSchema } from "@sinclair/typebox";
import { Errors, type ValueError, ValueErrorType } from "@sinclair/typebox/errors";
import { Check } from "@sinclair/typebox/value";
import { findNodeAtLocation, type Node, type ParseErrorCode, parse, parseTree, visit } from "jsonc-parser";
import { UserError } from "./errors.ts";
import { pointerSteps } from "./json.ts";

export const MAX_CONFIG_BYTES = 16 * 1024 * 1024;
const MAX_CONFIG_DEPTH = 64;

const DIALECT = { allowTrailingComma: true, allowEmptyContent: true };

/** By jsonc-parser's error code. */
const SYNTAX_FAULTS: Record<ParseErrorCode, string> = {
  1: 'unexpected text; names and strings need straight double quotes (")',
  2: "a malformed number",
  3: "expected a name in double quotes",
  4: "expected a value",
  5: "expected a colon",
  6: "expected a comma",
  7: "expected a closing }",
  8: "expected a closing ]",
  9: "expected the end of the file",
  10: "a malformed comment",
  11: "a comment is not closed",
  12: "a string is not closed",
  13: "a number is cut short",
  14: "a malformed \\u escape",
  15: "an unknown escape; write a backslash as \\\\",
  16: "a control character in a string",
};

/** The text of a file: UTF-8, unless its byte order mark says UTF-16. */
export function decodeText(bytes: Uint8Array): string {
  return new TextDecoder(getBOMEncoding(bytes) ?? "utf-8").decode(bytes);
}

/** Reads JSON as people write it, with comments and trailing commas. A file with no value counts as `{}`. */
export function parseConfig<Schema extends TSchema>(bytes: Uint8Array, schema: Schema, path: string): Static<Schema> {
  if (bytes.length > MAX_CONFIG_BYTES)
    throw new UserError(`${path}: the file is larger than ${MAX_CONFIG_BYTES / 1024 / 1024} MB`);
  const text = decodeText(bytes);
  checkEncoding(bytes, text, path);
  checkSyntax(text, path);
  const parsed: unknown = parse(text, [], DIALECT);
  const value = parsed === undefined ? {} : parsed;
  const fault = schemaFault(schema, value);
  if (fault) throw configError(bytes, path, fault.field, fault.complaint);
  return value as Static<Schema>;
}

/** The error for a field of a file, as `path, line 3: "a.b[0]" complaint`. */
export function configError(bytes: Uint8Array, path: string, field: string[], complaint: string): UserError {
  return new UserError(`${path}, line ${lineOf(decodeText(bytes), field)}: ${fieldName(field)} ${complaint}`);
}

export interface Fault {
  field: string[];
  /** What follows the field's name in a message. */
  complaint: string;
}

/** The first way in which a value breaks its schema. `message` names the field and gives the complaint. */
export function schemaFault(schema: TSchema, value: unknown): (Fault & { message: string }) | undefined {
  if (Check(schema, value)) return undefined;
  const error = innermost(Errors(schema, value).First() as ValueError);
  const field = pointerSteps(error.path);
  const complaint = complaintOf(error);
  return { field, complaint, message: `${fieldName(field)} ${complaint}` };
}

export function fieldName(field: string[]): string {
  const name = field.map((step, at) => (/^\d+$/.test(step) ? `[${step}]` : at ? `.${step}` : step)).join("");
  return name ? `"${name}"` : "the top level";
}

/** A letter that is misread would change a rule or a path in silence, and be lost when a setting is saved. */
function checkEncoding(bytes: Uint8Array, text: string, path: string): void {
  try {
    new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true }).decode(bytes);
  } catch {
    const line = text.slice(0, text.indexOf("\ufffd")).split("\n").length;
    throw new UserError(`${path}, line ${line}: a character cannot be read. Save the file as UTF-8`);
  }
}

function causeOf(code: ParseErrorCode, token: string): string {
  if (token.startsWith("```")) return "a Markdown fence; remove the lines with ```";
  if (/^(NaN|Infinity|True|False|None|undefined)$/.test(token))
    return `${token} is not JSON; write a number, true or false, or leave the field out`;
  return SYNTAX_FAULTS[code];
}

function checkSyntax(text: string, path: string): void {
  const fail = (line: number, column: number, cause: string): never => {
    throw new UserError(`${path}, line ${line + 1}, column ${column + 1}: ${cause}`);
  };
  let depth = 0;
  const enter = (_offset: number, _length: number, line: number, column: number): void => {
    if (++depth > MAX_CONFIG_DEPTH) fail(line, column, `nested more than ${MAX_CONFIG_DEPTH} levels deep`);
  };
  const leave = (): void => void depth--;
  visit(
    text,
    {
      onObjectBegin: enter,
      onArrayBegin: enter,
      onObjectEnd: leave,
      onArrayEnd: leave,
      onObjectProperty: (name, _offset, _length, line, column) => {
        if (name === "__proto__") fail(line, column, '"__proto__" cannot be used as a name');
      },
      onError: (code, offset, length, line, column) =>
        fail(line, column, causeOf(code, text.slice(offset, offset + length))),
    },
    DIALECT,
  );
}

/** Of a union's members, the one meant is the one whose `type` matches, or else that the value got furthest into. */
function innermost(error: ValueError): ValueError {
  const members = error.errors.map((member) => [...member]);
  const isWrongTag = ({ path }: ValueError): boolean => path === `${error.path}/type`;
  const meant = members.filter((faults) => !faults.some(isWrongTag));
  const tags = members.flatMap((faults) => faults.find(isWrongTag) ?? []);
  if (meant.length === 0 && tags[0]?.value !== undefined)
    return {
      ...(tags[0] as ValueError),
      type: ValueErrorType.Union,
      schema: { ...error.schema, anyOf: tags.map(({ schema }) => schema) },
    };
  const deepest = (meant.length > 0 ? meant.flatMap((faults) => faults[0] ?? []) : tags)
    .map(innermost)
    .sort((a, b) => b.path.split("/").length - a.path.split("/").length)[0];
  return deepest && (deepest.path !== error.path || error.type === ValueErrorType.Intersect) ? deepest : error;
}

function complaintOf({ type, schema, value, message }: ValueError): string {
  if (type === ValueErrorType.ObjectRequiredProperty) return "is missing";
  if (type === ValueErrorType.ObjectAdditionalProperties) return "is not a known field";
  const wanted = type === ValueErrorType.Union ? `expected ${choices(schema)}` : message.replace(/^E/, "e");
  // A string may be a credential in the wrong field, so only a short one is quoted.
  const found = typeof value === "object" || String(value).length > 11 ? kindOf(value) : JSON.stringify(value);
  return `is wrong: ${wanted}, found ${found}`;
}

function choices(schema: TSchema): string {
  if (schema.anyOf) return (schema.anyOf as TSchema[]).map(choices).join(" or ");
  if ("const" in schema) return JSON.stringify(schema.const);
  return "minimum" in schema ? `${schema.type} from ${schema.minimum}` : schema.type;
}

function kindOf(value: unknown): string {
  if (value === null) return "null";
  if (typeof value === "object") return Array.isArray(value) ? "an array" : "an object";
  return `a ${typeof value}`;
}

/** The line of a field, or of the nearest value around it when the field is missing. */
function lineOf(text: string, field: string[]): number {
  let node: Node | undefined = parseTree(text, [], DIALECT);
  for (const step of field) {
    const child = node && findNodeAtLocation(node, [node.type === "array" ? Number(step) : step]);
    if (!child) break;
    node = child;
  }
  return text.slice(0, node?.offset ?? 0).split(/\r\n?|\n/).length;
}
