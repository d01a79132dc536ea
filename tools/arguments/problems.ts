import { Kind, type TSchema } from "@sinclair/typebox";
import { isRecord } from "../../events/common/json.ts";
import { conforms } from "../../events/common/schema-check.ts";

/** What is wrong with some arguments, each problem opening with its field. */
export async function problemsOf(schema: TSchema, args: unknown): Promise<string[]> {
  if (!isRecord(args)) return ["arguments: expected an object"];
  if (Kind in schema) {
    try {
      return conforms(schema, args) ? [] : (await import("./typebox-problems.ts")).typeBoxProblems(schema, args);
    } catch {
      // TypeBox throws at parts that it did not build, such as `Type.Unsafe`. They are still JSON Schema.
    }
  }
  return (await import("./json-schema-problems.ts")).jsonSchemaProblems(schema, args);
}
