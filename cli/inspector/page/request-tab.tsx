import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { costWords } from "../../../events/common/wording.ts";
import type { ModelRequest } from "../../../events/model.ts";
import { USUAL_LIFETIME_S } from "../../../projections/bill.ts";
import { digestOf } from "../../../projections/digest.ts";
import { compareParts, partsOf, tokensIn } from "../../../projections/inspect/request-parts.ts";
import { amount, duration, plural } from "../../../projections/inspect/words.ts";
import type { Moment } from "../model/recording.ts";
import type { RequestReport } from "../model/requests.ts";
import { countUpTo } from "../model/sorted.ts";
import { Json } from "./json.tsx";
import {
  Actor,
  Command,
  CopyButton,
  Figures,
  IconButton,
  Panel,
  Pending,
  RecordLink,
  Section,
  type Viewing,
} from "./parts.tsx";
import { PartList, Sizes } from "./request-parts.tsx";

type Props = Viewing & { report: RequestReport; request: ModelRequest };

function CacheVerdict({ view, request, report: { record, previous, broken, reply } }: Props): VNode {
  if (record.event.piece) return <div class="callout">A summary's request stands alone, and asks for no caching.</div>;
  if (!previous) return <div class="callout">The first request: nothing is cached yet.</div>;
  const parts = partsOf(request);
  const link = <RecordLink view={view} seq={previous.record.seq} />;
  const pauseMs = record.at - previous.record.at;
  const lifeMs =
    1000 * (request.model.promptCache?.[request.cacheRetention === "long" ? "long" : "short"] ?? USUAL_LIFETIME_S);
  const hasExpired = pauseMs > lifeMs && reply?.message.usage.cacheRead === 0 && !reply.failure;
  if (broken) {
    return (
      <div class="callout warn">
        <b>The cached prefix breaks at {broken.where}.</b>
        {broken.causes.map(({ seq, why }) => (
          <p key={seq + why}>
            {why} (<RecordLink view={view} seq={seq} tab="record" />
            ).
          </p>
        ))}
        {hasExpired && <p>After {duration(pauseMs)}, the cache had probably expired as well.</p>}
        {!broken.causes.length && <p>No record explains it.</p>}
        <p class="quiet">
          About {amount(tokensIn(parts.slice(broken.index)))} of {amount(tokensIn(parts))} tokens cannot come from the
          cache of {link}.
        </p>
      </div>
    );
  }
  const added = parts.slice(partsOf(previous.request).length);
  return (
    <div class={hasExpired ? "callout warn" : "callout good"}>
      <b>The prefix is intact.</b>{" "}
      {added.length ? (
        <>
          It adds {plural(added.length, "message")}, about {amount(tokensIn(added))} tokens, to {link}.
        </>
      ) : (
        <>It repeats {link}.</>
      )}
      {hasExpired && <p>Yet nothing came from the cache. After {duration(pauseMs)}, it has probably expired.</p>}
      {(record.event.payload || (previous.record.event.type === "request.built" && previous.record.event.payload)) && (
        <p>A hook rewrote the body of one of the two, which this comparison does not see.</p>
      )}
    </div>
  );
}

function Counted({ reply }: Pick<RequestReport, "reply">): VNode | null {
  const usage = reply?.message.usage;
  if (!usage?.totalTokens) return null;
  const figures = {
    "cache read": amount(usage.cacheRead),
    "cache write": amount(usage.cacheWrite),
    uncached: amount(usage.input),
    output: amount(usage.output),
    cost: costWords(usage),
  };
  return (
    <Section title="As the provider counted">
      <Figures of={figures} />
    </Section>
  );
}

function Request({ view, report, request }: Props): VNode {
  const { record, previous, broken } = report;
  const { payload, digest } = record.event;
  const { model, thinkingLevel, maxTokens } = request;
  const { parts, compared, isExact } = useMemo(() => {
    const parts = partsOf(request);
    const compared = compareParts(previous ? partsOf(previous.request) : parts, parts);
    return { parts, compared, isExact: view.recording.requests.hasAgreed(record.seq) || digestOf(request) === digest };
  }, [request]);
  return (
    <>
      <p class="quiet">
        {model.provider}/{model.id} · thinking {thinkingLevel} · up to {amount(maxTokens)} out
        {isExact && (
          <span class="exact" title="Rebuilt from the log. Its digest is the one that was recorded when it was sent.">
            {" "}
            · digest matches
          </span>
        )}
      </p>
      {!isExact && view.boot.maskedSecrets > 0 && <p class="quiet">It is unchecked, since secrets were masked.</p>}
      {!isExact && !view.boot.maskedSecrets && (
        <div class="callout bad">
          <b>This is not quite what was sent.</b> Rebuilt from the log, it has another digest than the recorded one.
        </div>
      )}
      <CacheVerdict view={view} report={report} request={request} />
      <Counted reply={report.reply} />
      <Section title={`About ${amount(tokensIn(parts))} tokens, of a window of ${amount(model.contextWindow)}`}>
        <Sizes parts={parts} />
        <PartList key={record.seq} parts={compared} breakAt={broken?.index} />
      </Section>
      {payload && (
        <Section title={`Then ${payload.by.join(", ") || "a hook"} changed the body`}>
          <Json value={{ set: payload.set, removed: payload.removed }} />
        </Section>
      )}
      <Section title="In the provider's own format">
        <Command words={["reprise", "replay", view.boot.path, "--requests"]} />
        <p class="actions">
          <CopyButton text={(): string => JSON.stringify(request, null, 2)}>Copy in neutral form</CopyButton>
        </p>
      </Section>
    </>
  );
}

export function RequestTab({ view, moment }: Viewing & { moment: Moment }): VNode {
  const { outline, requests, folds, length, log } = view.recording;
  const nth = countUpTo(outline.requests, moment.index) - 1;
  const index = outline.requests[nth];
  const isFolded = index !== undefined && index < folds.done;
  // Only the latest request can still gain its reply.
  const growth = nth === outline.requests.length - 1 ? length : 0;
  const report = useMemo(() => (isFolded ? requests.report(index) : undefined), [index, isFolded, growth]);
  if (index === undefined) {
    const first = log.records[outline.requests[0] ?? -1];
    return (
      <Panel label="Request">
        <p class="pending">
          No request has been made yet.{" "}
          {first && (
            <>
              The first is <RecordLink view={view} seq={first.seq} />.
            </>
          )}
        </p>
      </Panel>
    );
  }
  if (!report) return <Pending view={view} />;
  return (
    <Panel key={index} label="Request">
      <h2>
        Request {nth + 1} <span class="quiet">of {outline.requests.length}</span>{" "}
        <Actor name={report.record.event.actor} />
        <span class="gap" />
        <IconButton icon="back" label="Previous request ([)" onClick={(): void => view.go(outline.requests[nth - 1])} />
        <IconButton icon="on" label="Next request (])" onClick={(): void => view.go(outline.requests[nth + 1])} />
      </h2>
      {report.request ? (
        <Request view={view} report={report} request={report.request} />
      ) : (
        <div class="callout">This request is unchecked: the log does not hold its wording.</div>
      )}
    </Panel>
  );
}
