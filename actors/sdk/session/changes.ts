// What a live session has changed in files: showing it, and taking it back without moving.
import { resolve } from "node:path";
import { type Entry, type FileChange, UNKEPT } from "../../../events/entries.ts";
import type { FilesRestored } from "../../../events/events.ts";
import {
  changesOf,
  isSameVersion,
  lastPromptIn,
  type Restoration,
  restorationsBetween,
  restorationsOf,
} from "../../../projections/file-changes.ts";
import { type NetChange, netChanges } from "../../../projections/history/steps.ts";
import { type FileDiff, fileDiff } from "../../archive/index.ts";
import { keyOf, type Project, type SessionActor } from "../../kernel/index.ts";
import { kernelOf } from "./kernel-of.ts";
import { applyChanges } from "./navigation.ts";
import type { Session } from "./session.ts";

/** All of the current branch, or only what came since its last prompt. */
export type DiffScope = "branch" | "prompt";

function changesIn(actor: SessionActor, scope: DiffScope): FileChange[] {
  const entries = actor.tree().pathTo(actor.state.branch.leafId);
  const start = scope === "prompt" ? entries.indexOf(lastPromptIn(entries) as Entry) : 0;
  return entries.slice(Math.max(0, start)).flatMap(changesOf);
}

/** With the file as it is now in place of the version that the session left. */
function untilNow(change: NetChange, { files }: Project): { change: NetChange; bytes?: Uint8Array } {
  try {
    if (change.after?.startsWith(UNKEPT)) return { change };
    const { bytes, mode } = files.read(change.path) ?? {};
    const after = bytes ? keyOf(bytes) : null;
    return { change: { ...change, after, modeAfter: mode, hasGap: change.hasGap || after !== change.after }, bytes };
  } catch {
    return { change };
  }
}

export async function diffOf(actor: SessionActor, project: Project, scope: DiffScope): Promise<FileDiff[]> {
  const diffs: FileDiff[] = [];
  for (const recorded of netChanges(changesIn(actor, scope))) {
    const { change, bytes } = untilNow(recorded, project);
    const { before, after, modeBefore, modeAfter } = change;
    if (isSameVersion({ key: before, mode: modeBefore }, { key: after, mode: modeAfter })) continue;
    diffs.push(await fileDiff(change, (key) => (key === after && bytes) || project.versions.get(key)));
  }
  return diffs;
}

/** Restores files where the session stands, and leaves those alone that hold somebody else's work too. */
async function restoreInPlace(actor: SessionActor, restorations: Restoration[]): Promise<FilesRestored> {
  const changes = restorations.flatMap(({ path, expected: [left], wanted, hasGap, ignored }): FileChange[] =>
    left && !hasGap
      ? [{ path, before: left.key, after: wanted.key, modeBefore: left.mode, modeAfter: wanted.mode, ignored }]
      : [],
  );
  const done = changes.length ? await applyChanges(actor, changes) : { restored: [], skipped: [] };
  const reason = "something else changed it between the agent's changes";
  const mixed = restorations.flatMap(({ path, hasGap }) =>
    hasGap ? { path: resolve(actor.state.cwd, path), reason } : [],
  );
  return { ...done, skipped: [...done.skipped, ...mixed] };
}

export function takeBack(actor: SessionActor, path: string, scope: DiffScope): Promise<FilesRestored> {
  const { cwd } = actor.state;
  const changes = changesIn(actor, scope).filter((change) => resolve(cwd, change.path) === resolve(cwd, path));
  return restoreInPlace(actor, restorationsOf(changes, []));
}

/** For a fork. The session that is left records it, so that it too knows what became of its files. */
export async function bringFilesTo(session: Session, toId: string | null): Promise<FilesRestored> {
  await session.abort();
  return restoreInPlace(kernelOf(session), restorationsBetween(session.tree(), session.state.branch.leafId, toId));
}
