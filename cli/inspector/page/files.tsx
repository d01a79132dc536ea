import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { oneLine } from "../../../events/common/wording.ts";
import type { FileChange } from "../../../events/entries.ts";
import { fileHistories, isSameVersion } from "../../../projections/file-changes.ts";
import { isAgents, type Step, titleOf } from "../../../projections/history/steps.ts";
import { plural } from "../../../projections/inspect/words.ts";
import type { Moment } from "../model/recording.ts";
import { countUpTo } from "../model/sorted.ts";
import { addressOf } from "./address.ts";
import { FileDifferences, statusOf } from "./difference.tsx";
import { FileText } from "./file-text.tsx";
import { useLoaded } from "./loading.ts";
import { classes, LongText, Panel, Pending, RecordLink, type Viewing } from "./parts.tsx";
import { ask } from "./source.ts";
import { type Row, VirtualList } from "./virtual-list.tsx";

const ROW_PX = 24;

/** Each file that any step changes, from how it was found to how it stands after the first `done` steps. */
function changedFiles(steps: readonly Step[], done: number): Map<string, FileChange> {
  const historiesOf = (some: readonly Step[]): ReturnType<typeof fileHistories> =>
    fileHistories(some.flatMap(({ changes }) => changes));
  const past = historiesOf(steps.slice(0, done));
  return new Map(
    [...historiesOf(steps)].flatMap(([path, { first, ignored }]) => {
      const last = past.get(path)?.last ?? first;
      const change = {
        path,
        before: first.key,
        after: last.key,
        modeBefore: first.mode,
        modeAfter: last.mode,
        ignored,
      };
      return [[path, change] as const];
    }),
  );
}

function StepView({ view, step }: Viewing & { step?: Step }): VNode {
  const hrefOf = (subject: string): string => addressOf({ seq: step?.seq, tab: "files", subject });
  return (
    <Panel key={step?.seq} label="Files">
      {!step && <p class="pending">No file has changed yet.</p>}
      {step && (
        <>
          <h2>
            <RecordLink view={view} seq={step.seq} tab="record" /> <span>{oneLine(titleOf(step))}</span>
          </h2>
          {isAgents(step) && <LongText class="quiet" text={`Prompt: ${step.prompt}`} lines={3} />}
          {isAgents(step) && step.words && <LongText class="quiet" text={`${step.model}: ${step.words}`} lines={3} />}
          <FileDifferences changes={step.changes} hrefOf={hrefOf} />
        </>
      )}
    </Panel>
  );
}

export function Files({ view, moment: { record, state } }: Viewing & { moment: Moment }): VNode {
  const { steps } = view.recording.folds.chronicle;
  const [showsAll, setShowsAll] = useState(false);
  const done = countUpTo(steps, record.seq, ({ seq }) => seq);
  const changed = useMemo(() => changedFiles(steps, done), [done, steps.length]);
  const whole = useLoaded<string[]>(
    async () => (showsAll ? (await ask("project", { seq: String(record.seq) })).json() : []),
    [showsAll && done],
  );
  const paths = useMemo(() => {
    const known = [...changed.values()].flatMap(({ path, before, after }) => (before || after ? path : []));
    return [...new Set([...known, ...(whole.value ?? [])])].sort();
  }, [changed, whole.value]);
  if (!state) return <Pending view={view} />;

  const fileRow = (nth: number): Row => {
    const change = changed.get(paths[nth] as string);
    const differs =
      change &&
      !isSameVersion({ key: change.before, mode: change.modeBefore }, { key: change.after, mode: change.modeAfter });
    const status = differs ? statusOf(change) : undefined;
    const content = (
      <>
        <span class="what" title={paths[nth]}>
          {paths[nth]}
        </span>
        {status}
      </>
    );
    return { class: classes("item", status), content };
  };
  const stepRow = (nth: number): Row => {
    const step = steps[nth] as Step;
    const content = (
      <>
        <span class="what">
          #{step.seq} <b>{oneLine(titleOf(step))}</b>
        </span>
        {plural(step.changes.length, "file")}
      </>
    );
    return { class: classes("item of-tool", nth >= done && "future"), content };
  };
  const goToStep = (nth: number): void => view.goToSeq((steps[nth] as Step).seq, "files", "");
  return (
    <div class="files">
      <div class="listing">
        <h2 class="caption">
          Files at #{record.seq}
          {view.connection !== "saved" && (
            <label class="auto">
              <input type="checkbox" checked={showsAll} onChange={(): void => setShowsAll(!showsAll)} />
              Unchanged too
            </label>
          )}
        </h2>
        {whole.problem && <p class="callout">{whole.problem}</p>}
        <VirtualList
          label="Files"
          rowPx={ROW_PX}
          count={paths.length}
          focus={paths.indexOf(view.subject ?? "")}
          row={fileRow}
          onPick={(nth): void => view.go(view.index, "files", paths[nth])}
        />
        <h2 class="caption">What changed them</h2>
        <VirtualList
          label="Changes"
          rowPx={ROW_PX}
          count={steps.length}
          focus={done - 1}
          row={stepRow}
          onPick={goToStep}
        />
      </div>
      {view.subject ? (
        <FileText view={view} path={view.subject} change={changed.get(view.subject)} done={done} seq={record.seq} />
      ) : (
        <StepView view={view} step={steps[done - 1]} />
      )}
    </div>
  );
}
