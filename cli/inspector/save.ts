import { createReadStream, statSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { createGzip } from "node:zlib";
import writeFileAtomic from "write-file-atomic";
import { headerAt } from "../../actors/kernel/index.ts";
import { codeOf, messageOf, UserError } from "../../events/common/errors.ts";
import { pageFor } from "./html.ts";

/** Writes the page with the log inside it. Like a log, the file is for its owner's eyes. */
export async function saveInspector(logPath: string, file: string): Promise<void> {
  const existing = statSync(file, { throwIfNoEntry: false });
  if (existing && !existing.isFile()) throw new UserError(`${file} is not a file.`);
  if (headerAt(file)) throw new UserError(`${file} is a session's log. Choose another name for the page.`);
  const packed = await buffer(createReadStream(logPath).compose(createGzip()));
  const page = await pageFor(logPath, packed.toString("base64"));
  await writeFileAtomic(file, page, { mode: 0o600 }).catch((error) => {
    const cause = codeOf(error) === "ENOENT" ? "its folder does not exist" : messageOf(error);
    throw new UserError(`${file} cannot be written: ${cause}.`);
  });
}
