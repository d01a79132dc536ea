import { isRecord } from "../../events/common/json.ts";
import { textOf } from "../../events/content.ts";
import type { ToolResult } from "../../events/messages.ts";
import { unlessAborted } from "../mcp/abortable.ts";
import { roomIn } from "../output/caps.ts";
import type { Tool, ToolContext } from "../tool.ts";
import { Lookup } from "./lookup.ts";
import { ModelCalls } from "./models.ts";
import { contentOf } from "./output.ts";
import type { Printed, Setup } from "./protocol.ts";
import { runInSandbox } from "./sandbox.ts";
import { scriptNameOf, signatureOf } from "./signatures.ts";
import { scriptOf } from "./source.ts";
import type { CodemodeOperations } from "./tool.ts";

/** How long a script that names no `timeout_ms` may compute. */
const COMPUTE_MS = 30_000;

type Methods = Record<string, (...args: unknown[]) => Promise<unknown>>;

const entryOf = (tool: Tool): Setup["tools"][number] => ({ name: scriptNameOf(tool), description: signatureOf(tool) });

/** What a call resolves to in a script. */
function resolutionOf({ content, structuredContent, isError }: ToolResult): unknown {
  if (structuredContent !== undefined) return structuredContent;
  if (isError) throw new Error(textOf(content));
  const image = content.find(({ type }) => type === "image");
  return image ? { ...image, note: textOf(content) } : textOf(content);
}

/** Only a script that names them waits for all the tools, or for the whole log to be read. */
async function setupFor(code: string, { catalogue, storeChanges }: CodemodeOperations): Promise<Setup> {
  const listsAll = code.includes("ALL_TOOLS");
  if (listsAll || /\bin tools\b|\(tools\)/.test(code)) await catalogue.awaitAll();
  const store = new Map<string, string>();
  for (const change of /load|store/.test(code) ? storeChanges() : []) {
    for (const [key, value] of Object.entries(change.set ?? {})) store.set(key, JSON.stringify(value));
    for (const key of change.delete ?? []) store.delete(key);
  }
  const tools = catalogue.tools().map((tool) => (listsAll ? entryOf(tool) : { name: tool.name, description: "" }));
  return { tools, store: [...store] };
}

function methodsOf(
  lookup: Lookup,
  models: ModelCalls,
  call: (name: string, args: Record<string, unknown>) => Promise<ToolResult>,
): Methods {
  return {
    async callTool(given, args): Promise<unknown> {
      const { name } = await lookup.tool(String(given));
      if (args != null && !isRecord(args)) throw new Error(`${name} takes one object, with its arguments by name.`);
      return resolutionOf(await call(name, args ?? {}));
    },
    api: (...topics) => lookup.api(topics),
    searchTools: async (query, options) => (await lookup.search({ ...(options as object), query }, 8)).map(entryOf),
    describeTool: (name) => lookup.describeTool(String(name)),
    describeNamespace: (name) => lookup.describeNamespace(String(name)),
    getModelsOfType: (type, provider) => models.list(type, provider, false),
    getAvailableOfType: (type, provider) => models.list(type, provider, true),
    getModelOfType: async (type, provider, id) =>
      (await models.list(type, provider, false)).find((model) => model.id === id),
    classify: (model, context) => models.classify(model, context),
    generateImages: () => Promise.reject(new Error("reprise has no image models.")),
  };
}

export async function runCode(
  source: string,
  context: ToolContext,
  operations: CodemodeOperations,
): Promise<ToolResult> {
  const startedAt = performance.now();
  const { code, maxOutputTokens, timeoutMs } = scriptOf(source);
  const stop = new AbortController();
  const abort = (): void => stop.abort("The script was aborted.");
  if (context.signal.aborted) abort();
  context.signal.addEventListener("abort", abort);
  const deadline = timeoutMs && setTimeout(() => stop.abort(`The script timed out after ${timeoutMs} ms.`), timeoutMs);

  const outputs: Printed[] = [];
  const calls: string[] = [];
  const models = new ModelCalls(operations.models, context);
  const methods = methodsOf(new Lookup(operations.catalogue), models, (name, args) => {
    // A call that was waiting for its server does not start once its script is over.
    stop.signal.throwIfAborted();
    calls.push(name);
    return context.callTool(name, args);
  });
  try {
    const { error, change } = await runInSandbox(
      {
        code,
        computeMs: timeoutMs ? Infinity : COMPUTE_MS,
        ...(await unlessAborted(setupFor(code, operations), context.signal)),
      },
      {
        signal: stop.signal,
        onOutput: (output) => outputs.push(output),
        answer: async (method, args) => methods[method]?.(...args),
      },
    );
    if (change) operations.changeStore(change);
    const seconds = (performance.now() - startedAt) / 1000;
    const content = contentOf({ outputs, error, calls, seconds }, maxOutputTokens, roomIn(context.model));
    return { content, usage: models.usage, ...(error !== undefined && { isError: true }) };
  } finally {
    clearTimeout(deadline);
    abort();
  }
}
