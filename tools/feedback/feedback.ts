import { asContent } from "../../events/content.ts";
import type { ToolResult } from "../../events/messages.ts";
import type { FileChange, Tool } from "../tool.ts";
import type { Checker, CheckerHost } from "./checker.ts";

/** Makes the tools that change files report the errors that they introduce. Nothing loads before the first change. */
export class Feedback {
  readonly #host: CheckerHost;
  /** Missing until then. */
  checker?: Checker;

  constructor(host: CheckerHost) {
    this.#host = host;
  }

  wrap(tool: Tool): Tool {
    if (tool.access !== "write") return tool;
    const execute: Tool["execute"] = async (args, context): Promise<ToolResult> => {
      const changes: FileChange[] = [];
      const beforeChange = (change: FileChange): Promise<void> => {
        changes.push(change);
        return context.beforeChange(change);
      };
      const result = await tool.execute(args, { ...context, beforeChange });
      if (result.isError || changes.length === 0) return result;
      // The change is made. A check that fails must not make it look undone.
      const report = await this.#check(changes, context.signal).catch(() => undefined);
      if (!report) return result;
      const details = { ...(result.details as object), newErrors: report };
      return { ...result, content: [...result.content, ...asContent(report)], details };
    };
    return { ...tool, execute };
  }

  async #check(changes: FileChange[], signal: AbortSignal): Promise<string | undefined> {
    const { Checker } = await import("./checker.ts");
    this.checker ??= new Checker(this.#host);
    return this.checker.check(changes, signal);
  }
}
