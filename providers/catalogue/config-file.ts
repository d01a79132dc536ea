import { readFileSync } from "node:fs";
import { codeOf, messageOf, UserError } from "../../events/common/errors.ts";

/** The bytes of a file that need not exist. */
export function readOptional(path: string): Uint8Array | undefined {
  try {
    return readFileSync(path);
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw new UserError(`Cannot read ${path}: ${messageOf(error)}`);
  }
}
