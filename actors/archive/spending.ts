import { type SessionSpending, spendingIn } from "../../projections/stats.ts";
import { headerAt, readLog } from "../kernel/index.ts";
import { type CachedScan, scanLogs } from "./folder-cache.ts";
import { movedTo } from "./last-folder.ts";
import { logsIn, type SessionStore } from "./locate.ts";

/** Null for a file that is no log. */
export const SPENDING: CachedScan<(SessionSpending & { damagedLines: number }) | null> = {
  file: "spending.cache",
  version: 2,
  scan: (path) =>
    headerAt(path)
      ? readLog(path, (log) => ({ ...spendingIn(log.header, log.records()), damagedLines: log.damage.length }))
      : null,
};

/** What every session of a store has spent, and the logs whose figures may lack something. Those that moved to `cwd` count there. */
export async function readSpending(
  store: SessionStore,
  cwd?: string,
): Promise<{ sessions: SessionSpending[]; damaged: string[] }> {
  const scanned = await scanLogs(SPENDING, logsIn(store));
  const moved = new Set(cwd && movedTo(store, [cwd]));
  return {
    sessions: scanned.flatMap(([path, session]) =>
      session && cwd && moved.has(path) ? { ...session, project: cwd } : (session ?? []),
    ),
    damaged: scanned.flatMap(([path, session]) => (session?.damagedLines ? [path] : [])),
  };
}
