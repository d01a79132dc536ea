import { appendFileSync, mkdirSync, readFileSync, realpathSync } from "node:fs";
import { dirname } from "node:path";
import { lock } from "proper-lockfile";
import writeFileAtomic from "write-file-atomic";
import { applyConfigEdit } from "../../events/common/config-edit.ts";
import { decodeText } from "../../events/common/config-text.ts";
import { messageOf, UserError } from "../../events/common/errors.ts";

/** Long enough for another process's refresh to time out, or for a dead one's lock to go stale. */
const PATIENCE = { retries: 500, factor: 1.5, minTimeout: 10, maxTimeout: 100 };

/** Changes one field of a private JSON file, and keeps its comments, its other fields and any link to it. */
export async function editLocked<Value>(
  path: string,
  field: string | string[],
  read: () => Value,
  change: (current: Value) => Promise<Value>,
): Promise<Value> {
  const failure = (error: unknown): never => {
    throw new UserError(`Cannot write ${path}: ${messageOf(error)}`);
  };
  const { target, release } = await acquire(path).catch(failure);
  try {
    const current = read();
    const next = await change(current);
    if (next !== current) await save(target, field, next).catch(failure);
    return next;
  } finally {
    await release().catch(() => {});
  }
}

async function acquire(path: string): Promise<{ target: string; release: () => Promise<void> }> {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  appendFileSync(path, "", { mode: 0o600 });
  const target = realpathSync(path);
  // A process that was suspended may find its lock taken. It still saves: its token is the only valid one.
  return {
    target,
    release: await lock(target, { stale: 10_000, update: 1000, retries: PATIENCE, onCompromised: () => {} }),
  };
}

async function save(target: string, field: string | string[], value: unknown): Promise<void> {
  const text = applyConfigEdit(decodeText(readFileSync(target)), { path: [field].flat(), value });
  writeFileAtomic.sync(target, text, { mode: 0o600 });
}
