import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { dollars } from "../../../events/common/wording.ts";
import type { Usage } from "../../../events/messages.ts";
import { actorOf } from "../../../projections/inspect/headline.ts";
import type { Frame, Span } from "../../../projections/inspect/timeline.ts";
import { amount, duration } from "../../../projections/inspect/words.ts";
import type { Moment } from "../model/recording.ts";
import { classes, Enlarge, type Viewing } from "./parts.tsx";
import { VirtualList } from "./virtual-list.tsx";

const ROW_PX = 22;
const PHASE_NAMES = {
  idle: "waits",
  waiting: "until the first token",
  streaming: "streaming",
  asking: "waits for approval",
  running: "runs",
};

function percent({ from, to }: Frame, at: number): number {
  return Math.max(0, Math.min((100 * (at - from)) / Math.max(to - from, 1), 100));
}

function promptTokens({ input, cacheRead, cacheWrite }: Usage): number {
  return input + cacheRead + cacheWrite;
}

function Bar({ span, now }: { span: Span; now?: number }): VNode {
  const { frame, phases, end } = span;
  return (
    <span class="bar">
      {phases.map(({ phase, at }, nth) => {
        const until = phases[nth + 1]?.at ?? end?.at ?? frame.to;
        const left = percent(frame, at);
        const style = { left: `${left}%`, width: `${percent(frame, until) - left}%` };
        return (
          <i
            key={`${phase}${nth}`}
            class={phase}
            style={style}
            title={`${duration(until - at)} ${PHASE_NAMES[phase]}`}
          />
        );
      })}
      {now !== undefined && <u style={{ left: `${percent(frame, now)}%` }} />}
    </span>
  );
}

function Row({ view, span, moment, current }: Viewing & { span: Span; moment: Moment; current?: Span }): VNode {
  const { start, end, usage, firstTokenMs } = span;
  const { seq, at } = moment.record;
  // The second click goes to the end, where the reply or the result is.
  const go = (): void => view.goToSeq(seq === start.seq && end ? end.seq : start.seq);
  return (
    <button
      type="button"
      class={classes("span", `of-${span.kind}`, span.trouble, start.seq > seq && "future", !span.depth && "root")}
      aria-current={span === current}
      onClick={go}
    >
      <span class="what" style={{ paddingLeft: `${span.depth * 12}px` }} title={span.detail}>
        <b>{span.title}</b> {span.detail}
      </span>
      <Bar span={span} now={span.frame === current?.frame ? at : undefined} />
      <span>{end ? end.at > start.at && duration(end.at - start.at) : "…"}</span>
      <span>{firstTokenMs !== undefined && duration(firstTokenMs)}</span>
      <span title={usage && `${amount(usage.cacheRead)} from the cache`}>
        {usage?.totalTokens ? amount(promptTokens(usage)) : ""}
      </span>
      <span>{usage?.totalTokens ? amount(usage.output) : ""}</span>
      <span>{usage?.cost.total ? dollars(usage.cost.total) : ""}</span>
    </button>
  );
}

export function Waterfall({ view, moment }: Viewing & { moment: Moment }): VNode {
  const { spans, byName } = view.recording.outline.timeline;
  const { seq, event } = moment.record;
  const focus = useMemo(() => {
    const own = byName.get(actorOf(event));
    if (own && own.kind !== "trace") return spans.indexOf(own);
    return Math.max(
      0,
      spans.findLastIndex(({ start }) => start.seq <= seq),
    );
  }, [seq, spans.length]);
  const current = spans[focus];
  return (
    <section class="pane waterfall" aria-label="Waterfall">
      <div class="span pane-head">
        <span class="what">
          <Enlarge view={view} pane="waterfall" /> Waterfall
        </span>
        <span class="axis">
          <span>0</span>
          <span>{current && duration(current.frame.to - current.frame.from)}</span>
        </span>
        <span>Time</span>
        <span title="Time to first token">TTFT</span>
        <span title="Tokens in, cached ones too">In</span>
        <span title="Tokens out">Out</span>
        <span>Cost</span>
      </div>
      <VirtualList
        count={spans.length}
        rowPx={ROW_PX}
        focus={focus}
        row={(nth): VNode => <Row key={nth} view={view} span={spans[nth] as Span} moment={moment} current={current} />}
      />
    </section>
  );
}
