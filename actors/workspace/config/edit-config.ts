import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import type { Static, TSchema } from "@sinclair/typebox";
import { lock } from "proper-lockfile";
import writeFileAtomic from "write-file-atomic";
import { applyConfigEdit, type ConfigEdit } from "../../../events/common/config-edit.ts";
import { decodeText, parseConfig } from "../../../events/common/config-text.ts";
import { messageOf, UserError } from "../../../events/common/errors.ts";
import { readIfPresent } from "../../../tools/files/local.ts";
import { realPath } from "../../../tools/files/paths.ts";

export type { ConfigEdit };

/** Waits for longer than a dead owner's lock takes to go stale. */
const LOCKING = { realpath: false, stale: 5000, retries: { retries: 80, minTimeout: 10, maxTimeout: 150 } };

/**
 * Changes fields of a JSON file as it is now, keeping its comments and layout, and returns its new value.
 * A file that is broken, or that the change would break, is left as it is.
 */
export async function editConfig<Schema extends TSchema>(
  file: string,
  schema: Schema,
  plan: (current: Static<Schema>) => ConfigEdit[],
): Promise<Static<Schema>> {
  try {
    await mkdir(dirname(file), { recursive: true, mode: 0o700 });
    const release = await lock(realPath(file), { ...LOCKING, onCompromised: () => {} });
    try {
      const before = readIfPresent(file) ?? new Uint8Array();
      const text = decodeText(before);
      if (text.includes("\ufffd")) throw new Error("save it as UTF-8 first");
      const after = Buffer.from(plan(parseConfig(before, schema, file)).reduce(applyConfigEdit, text));
      const value = parseConfig(after, schema, file);
      if (!after.equals(before)) await writeFileAtomic(file, after);
      return value;
    } finally {
      await release();
    }
  } catch (error) {
    throw error instanceof UserError ? error : new UserError(`${file} cannot be changed: ${messageOf(error)}`);
  }
}
