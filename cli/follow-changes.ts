import type { Session } from "../actors/sdk/index.ts";
import { lazy } from "../events/common/lazy.ts";
import type { Entry } from "../events/entries.ts";

const lineOnChanges = lazy(() => import("./run-changes.ts"), "lineOnChanges");

/** Calls `tell` at the end of each run that changed files, with one line on them. */
export function followChanges(session: Session, tell: (line: string) => void): void {
  let entries: Entry[] = [];
  session.follow((news) => {
    for (const { happening, added } of news.record ? news.changes : []) {
      if (happening.type === "trace.started") entries = [];
      entries.push(...added.filter((entry) => "changes" in entry && (entry.changes?.length || entry.did?.unrecorded)));
      if (happening.type === "trace.settled" && entries.length)
        return lineOnChanges(session, entries.splice(0)).then(
          (line) => void (line && tell(line)),
          () => {},
        );
    }
    return undefined;
  });
}
