import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { Moment } from "../model/recording.ts";
import { countUpTo } from "../model/sorted.ts";
import type { Tab } from "./address.ts";
import { JUMPS } from "./jumps.ts";
import { IconButton, type Viewing } from "./parts.tsx";

const TRACK_STEPS = 1000;

function Ticks({ kind, indexes, length }: { kind: string; indexes: readonly number[]; length: number }): VNode {
  const path = useMemo(() => {
    const places = new Set(indexes.map((index) => Math.round((TRACK_STEPS * index) / Math.max(1, length - 1))));
    return [...places].map((x) => `M${x} 0v1`).join("");
  }, [indexes, indexes.length, length]);
  return <path class={`mark-${kind}`} d={path} />;
}

interface StepperProps extends Viewing {
  kind: string;
  noun: string;
  shortcut: string;
  indexes: readonly number[];
  tab?: Tab;
}

/** Goes back and forth among the records of one kind. */
function Stepper({ view, kind, noun, shortcut, indexes, tab }: StepperProps): VNode {
  const passed = countUpTo(indexes, view.index);
  const isHere = indexes[passed - 1] === view.index;
  return (
    <span class={`stepper mark-${kind}${isHere ? " here" : ""}`}>
      <IconButton
        icon="back"
        label={`Previous ${noun} (Shift+${shortcut})`}
        onClick={(): void => view.jump(indexes, -1, tab)}
      />
      <button type="button" title={`Next ${noun} (${shortcut})`} onClick={(): void => view.jump(indexes, 1, tab)}>
        <i />
        {noun} <b>{isHere ? `${passed}/${indexes.length}` : indexes.length}</b>
      </button>
    </span>
  );
}

export function Transport({ view, moment }: Viewing & { moment: Moment }): VNode {
  const { index, recording, chosen, matches } = view;
  const { length, log } = recording;
  const kinds: Omit<StepperProps, "view">[] = [
    ...JUMPS.map(({ kind, key, noun, tab }) => ({
      kind,
      noun,
      tab,
      shortcut: key,
      indexes: recording.landmarks(kind),
    })),
    { kind: "match", noun: "match", shortcut: "n", indexes: matches },
  ].filter(({ indexes }) => indexes.length);
  if (chosen) kinds.push({ kind: "chosen", noun: chosen.ids[0] ?? "", shortcut: "s", indexes: view.chosenRecords });
  return (
    <nav class="transport" aria-label="Time travel">
      <div class="controls">
        <IconButton icon="first" label="First record (Home)" onClick={(): void => view.go(0)} />
        <IconButton
          icon="back"
          label="Previous record (←)"
          onClick={(): void => view.scrub(() => view.go(index - 1))}
        />
        <IconButton icon="on" label="Next record (→)" onClick={(): void => view.scrub(() => view.go(index + 1))} />
        <IconButton icon="last" label="Last record (End)" onClick={(): void => view.go(length)} />
        <output aria-label="Position">
          <b>{moment.record.seq}</b> / {log.records[length - 1]?.seq}
        </output>
      </div>
      <div class="track" style={{ "--share": String(index / Math.max(1, length - 1)) }}>
        <svg viewBox={`0 0 ${TRACK_STEPS} 1`} preserveAspectRatio="none" aria-hidden="true">
          {kinds.map(({ kind, indexes }) => (
            <Ticks key={kind} kind={kind} indexes={indexes} length={length} />
          ))}
        </svg>
        <input
          type="range"
          aria-label="Record"
          min={0}
          max={length - 1}
          value={index}
          onPointerDown={(): void => view.keepPlace()}
          onInput={({ currentTarget }): void => view.scrub(() => view.go(currentTarget.valueAsNumber))}
        />
      </div>
      <div class="steppers">
        {kinds.map((kind) => (
          <Stepper key={kind.kind} view={view} {...kind} />
        ))}
      </div>
    </nav>
  );
}
