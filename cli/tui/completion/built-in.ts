import type { App } from "../app.ts";
import type { CompletionProvider, Suggestions } from "./provider.ts";

/** Commands and their arguments, `@` for a search of the project, and Tab for a path. */
export function builtInCompletion(app: App): CompletionProvider {
  return {
    async getSuggestions(lines, cursorLine, cursorCol, { force = false, signal }): Promise<Suggestions | null> {
      const [{ suggest }] = await Promise.all([import("./suggest.ts"), app.ready]);
      const before = (lines[cursorLine] ?? "").slice(0, cursorCol);
      return suggest(app, before, { isFirstLine: cursorLine === 0, force, signal });
    },
    applyCompletion(
      lines,
      cursorLine,
      cursorCol,
      { value },
      prefix,
    ): ReturnType<CompletionProvider["applyCompletion"]> {
      const line = lines[cursorLine] ?? "";
      const before = line.slice(0, cursorCol - prefix.length) + value;
      const after = line.slice(cursorCol);
      const joined = before + (value.endsWith(" ") && after.startsWith(" ") ? after.slice(1) : after);
      return { lines: lines.with(cursorLine, joined), cursorLine, cursorCol: before.length };
    },
  };
}
