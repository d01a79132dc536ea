import type { TSchema } from "@sinclair/typebox";
import { Errors, type ValueError, ValueErrorType } from "@sinclair/typebox/errors";
import { fieldName, type JsonSchema } from "./schema.ts";

function explain({ type, schema, value, message }: ValueError): string {
  if (value === undefined) return "is required";
  if (type !== ValueErrorType.Union) return message.replace(/^./, (first) => first.toLowerCase());
  const choices = schema.anyOf.map((choice: JsonSchema) => JSON.stringify(choice.const) ?? choice.type ?? "a choice");
  return `expected one of ${choices.join(", ")}`;
}

export function typeBoxProblems(schema: TSchema, args: unknown): string[] {
  return [...Errors(schema, args)]
    .filter((error) => error.type !== ValueErrorType.StringFormatUnknown)
    .map((error) => `${fieldName(error.path)}: ${explain(error)}`);
}
