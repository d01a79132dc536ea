import { UserError } from "../../events/errors.ts";
import { FullFold } from "../../projections/state.ts";
import { readLog } from "../journal/reader.ts";
import { type Copy, copyOfPath } from "./copy.ts";

/** What a new session takes from the file at `path`, which is only read. */
export async function forkSource(path: string, afterRecord?: number): Promise<Copy & { warnings: string[] }> {
  return readLog(path, (log) => {
    const fold = new FullFold(log.header);
    for (const record of log.records()) {
      if (afterRecord !== undefined && record.seq > afterRecord) break;
      fold.apply(record);
    }
    const { seq, branch } = fold.state;
    if (afterRecord !== undefined && afterRecord > seq)
      throw new UserError(`${path} has no record ${afterRecord}: its last is ${seq}.`);
    return { ...copyOfPath(fold.tree, branch.leafId), warnings: log.damage.map((problem) => `${path}: ${problem}.`) };
  });
}
