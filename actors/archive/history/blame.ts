import { hash } from "node:crypto";
import { readFileSync, realpathSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { UserError } from "../../../events/common/errors.ts";
import { blame, timelineOf } from "../../../projections/history/blame.ts";
import { isAgents, type Step } from "../../../projections/history/steps.ts";
import { linesOf as splitLines } from "../../../tools/edit/lines.ts";
import { decodeText, looksBinary, utf16Of } from "../../../tools/files/encoding.ts";
import { ancestorsOf, attempt } from "../../../tools/files/paths.ts";
import { readWhole } from "../../../tools/files/regular.ts";
import { headerAt } from "../../kernel/index.ts";
import type { SessionStore } from "../locate.ts";
import { type Strand, strandsOf } from "./project-logs.ts";
import { type Place, readHistory, storedVersions } from "./read.ts";

export interface BlamedLine {
  line: number;
  text: string;
  /** The rest is there only for a line that the agent wrote. */
  session?: string;
  record?: number;
  at?: number;
  model?: string;
  tool?: string;
  prompt?: string;
}

type SessionStep = Step & { session: string };

/** A change of line endings leaves a line its author. */
const textLines = (bytes: Uint8Array): string[] =>
  splitLines(decodeText(bytes)).map((line) => line.replace(/\r?\n$/, ""));

/** With absolute paths, since sessions may have run in different folders. */
function stepsIn(log: string, place: Place, home?: string): SessionStep[] {
  const { steps, header, cwd } = readHistory(log, place);
  const root = home ?? realpathSync(cwd);
  return steps.map((step) => ({
    ...step,
    session: header.id,
    changes: step.changes.map((change) => ({ ...change, path: resolve(root, change.path) })),
  }));
}

/** For each line of a file, the step of these sessions that wrote it. */
function ownersIn({ logs, home }: Strand, path: string, bytes: Uint8Array, place: Place): (SessionStep | undefined)[] {
  const key = hash("sha256", bytes);
  const unread = new Set(logs.filter((log) => headerAt(log)));
  let steps: SessionStep[] = [];
  let timeline = timelineOf(steps, path, key);
  // Only logs that mention the file are parsed. An earlier name or version that turns up brings in more.
  const sought = new Set<string>();
  for (let clues = [basename(path), key]; clues.length; ) {
    for (const clue of clues) sought.add(clue);
    for (const log of unread) {
      const text = readFileSync(log);
      if (!clues.some((clue) => text.includes(JSON.stringify(clue).slice(1)))) continue;
      unread.delete(log);
      steps = steps.concat(stepsIn(log, place, home));
    }
    timeline = timelineOf(
      steps.sort((a, b) => a.at - b.at),
      path,
      key,
    );
    const [first] = timeline;
    const source = first?.step.changes.find(({ before }) => before && before === first.change.before);
    clues = [basename(source?.path ?? path), first?.change.before ?? first?.change.after ?? key].filter(
      (clue) => !sought.has(clue),
    );
  }
  const versions = storedVersions(place.agentDir);
  return blame(timeline, key, (wanted) => {
    const version = wanted === key ? bytes : versions.get(wanted);
    return version && textLines(version);
  });
}

export async function blameFile(given: string, store: SessionStore, place: Place): Promise<BlamedLine[]> {
  const bytes = await attempt("read", given, () => readWhole(given));
  if (looksBinary(bytes) && !utf16Of(bytes)) throw new UserError(`${given} is not a text file.`);
  const path = realpathSync(given);
  const folders = [path, given].flatMap((file) => ancestorsOf(dirname(file)));
  // Worktrees change a file side by side, so each has a history of its own.
  const claims = strandsOf(store, folders).map((strand) => ownersIn(strand, path, bytes, place));
  return textLines(bytes).map((text, index) => {
    const step = claims.find((owners) => owners[index])?.[index];
    if (!step || !isAgents(step)) return { line: index + 1, text };
    const { session, seq, at, model, call, prompt } = step;
    return { line: index + 1, text, session, record: seq, at, model, tool: call.name, prompt };
  });
}
