import type { App } from "../app.ts";
import type { CompletionProvider, Suggestions } from "./provider.ts";

/** Time for the key that was typed to be drawn. */
const AFTER_KEY_MS = 30;

/** Lists the project while the user writes, so that the first `@` need not wait for that. */
export function readyCompletion(app: App): void {
  const list = async (): Promise<void> => {
    const [{ listAhead }] = await Promise.all([import("./files.ts"), app.ready]);
    listAhead(app.session.cwd);
  };
  setTimeout(() => list().catch(() => {}), AFTER_KEY_MS).unref();
}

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
