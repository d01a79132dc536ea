import type { Fields } from "../../../events/common/json.ts";
import { asContent, textOf } from "../../../events/content.ts";
import type { ToolResult } from "../../../events/messages.ts";
import type { Tool, ToolContext } from "../../../tools/tool.ts";
import type { ToolStanding } from "../../sdk/index.ts";
import type { Extension, ToolDefinition } from "./extension.ts";
import { adviceOn, explained } from "./imports.ts";
import type { ExtensionRuntime } from "./runtime.ts";

/** Lets a built-in tool that an extension wraps find its call again, by the signal that is passed on to it. */
export const runningCalls: WeakMap<AbortSignal, ToolContext> = new WeakMap();

const isForScripts = ({ exposure }: ToolDefinition): boolean => exposure === "codemode" || exposure === "deferred";

export function standingOf(definition: ToolDefinition): ToolStanding | undefined {
  if (definition.exposure === "hidden") return undefined;
  if (isForScripts(definition)) return "reserve";
  return definition.defaultActive === false ? "builtin" : "active";
}

function nestedCalls(runtime: ExtensionRuntime, call: ToolContext): object {
  let made = 0;
  return {
    signal: call.signal,
    get tools(): Tool[] {
      const { tools } = runtime.session;
      return tools.all().filter(({ name }) => typeof tools.reach(name, true) !== "string");
    },
    async executeTool(
      name: string,
      args: Fields,
      options: { onUpdate?(partial: ToolResult): void } = {},
    ): Promise<Fields> {
      const id = `${call.toolCallId}/${++made}`;
      const stop = runtime.session.subscribe((event) => {
        if (event.type === "tool_execution_update" && event.toolCallId === id) options.onUpdate?.(event.partialResult);
      });
      const result = await call.callTool(name, args).finally(stop);
      const toolCall = { type: "toolCall", id, name, arguments: args };
      return { toolCall, result: structuredClone(result), isError: result.isError ?? false };
    },
  };
}

/** Extensions also give plain text, or no content at all. */
function resultOf(given: Partial<ToolResult> | string | undefined): ToolResult {
  return typeof given === "string"
    ? { content: asContent(given) }
    : { ...given, content: asContent(given?.content ?? []) };
}

function withAdvice(result: ToolResult): ToolResult {
  const advice = result.isError && adviceOn(textOf(result.content));
  return advice ? { ...result, content: [...result.content, ...asContent(advice)] } : result;
}

export function toolOf(runtime: ExtensionRuntime, extension: Extension, definition: ToolDefinition): Tool {
  const { name, description, parameters, promptSnippet, promptGuidelines, prepareArguments, deadlineMs } = definition;
  const { exposure, namespace, annotations, outputSchema } = definition;
  return {
    ...{ name, description, parameters, promptSnippet, promptGuidelines, prepareArguments, deadlineMs },
    ...{ exposure: exposure === "hidden" ? undefined : exposure, namespace, annotations, outputSchema },
    access: definition.access,
    subjects: definition.subjects,
    sequential: definition.executionMode === "sequential",
    callableWhileInactive: isForScripts(definition),
    async execute(args, call): Promise<ToolResult> {
      runningCalls.set(call.signal, call);
      const onUpdate = (partial: ToolResult): void => call.progress(resultOf(partial));
      const result = await runtime
        .run(
          extension,
          async (context) => definition.execute(call.toolCallId, args, call.signal, onUpdate, context),
          nestedCalls(runtime, call),
        )
        .catch((error) => Promise.reject(explained(error)));
      await runtime.sent();
      return withAdvice(resultOf(result));
    },
  };
}

/** What `pi.getAllTools` lists. */
export function describeTools(runtime: ExtensionRuntime): Fields[] {
  return runtime.session.tools.all().map((tool) => {
    const { name, description, parameters, promptGuidelines, namespace, outputSchema } = tool;
    const builtIn = { path: `<builtin:${name}>`, source: "builtin", scope: "temporary", origin: "top-level" };
    return {
      ...{ name, description, parameters, promptGuidelines, namespace, outputSchema },
      exposure: tool.exposure ?? "direct",
      annotations: tool.annotations ?? (tool.access === "read" ? { readOnlyHint: true } : undefined),
      sourceInfo: runtime.extensions.find(({ tools }) => tools.has(name))?.sourceInfo ?? builtIn,
    };
  });
}
