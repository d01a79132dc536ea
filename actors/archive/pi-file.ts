import { UserError } from "../../events/common/errors.ts";
import { NEWEST_PI_VERSION, type PiHeader, PiSessionFold, piHeaderFrom } from "../../projections/pi/read-session.ts";
import { statOf } from "../../tools/files/local.ts";
import { linesOf, readRange } from "../kernel/index.ts";
import type { Copy } from "./copy.ts";
import { withFile } from "./with-file.ts";

const LONGEST_HEADER_BYTES = 1 << 16;

/** The header of the file at `path`, if that is a Pi session. */
export function piHeaderAt(path: string): PiHeader | undefined {
  if (!statOf(path)?.isFile()) return undefined;
  const start = withFile(path, (file) => readRange(file, 0, LONGEST_HEADER_BYTES).toString());
  return piHeaderFrom(start.trimStart().split("\n", 1)[0] ?? "");
}

/** Every branch of a Pi session. The file is only read. */
export function readPiSession(path: string, header: PiHeader): Copy & { problems: string[] } {
  if (!(header.version <= NEWEST_PI_VERSION))
    throw new UserError(
      `${path} is a Pi session of version ${header.fields.version}. reprise reads versions 1 to ${NEWEST_PI_VERSION}.`,
    );
  const fold = new PiSessionFold(header);
  withFile(path, (file) => {
    let [lineNumber, isPastHeader] = [0, false];
    for (const { text, fault } of linesOf(file)) {
      lineNumber++;
      if (fault) fold.problems.push(`line ${lineNumber} was left out: ${fault}`);
      else if (isPastHeader) fold.read(text, lineNumber);
      isPastHeader ||= /\S/.test(text);
    }
  });
  fold.finish();
  return fold;
}

export function folderOfPiSession(path: string): string | undefined {
  return piHeaderAt(path)?.cwd;
}
