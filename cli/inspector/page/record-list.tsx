import type { TargetedKeyboardEvent, VNode } from "preact";
import { oneLine } from "../../../events/common/wording.ts";
import type { LogRecord } from "../../../events/records.ts";
import { actorOf, eventLine } from "../../../projections/inspect/headline.ts";
import { entryLine } from "../../../projections/inspect/words.ts";
import { marksOf } from "../model/outline.ts";
import type { Recording } from "../model/recording.ts";
import { countUpTo } from "../model/sorted.ts";
import { Actor, type Viewing } from "./parts.tsx";
import { type Row, VirtualList } from "./virtual-list.tsx";

const ROW_PX = 42;
/** More than fits, but not much more: text that is cut off is laid out all the same. */
const LINE_CHARS = 64;

/** A record about a call says which call, and one about a move says where to. */
export function lineOf({ event }: LogRecord, { outline, folds }: Recording): string {
  const target = event.type === "move.requested" && folds.tree.get(event.toId);
  if (target) return `${eventLine(event)}, to: ${entryLine(target)}`;
  const span = outline.timeline.byName.get(actorOf(event));
  if (span?.kind !== "tool") return eventLine(event);
  return event.type === "tool.prepared" && !event.args
    ? `${span.title} ${span.rewritten?.was ?? span.detail}`
    : `${span.title}: ${eventLine(event)}`;
}

function rowOf(record: LogRecord, recording: Recording): Row {
  const content = (
    <>
      <span class="seq">{record.seq}</span>
      <span class="type">
        {record.event.type}
        {marksOf(record).map((mark) => (
          <i key={mark} class={`mark-${mark}`} title={mark} />
        ))}
      </span>
      <Actor name={actorOf(record.event)} />
      <span class="line">{oneLine(lineOf(record, recording), LINE_CHARS)}</span>
    </>
  );
  return { class: "record", content };
}

export function RecordList({ view }: Viewing): VNode {
  const { query, matches, index, recording } = view;
  const onKeyDown = (event: TargetedKeyboardEvent<HTMLInputElement>): void => {
    if (event.key === "Enter") view.jump(view.matches, event.shiftKey ? -1 : 1);
    else if (event.key === "Escape") view.search("");
    else return;
    // The next letter is a key of the page again.
    event.preventDefault();
    document.querySelector<HTMLElement>(".records .scroller")?.focus();
  };
  const indexAt = (nth: number): number => (query ? (matches[nth] as number) : nth);
  return (
    <nav class="pane records" aria-label="Records">
      <div class="pane-head">
        <input
          type="search"
          placeholder="Search the log  /"
          aria-label="Search the log"
          value={query}
          onInput={(event): void => view.search(event.currentTarget.value)}
          onKeyDown={onKeyDown}
        />
      </div>
      {query && !matches.length && <p class="pending">No record holds that text.</p>}
      <VirtualList
        label="Records"
        onPick={(nth): void => view.go(indexAt(nth))}
        onArrow={(nth): void => view.scrub(() => view.go(indexAt(nth)))}
        count={query ? matches.length : recording.length}
        rowPx={ROW_PX}
        focus={query ? Math.max(0, countUpTo(matches, index) - 1) : index}
        row={(nth): Row => rowOf(recording.log.records[indexAt(nth)] as LogRecord, recording)}
      />
    </nav>
  );
}
