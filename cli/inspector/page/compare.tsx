import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { costWords, oneLine } from "../../../events/common/wording.ts";
import type { Entry } from "../../../events/entries.ts";
import { lastPromptIn } from "../../../projections/file-changes.ts";
import { compare, type Side } from "../../../projections/inspect/comparison.ts";
import { treeRows } from "../../../projections/inspect/tree-rows.ts";
import { amount, duration, entryLine, plural } from "../../../projections/inspect/words.ts";
import { foldLog } from "../../../projections/state.ts";
import { Log } from "../model/log.ts";
import type { Recording } from "../model/recording.ts";
import { addressOf } from "./address.ts";
import { FileDifferences } from "./difference.tsx";
import { useLoaded } from "./loading.ts";
import { Command, Panel, Pending, Section, Some, type Viewing } from "./parts.tsx";
import { ask, readInto, unpack } from "./source.ts";
import { roleOf } from "./tree-tab.tsx";

const FIRST_MESSAGES = 8;
/** These stand beside the ids of entries, in an address. */
const [CURRENT, OTHER] = ["current", "other"];

const MEASURES: Record<string, (side: Side) => string> = {
  Model: ({ models }) => models.join(", "),
  Turns: ({ totals }) => amount(totals.assistantMessages),
  Calls: ({ totals }) => amount(totals.toolCalls),
  Failures: ({ failures }) => amount(failures),
  Time: ({ workMs }) => duration(workMs),
  Tokens: ({ totals }) => amount(totals.usage.totalTokens),
  Cost: ({ totals }) => costWords(totals.usage),
};

let otherPath: Promise<Entry[]> | undefined;

/** The current branch of the second session. */
async function readOther(path: string): Promise<Entry[]> {
  const log = new Log();
  await readInto(log, (await unpack("other")) ?? (await ask("log", { log: path, from: "0" })));
  if (!log.header) throw new Error(`${path} has no header.`);
  const { tree, state } = foldLog(log.header, log.records);
  return tree.pathTo(state.branch.leafId);
}

/** The ends of the branches that the session has left, the latest first, each with its name. */
function tipsOf(recording: Recording): [id: string, name: string][] {
  const { tree, latest } = recording.folds;
  const rows = treeRows(tree);
  const current = new Set(tree.pathTo(latest.branch.leafId));
  return rows
    .flatMap(({ entry, isTip }) => (isTip && !current.has(entry) ? entry : []))
    .map(({ id }): [string, string] => {
      const prompt = lastPromptIn(tree.pathTo(id));
      return [id, `#${recording.sourceOf(id)} ${oneLine(prompt ? entryLine(prompt) : "", 60)}`];
    })
    .reverse();
}

export function Compare({ view }: Viewing): VNode {
  const { recording, boot } = view;
  const { tree, latest, origins } = recording.folds;
  const { isFolded } = recording;
  const other = useLoaded(async () => {
    if (boot.other) otherPath ??= readOther(boot.other);
    return (await otherPath) ?? [];
  }, []);
  const tips = useMemo(() => (isFolded ? tipsOf(recording) : []), [isFolded && origins.size, latest.branch.leafId]);
  const choices = [[CURRENT, "The current branch"], ...(boot.other ? [[OTHER, "The other session"]] : []), ...tips];
  const ids = view.subject?.split("~") ?? choices.slice(0, 2).map(([id]) => id as string);
  const comparison = useMemo(() => {
    const [first, second] = ids.map((id) =>
      id === OTHER ? other.value : tree.pathTo(id === CURRENT ? latest.branch.leafId : id),
    );
    return isFolded && first && second ? compare(first, second) : undefined;
  }, [ids.join(), other.value, tips]);
  if (!isFolded) return <Pending view={view} />;
  if (!comparison) {
    return (
      <Panel label="Compare">
        <p class="pending">
          {other.problem ??
            (boot.other ? "Loading…" : "This session has one branch. To compare it with another session:")}
        </p>
        {!boot.other && <Command words={["reprise", "inspect", boot.path, "OTHER"]} />}
      </Panel>
    );
  }

  const { shared, sides, files } = comparison;
  const message = (entry: Entry): VNode => {
    const [role, title] = roleOf(entry);
    const href =
      tree.get(entry.id) === entry
        ? addressOf({ seq: recording.sourceOf(entry.id), tab: "tree", subject: entry.id })
        : undefined;
    return (
      <a key={entry.id} class={`finding role-${role}`} href={href}>
        <span class="what">
          <b>{title}</b> {entryLine(entry)}
        </span>
      </a>
    );
  };
  const chooser = (id: string, side: number): VNode => (
    <th key={side} scope="col">
      <select
        class="plain"
        aria-label={side ? "Second side" : "First side"}
        value={id}
        onChange={(event): void => view.go(view.index, "compare", ids.with(side, event.currentTarget.value).join("~"))}
      >
        {choices.map(([value, name]) => (
          <option key={value} value={value}>
            {name}
          </option>
        ))}
      </select>
    </th>
  );
  return (
    <Panel label="Compare">
      <table class="sides">
        <tr>
          <td />
          {ids.map(chooser)}
        </tr>
        {Object.entries(MEASURES).map(([name, measure]) => (
          <tr key={name}>
            <th scope="row">{name}</th>
            {sides.map((side, nth) => (
              <td key={nth}>{measure(side)}</td>
            ))}
          </tr>
        ))}
      </table>
      <Section title="Where they part">
        <p class="quiet">
          {shared.length ? `After ${plural(shared.length, "message")}, the last of which is:` : "At the start."}
        </p>
        {shared.slice(-1).map(message)}
        <div class="columns">
          {sides.map(({ own }, nth) => (
            <div key={nth}>
              <p class="quiet">
                The {nth ? "second" : "first"} goes on with {plural(own.length, "message")}
              </p>
              <Some items={own} first={FIRST_MESSAGES} show={message} />
            </div>
          ))}
        </div>
      </Section>
      <Section title="From the first side's files to the second's">
        {files.length ? <FileDifferences changes={files} /> : <p class="quiet">They are the same.</p>}
      </Section>
    </Panel>
  );
}
