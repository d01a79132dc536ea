import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { costWords } from "../../../events/common/wording.ts";
import { amount } from "../../../projections/inspect/words.ts";
import type { Moment } from "../model/recording.ts";
import { isWide, type Tab } from "./address.ts";
import { IconButton, type Viewing } from "./parts.tsx";

const FAULTS_SHOWN = 3;
const SCREENS: [Tab, string][] = [
  ["overview", "Overview"],
  ["record", "Charts"],
  ["files", "Files"],
  ["compare", "Compare"],
];

function switchTheme(): void {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

function Status({ view }: Viewing): VNode {
  const { connection, recording } = view;
  if (recording.progress < 1) return <span class="status">Replaying {Math.floor(recording.progress * 100)}%</span>;
  if (connection === "saved") return <span class="status">Saved copy</span>;
  if (connection === "lost") return <span class="status lost">Disconnected</span>;
  if (connection === "ended") {
    const isCut = recording.outline.timeline.spans.some(({ end }) => !end);
    return (
      <span class={isCut ? "status lost" : "status"} title="No process has this session open">
        {isCut ? "Interrupted" : "Ended"}
      </span>
    );
  }
  return (
    <button
      type="button"
      class={view.isAtEnd ? "status live" : "status"}
      title="At the last record, the page moves on with the session"
      onClick={(): void => view.go(recording.length, view.tab)}
    >
      {view.isAtEnd ? "Following" : "Follow"}
    </button>
  );
}

export function Masthead({ view, moment }: Viewing & { moment?: Moment }): VNode {
  const { header, folds, outline } = view.recording;
  const title = folds.latest.name ?? outline.timeline.spans.find(({ kind }) => kind === "trace")?.detail ?? header.id;
  useEffect(() => {
    document.title = `${title} · reprise`;
  }, [title]);
  const { branch, totals } = moment?.state ?? {};
  return (
    <header class="masthead">
      <span class="brand">reprise</span>
      <div role="tablist" class="tabs screens" aria-label="Views">
        {SCREENS.map(([tab, name]) => (
          <button
            key={tab}
            type="button"
            role="tab"
            aria-selected={tab === (isWide(view.tab) ? view.tab : "record")}
            onClick={(): void => view.go(view.index, tab)}
          >
            {name}
          </button>
        ))}
      </div>
      <h1 title={view.boot.path}>{title}</h1>
      <span class="folder">{header.cwd}</span>
      {branch?.model && (
        <span class="figure">
          <b>{branch.model.id}</b>
        </span>
      )}
      {totals && (
        <span class="figure" title="Spent up to this record">
          <b>{amount(totals.usage.totalTokens)}</b> tokens · <b>{costWords(totals.usage)}</b>
        </span>
      )}
      {view.boot.maskedSecrets > 0 && (
        <span class="figure" title="Requests that held one no longer match their digests">
          secrets masked: <b>{view.boot.maskedSecrets}</b>
        </span>
      )}
      {!view.recording.checksAll && (
        <button
          type="button"
          class="status"
          title="Finds every cache break, edge taken and divergence. A log this long waits to be asked"
          onClick={(): void => view.checkAll()}
        >
          Check all
        </button>
      )}
      <Status view={view} />
      <IconButton icon="theme" label="Light or dark" onClick={switchTheme} />
      <IconButton icon="keys" label="Keys (?)" onClick={(): void => view.set({ showsKeys: !view.showsKeys })} />
    </header>
  );
}

export function Faults({ view }: Viewing): VNode | null {
  const faults = view.recording.faults(view.boot.maskedSecrets > 0);
  if (!faults.length) return null;
  const later = faults.slice(FAULTS_SHOWN).map(({ index }) => index);
  return (
    <div class="faults" role="alert">
      {faults.slice(0, FAULTS_SHOWN).map(({ index, message }) => (
        <button key={message} type="button" onClick={(): void => view.go(index)}>
          {message}
        </button>
      ))}
      {later.length > 0 && (
        <button type="button" onClick={(): void => view.jump(later, 1)}>
          And {later.length} more.
        </button>
      )}
    </div>
  );
}
