import { crc32 } from "node:zlib";
import type { Entry } from "../../../events/entries.ts";
import { entriesOf, withEntries } from "../../../projections/branch.ts";
import type { SessionState } from "../../../projections/state.ts";
import { type OpenFile, PRIVATE_FILE, piecesOf, sidecarBytes, sidecarValue } from "./disk.ts";
import type { Position } from "./reader.ts";

/** Raise it whenever `SessionState`, or the way it is folded, changes. Older snapshots are then passed over. */
const SNAPSHOT_VERSION = 5;

export interface Snapshot extends Mark {
  state: SessionState;
}

/** The place in its log for which a snapshot stands. */
export interface Mark {
  position: Position;
  /** The checksum of the log up to that position. */
  checksum: number;
}

interface Stored extends Snapshot {
  entries: Entry[];
}

export function snapshotPath(log: string): string {
  return `${log}.snapshot`;
}

/** The checksum of a log's first bytes, going on from a snapshot of fewer. */
function checksumOf(log: OpenFile, length: number, earlier?: Mark): number {
  let checksum = earlier?.checksum ?? 0;
  for (const [piece] of piecesOf(log, earlier?.position.offset ?? 0, length)) checksum = crc32(piece, checksum);
  return checksum;
}

/**
 * Reading a long log for its checksum would cost what the snapshot saves. So a writer that closes a log stamps the
 * snapshot with the time of the log's last change, which no editor can set back. While they agree, nothing has changed.
 */
export function sealSnapshot({ disk, fd }: OpenFile, path: string): void {
  try {
    const changedAt = disk.fstatSync(fd).ctimeMs / 1000;
    disk.utimesSync(snapshotPath(path), changedAt, changedAt);
  } catch {}
}

function isSealed({ disk, fd }: OpenFile, path: string): boolean {
  return Math.abs(disk.statSync(snapshotPath(path)).mtimeMs - disk.fstatSync(fd).ctimeMs) < 0.01;
}

/** A snapshot only saves time, so failing to write one is no error. */
export function saveSnapshot(
  log: OpenFile,
  path: string,
  { state, position }: Omit<Snapshot, "checksum">,
  earlier?: Mark,
): Mark | undefined {
  const { last: _last, ...branch } = state.branch;
  const temporary = `${snapshotPath(path)}.new`;
  try {
    const checksum = checksumOf(log, position.offset, earlier);
    const stored: Stored = {
      state: { ...state, branch },
      entries: entriesOf(state.branch),
      position,
      checksum,
    };
    log.disk.writeFileSync(temporary, sidecarBytes(SNAPSHOT_VERSION, stored), { mode: PRIVATE_FILE });
    // Written in the same tick as the log, it would pass for sealed.
    log.disk.utimesSync(temporary, 0, 0);
    log.disk.renameSync(temporary, snapshotPath(path));
    return { position, checksum };
  } catch {
    return earlier;
  }
}

/** The snapshot beside a log, if it is whole and the log is as it was. Any other is deleted: it may hold what was blanked. */
export function loadSnapshot(log: OpenFile, path: string): Snapshot | undefined {
  try {
    const stored = sidecarValue<Stored>(SNAPSHOT_VERSION, log.disk.readFileSync(snapshotPath(path)));
    const fits = stored && (isSealed(log, path) || stored.checksum === checksumOf(log, stored.position.offset));
    if (!fits) return dropSnapshot(log, path);
    const { state, entries, position, checksum } = stored;
    return { state: { ...state, branch: withEntries(state.branch, entries) }, position, checksum };
  } catch {
    return undefined;
  }
}

export function dropSnapshot({ disk }: OpenFile, path: string): undefined {
  disk.rmSync(snapshotPath(path), { force: true });
}
