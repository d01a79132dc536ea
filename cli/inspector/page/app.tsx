import { Fragment, type VNode } from "preact";
import type { Moment } from "../model/recording.ts";
import { DETAIL_TABS, isWide, type Tab } from "./address.ts";
import { Breakpoints } from "./breakpoints.tsx";
import { ChartPane } from "./chart-pane.tsx";
import { Compare } from "./compare.tsx";
import { ConversationTab } from "./conversation-tab.tsx";
import { Files } from "./files.tsx";
import { KEY_HELP } from "./keys.ts";
import { Faults, Masthead } from "./masthead.tsx";
import { Overview } from "./overview.tsx";
import { Enlarge, IconButton, type Viewing } from "./parts.tsx";
import { RecordList } from "./record-list.tsx";
import { RecordTab } from "./record-tab.tsx";
import { RequestTab } from "./request-tab.tsx";
import { Transport } from "./transport.tsx";
import { TreeTab } from "./tree-tab.tsx";
import { Waterfall } from "./waterfall.tsx";

const PANELS: Record<Tab, (props: Viewing & { moment: Moment }) => VNode> = {
  record: RecordTab,
  conversation: ConversationTab,
  request: RequestTab,
  tree: TreeTab,
  overview: Overview,
  files: Files,
  compare: Compare,
};

function Details({ view, moment }: Viewing & { moment: Moment }): VNode {
  const Panel = PANELS[view.tab];
  return (
    <section class="pane details" aria-label="Details">
      <div class="pane-head">
        <div role="tablist" class="tabs">
          {DETAIL_TABS.map((tab) => (
            <button
              key={tab}
              type="button"
              role="tab"
              aria-selected={tab === view.tab}
              onClick={(): void => view.go(view.index, tab)}
            >
              {tab}
            </button>
          ))}
        </div>
        <Enlarge view={view} pane="details" />
      </div>
      <Panel view={view} moment={moment} />
    </section>
  );
}

function KeyHelp({ view }: Viewing): VNode {
  return (
    <div class="key-help" role="dialog" aria-label="Keys">
      <h2>
        Keys <IconButton icon="close" label="Close" onClick={(): void => view.set({ showsKeys: false })} />
      </h2>
      <dl>
        {KEY_HELP.map(([keys, meaning]) => (
          <Fragment key={keys}>
            <dt>
              {keys.split(" ").map((key) => (
                <kbd key={key}>{key}</kbd>
              ))}
            </dt>
            <dd>{meaning}</dd>
          </Fragment>
        ))}
      </dl>
    </div>
  );
}

function Panes({ view, moment }: Viewing & { moment: Moment }): VNode {
  const Wide = isWide(view.tab) && PANELS[view.tab];
  return (
    <main data-enlarged={Wide ? "wide" : view.enlarged}>
      {Wide ? (
        <div class="pane wide-pane">
          <Wide view={view} moment={moment} />
        </div>
      ) : (
        <>
          <ChartPane view={view} moment={moment} />
          <Details view={view} moment={moment} />
          <Waterfall view={view} moment={moment} />
        </>
      )}
      <RecordList view={view} />
    </main>
  );
}

export function App({ view }: Viewing): VNode {
  const moment = view.recording.at(view.index);
  return (
    <div class="app" aria-busy={view.recording.progress < 1}>
      <Masthead view={view} moment={moment} />
      <Faults view={view} />
      <Breakpoints view={view} />
      {moment && <Transport view={view} moment={moment} />}
      {moment ? <Panes view={view} moment={moment} /> : <p class="pending">This log has no records.</p>}
      {view.showsKeys && <KeyHelp view={view} />}
    </div>
  );
}
