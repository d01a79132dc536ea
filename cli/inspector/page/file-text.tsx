import type { VNode } from "preact";
import { plainText } from "../../../events/common/plain-text.ts";
import { oneLine } from "../../../events/common/wording.ts";
import type { FileChange } from "../../../events/entries.ts";
import { blame, timelineOf } from "../../../projections/history/blame.ts";
import { type Step, titleOf } from "../../../projections/history/steps.ts";
import type { Shown } from "../boot.ts";
import { addressOf } from "./address.ts";
import { IGNORED } from "./difference.tsx";
import { useLoaded, versionOf } from "./loading.ts";
import { Some, type Viewing } from "./parts.tsx";
import { ask } from "./source.ts";
import { type Row, VirtualList } from "./virtual-list.tsx";

const ROW_PX = 24;
const FIRST_REVISIONS = 8;
const MOST_LINE_CHARS = 1000;

interface Authored {
  why?: string;
  lines?: string[];
  /** For each line, the agent's step that wrote it. */
  authors?: (Step | undefined)[];
}

/** A change of line endings leaves a line its author. */
function linesIn({ text }: Shown): string[] | undefined {
  return text === "" ? [] : text?.replace(/\r?\n$/, "").split(/\r?\n/);
}

async function authored(steps: readonly Step[], { path, after, ignored }: FileChange): Promise<Authored> {
  if (ignored || after === null) return { why: ignored ? IGNORED : "There is no such file at this record." };
  const timeline = timelineOf(steps, path, after);
  const keys = new Set([after, ...timeline.flatMap(({ change }) => [change.before, change.after])]);
  const versions = new Map(await Promise.all([...keys].map(async (key) => [key, await versionOf(key)] as const)));
  const linesOf = (key: string): string[] | undefined => linesIn(versions.get(key) as Shown);
  return { why: versions.get(after)?.why, lines: linesOf(after), authors: blame(timeline, after, linesOf) };
}

async function untouched(path: string, seq: number): Promise<Authored> {
  const shown: Shown = await (await ask("project", { seq: String(seq), path })).json();
  return { why: shown.why, lines: linesIn(shown) };
}

/** `change` leads up to the first `done` steps, and is missing for a file that no step changes. */
type Props = Viewing & { path: string; change?: FileChange; done: number; seq: number };

/** A file as it stood at a record, with its own timeline. A line leads to the step that wrote it. */
export function FileText({ view, path, change, done, seq }: Props): VNode {
  const { steps } = view.recording.folds.chronicle;
  const { value, problem } = useLoaded(
    () => (change ? authored(steps.slice(0, done), change) : untouched(path, seq)),
    [path, done, change?.after],
  );
  const { why = problem, lines = [], authors = [] } = value ?? {};
  const own = steps.filter(({ changes }) => changes.some((one) => one.path === path));
  const current = own.findLast((step) => step.seq <= seq);
  const revision = (step: Step): VNode => (
    <a
      key={step.seq}
      class="plain"
      aria-current={step === current}
      href={addressOf({ seq: step.seq, tab: "files", subject: path })}
    >
      #{step.seq} {oneLine(titleOf(step), 24)}
    </a>
  );
  const row = (nth: number): Row => {
    const author = authors[nth];
    const content = (
      <>
        <b title={author && oneLine(titleOf(author))}>{author && `#${author.seq}`}</b>
        <span class="quiet">{nth + 1}</span>
        <code>{plainText((lines[nth] as string).slice(0, MOST_LINE_CHARS))}</code>
      </>
    );
    return { class: author ? "code written" : "code", content };
  };
  const onPick = (nth: number): void => {
    const author = authors[nth];
    if (author) view.goToSeq(author.seq, "files", "");
  };
  return (
    <div class="listing file-text" role="tabpanel" aria-label={path}>
      <div class="tools">
        <h2>{path}</h2>
        <nav class="actions" aria-label="Its timeline">
          <Some items={own} first={FIRST_REVISIONS} show={revision} />
        </nav>
      </div>
      {why ? (
        <p class="pending">{why}</p>
      ) : (
        <VirtualList
          key={path}
          label="Lines"
          rowPx={ROW_PX}
          count={lines.length}
          focus={current ? authors.indexOf(current) : -1}
          row={row}
          onPick={onPick}
        />
      )}
    </div>
  );
}
