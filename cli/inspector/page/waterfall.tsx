import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { dollars } from "../../../events/common/wording.ts";
import { promptOf } from "../../../projections/bill.ts";
import { actorOf } from "../../../projections/inspect/headline.ts";
import { type Frame, hasRun, recordsOf, type Span, timesOf } from "../../../projections/inspect/spans.ts";
import { amount, duration } from "../../../projections/inspect/words.ts";
import type { Moment } from "../model/recording.ts";
import { classes, Enlarge, type Viewing } from "./parts.tsx";
import type { View } from "./view.ts";
import { type Row, VirtualList } from "./virtual-list.tsx";

const ROW_PX = 24;
const PHASE_NAMES = {
  idle: "waits",
  waiting: "until the first token",
  streaming: "streaming",
  asking: "waits for you",
  running: "runs",
};

function percent({ from, to }: Frame, at: number): number {
  return Math.max(0, Math.min((100 * (at - from)) / Math.max(to - from, 1), 100));
}

/** How long it worked. The log does not say when a process died, so then it is the least that is certain. */
export function timeWords(span: Span, view: View): string {
  const { workMs } = timesOf(span, view.recording.outline.timeline.now);
  if (!hasRun(span)) return "";
  if (!span.end && !view.openEnding) return "…";
  return span.isCut || !span.end ? `≥ ${duration(workMs)}` : workMs || span.call ? duration(workMs) : "";
}

export function SpanName({ view, span }: Viewing & { span: Span }): VNode {
  const ending = span.end ? span.ending : view.openEnding;
  return (
    <>
      <b>{span.title}</b> {ending && <em>{ending}</em>} {span.rewritten && <em>rewritten</em>} {span.detail}
    </>
  );
}

function Bar({ span, now }: { span: Span; now?: number }): VNode {
  const { frame, phases, end } = span;
  return (
    <span class="bar">
      {phases.map(({ phase, at }, nth) => {
        const until = phases[nth + 1]?.at ?? end?.at ?? frame.to;
        const left = percent(frame, at);
        const style = { left: `${left}%`, width: `${percent(frame, until) - left}%` };
        return <i key={nth} class={phase} style={style} title={`${duration(until - at)} ${PHASE_NAMES[phase]}`} />;
      })}
      {now !== undefined && <u style={{ left: `${percent(frame, now)}%` }} />}
    </span>
  );
}

function Axis({ frame }: { frame?: Frame }): VNode {
  return (
    <span class="axis">
      <span>0</span>
      <span>{frame && duration(frame.to - frame.from)}</span>
    </span>
  );
}

function spanRow(span: Span, view: View, { record: { seq, at } }: Moment, current?: Span): Row {
  const { start, usage, firstTokenMs, trouble } = span;
  const { waitMs } = timesOf(span, view.recording.outline.timeline.now);
  const time = timeWords(span, view);
  return {
    class: classes("span", `of-${span.kind}`, trouble, start.seq > seq && "future", !span.depth && "root"),
    content: (
      <>
        <span class="what" style={{ paddingLeft: `${span.depth * 12}px` }} title={span.detail}>
          <SpanName view={view} span={span} />
        </span>
        <Bar span={span} now={span.frame === current?.frame ? at : undefined} />
        <span class="time" title={time.replace("≥", "At least")}>
          {time}
        </span>
        <span class="wait">{firstTokenMs !== undefined ? duration(firstTokenMs) : waitMs > 0 && duration(waitMs)}</span>
        <span class="tokens" title={usage && `${amount(usage.cacheRead)} from the cache`}>
          {usage?.totalTokens ? amount(promptOf(usage)) : ""}
        </span>
        <span class="tokens">{usage?.totalTokens ? amount(usage.output) : ""}</span>
        <span class="cost">{usage?.cost.total ? dollars(usage.cost.total) : ""}</span>
      </>
    ),
  };
}

function scaleRow(frame: Frame): Row {
  const content = (
    <>
      <span class="what">new scale</span>
      <Axis frame={frame} />
    </>
  );
  return { class: "span scale", content };
}

/** The spans, with a frame of its own wherever the scale changes. */
function rowsOf(spans: readonly Span[]): (Span | Frame)[] {
  return spans.flatMap((span, nth) => (nth && span.frame !== spans[nth - 1]?.frame ? [span.frame, span] : span));
}

export function Waterfall({ view, moment }: Viewing & { moment: Moment }): VNode {
  const { spans, byName } = view.recording.outline.timeline;
  const { seq, event } = moment.record;
  const rows = useMemo(() => rowsOf(spans), [spans.length]);
  const current = useMemo(() => {
    const own = byName.get(actorOf(event));
    return own && own.kind !== "trace" ? own : (spans.findLast(({ start }) => start.seq <= seq) ?? spans[0]);
  }, [seq, spans.length]);
  const spanAt = (nth: number): Span | undefined => rows.slice(nth, nth + 2).find((row) => "kind" in row);
  // The second pick goes to the end, where the reply or the result is.
  const onPick = (nth: number): void => {
    const { first, last } = recordsOf(spanAt(nth) as Span);
    view.goToSeq(seq === first ? last : first);
  };
  const head = (nth: number): VNode => (
    <div class="span pane-head">
      <span class="what">
        <Enlarge view={view} pane="waterfall" /> Waterfall
      </span>
      <Axis frame={spanAt(nth)?.frame} />
      <span title="For a call, only the time in which it ran">Time</span>
      <span title="For a call, until it ran. For the model, until its first token">Wait</span>
      <span class="tokens" title="Tokens in, cached ones too">
        In
      </span>
      <span class="tokens" title="Tokens out">
        Out
      </span>
      <span class="cost">Cost</span>
    </div>
  );
  const row = (nth: number): Row => {
    const item = rows[nth] as Span | Frame;
    return "kind" in item ? spanRow(item, view, moment, current) : scaleRow(item);
  };
  const list = { count: rows.length, focus: current ? rows.indexOf(current) : 0, row, head, onPick };
  return (
    <section class="pane waterfall" aria-label="Waterfall">
      <VirtualList label="Runs, turns and calls" rowPx={ROW_PX} {...list} />
    </section>
  );
}
