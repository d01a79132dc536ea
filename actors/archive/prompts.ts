import { textOf } from "../../events/content.ts";
import type { LogRecord } from "../../events/records.ts";
import { saidIn, withSkillNamed } from "../../projections/overview.ts";
import { headerIn, linesOf } from "../kernel/index.ts";
import { type CachedScan, scanLogs } from "./folder-cache.ts";
import { logsIn, type SessionStore } from "./locate.ts";
import { withFile } from "./with-file.ts";

const MAX_OF_A_SESSION = 200;
const MAX_PROMPTS = 2000;
/** A longer one was pasted, and would fill the cache. */
const MAX_CHARS = 10_000;
const PROMPT_LINE = /"role":"user"|"shell\.started"/;

interface PastPrompt {
  text: string;
  at: number;
}

function promptsIn(line: string): PastPrompt[] {
  try {
    const { at, event }: LogRecord = JSON.parse(line);
    if (event.type === "shell.started")
      return [{ at, text: `${event.excludeFromContext ? "!!" : "!"}${event.command}` }];
    return saidIn(event).flatMap(({ role, content, timestamp }) =>
      role === "user" ? { at: timestamp, text: withSkillNamed(textOf(content)) } : [],
    );
  } catch {
    return [];
  }
}

/** Null for a file that is no log. */
export const PROMPTS: CachedScan<{ cwd: string; prompts: PastPrompt[] } | null> = {
  file: "prompts.cache",
  version: 1,
  scan: (path) =>
    withFile(path, (file) => {
      const found = headerIn(file);
      if (!found) return null;
      const prompts: PastPrompt[] = [];
      for (const { text } of linesOf(file, found.start.offset))
        if (PROMPT_LINE.test(text)) prompts.push(...promptsIn(text));
      const kept = prompts.filter(({ text }) => text.trim() && text.length <= MAX_CHARS);
      return { cwd: found.header.cwd, prompts: kept.slice(-MAX_OF_A_SESSION) };
    }),
};

/** What the user has sent in the sessions of `cwd`, the latest first. It comes from the logs, and goes with them. */
export async function pastPrompts(store: SessionStore, cwd: string): Promise<string[]> {
  const logs = await scanLogs(PROMPTS, logsIn(store, cwd));
  const prompts = logs.flatMap(([, log]) => (log?.cwd === cwd ? log.prompts.toReversed() : []));
  return [...new Set(prompts.sort((a, b) => b.at - a.at).map(({ text }) => text))].slice(0, MAX_PROMPTS);
}
