import { readFileSync, type Stats, statSync } from "node:fs";
import type { Static, TSchema } from "@sinclair/typebox";
import { MAX_CONFIG_BYTES, parseConfig } from "../../events/common/config-text.ts";
import { codeOf, messageOf, UserError } from "../../events/common/errors.ts";

/** What is at a path, through links. Nothing, if it cannot be reached. */
export function statOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** The bytes of a file, if there is one. A pipe or a device is refused, since reading it may never end. */
export function readIfPresent(path: string, maxBytes: number = MAX_CONFIG_BYTES): Uint8Array | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return undefined;
    if (!stats.isFile()) throw new Error("it is not a regular file");
    if (stats.size > maxBytes) throw new Error(`it is larger than ${maxBytes / 1024 / 1024} MB`);
    return readFileSync(path);
  } catch (error) {
    if (codeOf(error) === "ENOTDIR") return undefined;
    throw new UserError(`${path} cannot be read: ${messageOf(error)}`);
  }
}

export function readConfig<Schema extends TSchema>(path: string, schema: Schema): Static<Schema> | undefined {
  const bytes = readIfPresent(path);
  return bytes && parseConfig(bytes, schema, path);
}
