import { UserError } from "../../events/common/errors.ts";
import type { Entry } from "../../events/entries.ts";
import type { Guards } from "../../events/guards.ts";
import type { Exported } from "../../projections/export/passages.ts";
import { FullFold } from "../../projections/state.ts";
import { Tree } from "../../projections/tree.ts";
import { statOf } from "../../tools/files/local.ts";
import { mapTexts, maskerOf } from "../../tools/secrets.ts";
import { firstProblems, headerIn, newHeader, readLog } from "../kernel/index.ts";
import { type Copy, copyOfPath } from "./copy.ts";
import { entriesOfPiSession, piHeaderAt } from "./pi-file.ts";
import { withFile } from "./with-file.ts";

export interface ReadSession extends Exported {
  isPi: boolean;
  guards?: Guards;
  warnings: string[];
}

function warningsOf(path: string, problems: readonly string[]): string[] {
  return problems.map((problem) => `${path}: ${problem}.`);
}

function readOwn(path: string, afterRecord?: number): ReadSession {
  return readLog(path, (log) => {
    const fold = new FullFold(log.header);
    for (const record of log.records()) {
      if (afterRecord !== undefined && record.seq > afterRecord) break;
      fold.apply(record);
    }
    const { seq, branch, header, name } = fold.state;
    if (afterRecord !== undefined && afterRecord > seq)
      throw new UserError(`${path} has no record ${afterRecord}: its last is ${seq}.`);
    return {
      header,
      name,
      tree: fold.tree,
      leafId: branch.leafId,
      isPi: false,
      guards: fold.state.activity.guards,
      warnings: warningsOf(path, firstProblems(log.damage)),
    };
  });
}

/** The whole of a reprise or Pi session, which is only read. */
export function readSession(path: string, afterRecord?: number): ReadSession {
  if (statOf(path)?.isFile() === false) throw new UserError(`${path} is not a file.`);
  if (withFile(path, headerIn)) return readOwn(path, afterRecord);
  const header = piHeaderAt(path);
  if (!header) throw new UserError(`${path} is not a session of reprise or Pi: line 1 is not a session header.`);
  if (afterRecord !== undefined) throw new UserError(`${path} is a Pi session, which has no records to fork at.`);
  const problems: string[] = [];
  const entries = [...entriesOfPiSession(path, header, problems)];
  const tree = new Tree();
  for (const entry of entries) tree.add(entry);
  return {
    header: newHeader({ id: header.id, at: header.at, cwd: header.cwd, parent: path }),
    name: entries.findLast((entry) => entry.type === "name")?.name || undefined,
    tree,
    leafId: entries.at(-1)?.id ?? null,
    isPi: true,
    warnings: warningsOf(path, problems),
  };
}

/** Pi masks no credentials. */
function* masked(entries: Iterable<Entry>, secrets: readonly string[]): Generator<Entry> {
  const mask = maskerOf(secrets);
  for (const entry of entries) yield mapTexts(entry, mask) as Entry;
}

/** A log's current branch, as the rest stays within reach there, or all of a Pi session. */
export function copyOf({ isPi, tree, leafId, guards }: ReadSession, secrets: readonly string[]): Copy {
  return isPi ? { entries: masked(tree.entries(), secrets) } : { ...copyOfPath(tree, leafId), guards };
}

/** What a new session takes from the file at `path`. Its warnings are known once its entries have been taken. */
export async function forkSource(
  path: string,
  afterRecord?: number,
  secrets: readonly string[] = [],
): Promise<Copy & { warnings(): string[] }> {
  const header = afterRecord === undefined ? piHeaderAt(path) : undefined;
  if (!header) {
    const session = readSession(path, afterRecord);
    return { ...copyOf(session, secrets), warnings: () => session.warnings };
  }
  const problems: string[] = [];
  const entries = masked(entriesOfPiSession(path, header, problems), secrets);
  return { entries, warnings: () => warningsOf(path, problems) };
}
