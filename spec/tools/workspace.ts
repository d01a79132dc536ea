import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { messageOf } from "../../events/common/errors.ts";
import { errorResult, textOf } from "../../events/content.ts";
import type { Message, ToolResult } from "../../events/messages.ts";
import { prepareArguments } from "../../tools/arguments.ts";
import { type BuiltinToolOptions, createBuiltinTools } from "../../tools/builtin.ts";
import type { FileChange, ToolContext } from "../../tools/tool.ts";
import { scratchFolder } from "../support/home.ts";

/** A folder with some files, and the built-in tools called as a session calls them. */
export function workspace(files: Record<string, string | Buffer> = {}, options: Partial<BuiltinToolOptions> = {}) {
  const cwd = options.cwd ?? scratchFolder();
  const history: Message[] = [];
  const changes: FileChange[] = [];
  let tools = createBuiltinTools({ ...options, cwd });
  const path = (name: string) => join(cwd, name);
  const put = (name: string, content: string | Buffer) => {
    fs.mkdirSync(dirname(path(name)), { recursive: true });
    fs.writeFileSync(path(name), content);
  };
  for (const [name, content] of Object.entries(files)) put(name, content);

  async function call(name: string, raw: Record<string, unknown>, overrides: Partial<ToolContext> = {}) {
    const tool = tools.find((candidate) => candidate.name === name)!;
    const context: ToolContext = {
      toolCallId: "call",
      cwd,
      model: undefined,
      signal: new AbortController().signal,
      progress() {},
      history: () => history,
      seenVersion: (names) =>
        history.flatMap((message: any) => message.details?.seen ?? []).findLast(({ path }) => names.includes(path))
          ?.version,
      beforeChange: async (change) => void changes.push(change),
      callTool: async () => errorResult("No other tools here."),
      ...overrides,
    };
    const prepared = await prepareArguments(tool, raw);
    const result: ToolResult =
      "error" in prepared
        ? errorResult(prepared.error)
        : await tool.execute(prepared.args, context).catch((error) => errorResult(messageOf(error)));
    const isError = result.isError ?? false;
    history.push({ ...result, role: "toolResult", toolCallId: "call", toolName: name, isError, timestamp: 0 });
    return {
      ...(result as ToolResult & { details: any; structuredContent: any }),
      isError,
      text: textOf(result.content),
    };
  }

  return {
    cwd,
    path,
    put,
    call,
    changes,
    history,
    bytes: (name: string) => fs.readFileSync(path(name)),
    text: (name: string) => fs.readFileSync(path(name), "utf8"),
    exists: (name: string) => fs.existsSync(path(name)),
    edit: (name: string, oldText: string, newText: string) =>
      call("edit", { path: name, edits: [{ oldText, newText }] }),
    /** New tools with the same conversation, as after a resume. */
    restart() {
      tools = createBuiltinTools({ ...options, cwd });
    },
  };
}

export const PATIENTLY = { timeout: 30_000, interval: 20 };
