import type { ComponentChildren, VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { oneLine } from "../../../events/common/wording.ts";
import type { Event } from "../../../events/events.ts";
import type { Step } from "../../../machines/step.ts";
import { changesIn } from "../../../projections/file-changes.ts";
import { actorOf, factLine, sessionPathsIn } from "../../../projections/inspect/headline.ts";
import { valueChanges } from "../../../projections/inspect/value-changes.ts";
import { duration } from "../../../projections/inspect/words.ts";
import type { Moment } from "../model/recording.ts";
import type { Stepped } from "../model/steps.ts";
import { brief, Json } from "./json.tsx";
import { Moves } from "./moves.tsx";
import {
  Actor,
  CopyButton,
  ForkCommand,
  Panel,
  Pending,
  RecordLink,
  Section,
  SubagentLink,
  type Viewing,
} from "./parts.tsx";
import { lineOf } from "./record-list.tsx";

type Entry = [actor: string, content: ComponentChildren];

function Ledger({ title, entries }: { title: string; entries: Entry[] }): VNode | null {
  if (!entries.length) return null;
  return (
    <Section title={title}>
      <div class="ledger">
        {entries.map(([actor, content], nth) => (
          <div key={`${actor}${nth}`}>
            <span>{entries[nth - 1]?.[0] !== actor && <Actor name={actor} />}</span>
            <span>{content}</span>
          </div>
        ))}
      </div>
    </Section>
  );
}

function named(name: string, words: string): VNode {
  return (
    <>
      <b>{name}</b> <span class="quiet">{oneLine(words)}</span>
    </>
  );
}

function effectsOf({ effects, cancellations }: Step, event: Event): Entry[] {
  // An effect that has just answered is let go of too, which is no news.
  const answered = "effect" in event && event.type !== "deadline.passed" ? event.actor : undefined;
  return [
    ...effects.map(({ actor, id: _id, type, deadlineMs, ...fields }): Entry => {
      const words = Object.entries(fields).map(([name, value]) => `${name} ${brief(value)}`);
      return [
        actor,
        named(type, [...words, deadlineMs ? `deadline ${duration(deadlineMs)}` : "no deadline"].join(", ")),
      ];
    }),
    ...cancellations
      .filter(({ actor }) => actor !== answered)
      .map(
        ({ actor, id, graceMs }): Entry => [
          actor,
          named("cancel", `the effect of record ${id}${graceMs ? `, within ${duration(graceMs)}` : ""}`),
        ],
      ),
  ];
}

function contextChanges({ before, step }: Stepped): Entry[] {
  return [...(step?.charts.live ?? [])].flatMap(([actor, { snapshot }]): Entry[] => {
    const { context } = snapshot;
    const earlier = before.live.get(actor)?.snapshot.context;
    if (!earlier) return [[actor, <Json key={actor} value={{ "starts with": context }} depth={9} />]];
    return valueChanges(earlier, context).map(({ path, before, after }) => [
      actor,
      <span key={path} class="change">
        {path} <del>{brief(before)}</del> → <ins>{brief(after)}</ins>
      </span>,
    ]);
  });
}

function clock(at: number): string {
  return new Date(at).toLocaleTimeString("en-GB", {
    hour: "2-digit",
    minute: "2-digit",
    second: "2-digit",
    fractionalSecondDigits: 3,
  });
}

export function RecordTab({ view, moment }: Viewing & { moment: Moment }): VNode {
  const { index, record, stepped } = moment;
  const { seq, at, event, facts = [] } = record;
  const { log, outline } = view.recording;
  const [showsFork, setShowsFork] = useState(false);
  const panel = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => panel.current?.scrollTo(0, 0), [seq]);
  // Deep in a long run, only stepping from the start gives the charts' contexts.
  const isOutOfReach = moment.state !== undefined && !stepped;
  useEffect(() => void (isOutOfReach && view.checkAll()), [isOutOfReach]);
  const asked = "effect" in event ? log.records[log.indexOf(event.effect)] : undefined;
  const subagents = event.type === "tool.finished" ? sessionPathsIn(event.result.details) : [];
  return (
    <Panel label="Record" inner={panel}>
      <h2>
        <span class="quiet">#{seq}</span> {event.type} <Actor name={actorOf(event)} />
      </h2>
      <p class="headline">{lineOf(record, view.recording)}</p>
      <p class="quiet">
        <span title={new Date(at).toString()}>{clock(at)}</span>
        {asked && (
          <>
            {" "}
            · answers <RecordLink view={view} seq={asked.seq} /> after {duration(at - asked.at)}
          </>
        )}
        {changesIn(record).length > 0 && (
          <>
            {" "}
            · <a href={`#${seq}/files`}>what changed</a>
          </>
        )}
        {event.type === "request.built" && (
          <>
            {" "}
            · <a href={`#${seq}/request`}>what the model saw</a>
          </>
        )}
      </p>
      <p class="actions">
        <button type="button" class="plain" aria-expanded={showsFork} onClick={(): void => setShowsFork(!showsFork)}>
          Fork from here
        </button>
        <CopyButton text={view.link}>Copy link</CopyButton>
        <CopyButton text={(): string => JSON.stringify(record)}>Copy record</CopyButton>
      </p>
      {showsFork && <ForkCommand view={view} seq={seq} />}
      {outline.isForeign(index) && (
        <div class="callout">
          Another version of reprise wrote this record, so its moves were not compared.
          {stepped?.step && " The guards, effects and context are those of today's charts, which move alike here."}
        </div>
      )}
      {subagents.map((path) => (
        <SubagentLink key={path} view={view} path={path} />
      ))}
      {stepped?.divergence && (
        <div class="callout bad">
          <b>The replay diverges here, in {stepped.divergence.what}.</b>
          <Json
            value={{
              "in the log": brief(stepped.divergence.expected),
              "in the replay": brief(stepped.divergence.found),
            }}
          />
        </div>
      )}
      <Moves moment={moment} />
      <Ledger title="Decided" entries={facts.map((fact) => [fact.actor, named(fact.type, factLine(fact))])} />
      {!stepped && <Pending view={view} />}
      {stepped?.step && <Ledger title="Effects" entries={effectsOf(stepped.step, event)} />}
      {stepped && <Ledger title="Context" entries={contextChanges(stepped)} />}
      <Section title="Event">
        <Json key={event.type} value={event} />
      </Section>
    </Panel>
  );
}
