import type { ComponentChildren, VNode } from "preact";
import { useMemo } from "preact/hooks";
import { costWords, dollars } from "../../../events/common/wording.ts";
import { LOSSES, type Loss, PARTS, type Part } from "../../../projections/bill.ts";
import { findingsOf } from "../../../projections/inspect/findings.ts";
import { OCCUPATIONS, type Occupation, recordsOf, type Span } from "../../../projections/inspect/spans.ts";
import { amount, duration, plural } from "../../../projections/inspect/words.ts";
import { addressOf } from "./address.ts";
import { classes, Figures, Panel, Section, Some, type Viewing } from "./parts.tsx";
import { Plots, upsetAddress, upsetWords } from "./plots.tsx";
import { SpanName, timeWords } from "./waterfall.tsx";

const FIRST_SHOWN = 5;

interface Line {
  href?: string;
  kind?: string;
  name: ComponentChildren;
  figure: string;
  /** From 0 to 1. */
  share?: number;
}

function Lines<Item>(props: { title: string; items: readonly Item[]; line(item: Item): Line; first?: number }): VNode {
  const { title, items, line, first = FIRST_SHOWN } = props;
  const show = (item: Item, nth: number): VNode => {
    const { href, kind, name, figure, share = 0 } = line(item);
    return (
      <a key={nth} class={classes("finding", kind)} href={href} style={{ "--share": String(share) }}>
        <span class="what">{name}</span>
        <span>{figure}</span>
      </a>
    );
  };
  return (
    <Section title={title}>
      {!items.length && <p class="quiet">None.</p>}
      <Some items={items} first={first} show={show} />
    </Section>
  );
}

function endAddress(span: Span | undefined): string | undefined {
  return span && addressOf({ seq: recordsOf(span).last, tab: "record" });
}

function largestFirst<Key extends string>(sums: Partial<Record<Key, number>>): [Key, number][] {
  return (Object.entries(sums) as [Key, number][]).filter(([, sum]) => sum > 0).sort(([, a], [, b]) => b - a);
}

function Money({ view }: Viewing): VNode {
  const { bill, upsets, dearest } = view.recording.folds.spending;
  const { cacheLost: _, ...parts } = bill.parts;
  const total = view.recording.folds.latest.totals.usage.cost.total;
  const line = ([cause, cost]: [Part | Loss, number]): Line => {
    const upset = upsets.filter((one) => one.cause === cause).sort((a, b) => b.cost - a.cost)[0];
    const seq = dearest[cause as Part]?.seq;
    return {
      href: upset ? upsetAddress(upset) : addressOf({ seq, tab: "request" }),
      kind: upset ? "mark-cache" : "of-turn",
      name: upset ? `Cache lost: ${LOSSES[upset.cause]}` : PARTS[cause as Part],
      figure: dollars(cost),
      share: cost / total,
    };
  };
  return <Lines title="Money" items={largestFirst<Part | Loss>({ ...parts, ...bill.losses })} line={line} first={20} />;
}

export function Overview({ view }: Viewing): VNode {
  const { outline, folds, length, isFolded: isCounted } = view.recording;
  const { spans, time, longest, now } = outline.timeline;
  const found = useMemo(() => findingsOf(spans, now), [length]);
  const { usage } = folds.latest.totals;
  const workedMs = Object.values(time).reduce((sum, ms) => sum + ms, 0);
  const last = found.runs.at(-1);
  const outcome = last && (last.end ? (last.ending ?? "completed") : (view.openEnding ?? "running"));
  const spanLine = (span: Span, figure: string): Line => ({
    href: endAddress(span),
    kind: classes(`of-${span.kind}`, span.trouble),
    name: <SpanName view={view} span={span} />,
    figure,
  });
  const spent = ({ usage }: Span): string =>
    usage?.cost.total ? dollars(usage.cost.total) : usage?.totalTokens ? `${amount(usage.totalTokens)} tokens` : "";
  const timeLine = ([occupation, ms]: [Occupation, number]): Line => ({
    href: addressOf({ seq: longest[occupation]?.seq, tab: "record" }),
    kind: "of-trace",
    name: OCCUPATIONS[occupation],
    figure: duration(ms),
    share: ms / workedMs,
  });
  return (
    <Panel label="Overview" class="overview">
      <h2 class={classes("outcome", outcome)}>
        {last ? (
          <a href={endAddress(last)}>{`The last run ${last.end || view.openEnding ? "ended:" : "is"} ${outcome}`}</a>
        ) : (
          "No run yet"
        )}
      </h2>
      <Figures
        of={{
          "at work": duration(workedMs),
          cost: isCounted ? costWords(usage) : "…",
          tokens: isCounted ? amount(usage.totalTokens) : "…",
          [found.runs.length === 1 ? "run" : "runs"]: amount(found.runs.length),
          turns: amount(found.turns),
          calls: amount(found.calls),
        }}
      />
      <div class="columns">
        <Lines title="Time" items={largestFirst(time)} line={timeLine} first={20} />
        {isCounted && usage.cost.total > 0 && <Money view={view} />}
      </div>
      {isCounted ? <Plots view={view} /> : <p class="pending">Counting the money…</p>}
      <div class="columns">
        <Lines
          title="Slowest calls"
          items={found.slowest}
          line={(span): Line => spanLine(span, timeWords(span, view))}
        />
        <Lines title="Dearest turns" items={found.dearest} line={(span): Line => spanLine(span, spent(span))} />
        <Lines title="Errors" items={found.errors} line={(span): Line => spanLine(span, `#${recordsOf(span).last}`)} />
        <Lines
          title="Repeated calls"
          items={found.repeats}
          line={(alike): Line => spanLine(alike.at(-1) as Span, plural(alike.length, "time"))}
        />
        <Lines
          title="History paid for again"
          items={isCounted ? folds.spending.upsets.toSorted((a, b) => b.cost - a.cost) : []}
          line={(upset): Line => ({
            href: upsetAddress(upset),
            name: upsetWords(upset),
            figure: upset.cost ? dollars(upset.cost) : `#${upset.seq}`,
          })}
        />
        <Lines title="Runs" items={found.runs} line={(span): Line => spanLine(span, spent(span))} />
      </div>
    </Panel>
  );
}
