import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import type { Static, TSchema } from "@sinclair/typebox";
import { applyEdits, type FormattingOptions, modify } from "jsonc-parser";
import { lock } from "proper-lockfile";
import writeFileAtomic from "write-file-atomic";
import { decodeText, parseConfig } from "../../events/config-text.ts";
import { messageOf, UserError } from "../../events/errors.ts";
import { readIfPresent, realPath } from "./files.ts";

/** A `value` of `undefined` removes the field. A last step of -1 appends to an array. */
export interface ConfigEdit {
  path: (string | number)[];
  value: unknown;
}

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
      const after = Buffer.from(edited(decodeText(before), plan(parseConfig(before, schema, file)), file));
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

function edited(text: string, edits: ConfigEdit[], file: string): string {
  if (text.includes("\ufffd")) throw new UserError(`${file} cannot be changed: save it as UTF-8 first`);
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const formattingOptions: FormattingOptions = { insertSpaces: indent[0] === " ", tabSize: indent.length };
  return edits.reduce(
    (current, { path, value }) => applyEdits(current, modify(current, path, value, { formattingOptions })),
    text.trim() ? text : "{}\n",
  );
}
