import { crc32 } from "node:zlib";
import type { Entry } from "../../../events/entries.ts";
import { entriesOf, withEntries } from "../../../projections/branch.ts";
import type { SessionState } from "../../../projections/state.ts";
import { type OpenFile, PRIVATE_FILE, readRange, sidecarBytes, sidecarValue } from "./disk.ts";
import type { Position } from "./reader.ts";

/** Raise it whenever `SessionState`, or the way it is folded, changes. Older snapshots are then passed over. */
const SNAPSHOT_VERSION = 3;
const WITNESS_BYTES = 4096;

export interface Snapshot {
  state: SessionState;
  position: Position;
}

interface Stored extends Snapshot {
  entries: Entry[];
  witness: number;
}

export function snapshotPath(log: string): string {
  return `${log}.snapshot`;
}

/** Ties a snapshot to its log: the log's first bytes, and those that end at the snapshot. */
function witnessOf(log: OpenFile, { offset }: Position): number {
  const length = Math.min(WITNESS_BYTES, offset);
  return crc32(readRange(log, offset - length, length), crc32(readRange(log, 0, length)));
}

/** A snapshot only saves time, so failing to write one is no error. */
export function saveSnapshot(log: OpenFile, path: string, { state, position }: Snapshot): void {
  const { last: _last, ...branch } = state.branch;
  const temporary = `${snapshotPath(path)}.new`;
  try {
    const stored: Stored = {
      state: { ...state, branch },
      entries: entriesOf(state.branch),
      position,
      witness: witnessOf(log, position),
    };
    log.disk.writeFileSync(temporary, sidecarBytes(SNAPSHOT_VERSION, stored), { mode: PRIVATE_FILE });
    log.disk.renameSync(temporary, snapshotPath(path));
  } catch {}
}

/** The snapshot beside a log, if it is whole and belongs to that log. */
export function loadSnapshot(log: OpenFile, path: string): Snapshot | undefined {
  try {
    const stored = sidecarValue<Stored>(SNAPSHOT_VERSION, log.disk.readFileSync(snapshotPath(path)));
    if (!stored) return undefined;
    const { state, entries, position, witness } = stored;
    if (witness !== witnessOf(log, position)) return undefined;
    return { state: { ...state, branch: withEntries(state.branch, entries) }, position };
  } catch {
    return undefined;
  }
}
