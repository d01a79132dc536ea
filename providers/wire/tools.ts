import { memo } from "../../events/common/memo.ts";
import type { ModelRequest, ToolSpec } from "../../events/model.ts";

type Schema = ToolSpec["parameters"];

/** A tool's schema with a plain object at its root, as every API demands. Calls are still checked against the original. */
export const objectSchema: (tool: ToolSpec) => Schema = memo(withObjectRoot);

function withObjectRoot({ parameters }: ToolSpec): Schema {
  const { anyOf, oneOf, allOf, $schema: _dialect, ...root } = parameters;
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
