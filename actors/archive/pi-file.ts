import { UserError } from "../../events/common/errors.ts";
import type { Entry } from "../../events/entries.ts";
import { NEWEST_PI_VERSION, type PiHeader, PiSessionFold, piHeaderFrom } from "../../projections/pi/read-session.ts";
import { statOf } from "../../tools/files/local.ts";
import { firstProblems, linesOf, openForReading, readRange } from "../kernel/index.ts";
import { withFile } from "./with-file.ts";

const LONGEST_HEADER_BYTES = 1 << 16;

/** The header of the file at `path`, if that is a Pi session. */
export function piHeaderAt(path: string): PiHeader | undefined {
  if (!statOf(path)?.isFile()) return undefined;
  const start = withFile(path, (file) => readRange(file, 0, LONGEST_HEADER_BYTES).toString());
  return piHeaderFrom(start.trimStart().split("\n", 1)[0] ?? "");
}

/** The entries of every branch of a Pi session, as they are read. What was wrong is added to `problems` at the end. */
export function* entriesOfPiSession(path: string, header: PiHeader, problems: string[]): Generator<Entry> {
  if (!(header.version <= NEWEST_PI_VERSION))
    throw new UserError(
      `${path} is a Pi session of version ${header.fields.version}. reprise reads versions 1 to ${NEWEST_PI_VERSION}.`,
    );
  const fold = new PiSessionFold(header);
  const file = openForReading(path);
  try {
    let [lineNumber, isPastHeader] = [0, false];
    for (const { text, fault } of linesOf(file)) {
      lineNumber++;
      if (fault) fold.problems.push(`line ${lineNumber} was left out: ${fault}`);
      else if (isPastHeader) fold.read(text, lineNumber);
      isPastHeader ||= /\S/.test(text);
      yield* fold.entries.splice(0);
    }
  } finally {
    file.disk.closeSync(file.fd);
  }
  fold.finish();
  yield* fold.entries;
  problems.push(...firstProblems(fold.problems));
}

export function folderOfPiSession(path: string): string | undefined {
  return piHeaderAt(path)?.cwd;
}
