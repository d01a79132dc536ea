import type { TSchema } from "@sinclair/typebox";
import { type Fields, isRecord } from "../../events/common/json.ts";
import { textResult } from "../../events/content.ts";
import type { ToolResult } from "../../events/messages.ts";
import type { Tool } from "../tool.ts";
import { clipLine } from "../truncate.ts";
import { stringIn, toolResultOf } from "./result.ts";
import { soundSchema } from "./schema.ts";

/** A tool as its server lists it. Only the name has been checked. */
export type ListedTool = Fields & { name: string };

export interface CallOptions {
  signal?: AbortSignal;
  onProgress?(progress: { progress: number; total?: number; message?: string }): void;
}

/** One MCP server, as its tools see it. */
export interface McpOperations {
  readonly name: string;
  callTool(tool: ListedTool, args: Fields, options: CallOptions): Promise<Fields>;
  /** A request that changes nothing, so that it may be sent again. */
  read(method: string, params: Fields, options: CallOptions): Promise<Fields>;
}

const MAX_DESCRIPTION_LENGTH = 16_000;
const MAX_PROGRESS_LENGTH = 500;

/** What a script gets from a call, around the tool's own structured result. */
function resultSchemaOf({ outputSchema }: ListedTool): object {
  const { $defs, definitions, ...structuredContent } = isRecord(outputSchema) ? outputSchema : {};
  const fields = { type: { type: "string" }, text: { type: "string" } };
  const content = { type: "array", items: { type: "object", properties: fields, required: ["type"] } };
  const properties = { content, ...(outputSchema ? { structuredContent } : {}), isError: { type: "boolean" } };
  return { type: "object", properties, required: ["content"], $defs, definitions };
}

/** `access` is left at `any` whatever the server claims, so that a call is never run again after a crash. */
export function createMcpTool(name: string, listed: ListedTool, server: McpOperations): Tool {
  const description = stringIn(listed.description) || stringIn(listed.title) || `${listed.name} of ${server.name}`;
  return {
    name,
    description: clipLine(description, MAX_DESCRIPTION_LENGTH).toWellFormed(),
    parameters: soundSchema(listed.inputSchema) as TSchema,
    outputSchema: resultSchemaOf(listed),
    annotations: isRecord(listed.annotations) ? listed.annotations : undefined,
    callableWhileInactive: true,
    async execute(args, context): Promise<ToolResult> {
      const onProgress: CallOptions["onProgress"] = ({ progress, total, message = "" }) => {
        const text = `${progress}${total === undefined ? "" : `/${total}`} ${message}`;
        context.progress(textResult(clipLine(text.trim(), MAX_PROGRESS_LENGTH)));
      };
      const reply = await server.callTool(listed, args as Fields, { signal: context.signal, onProgress });
      return toolResultOf(reply, server.name, context.model);
    },
  };
}
