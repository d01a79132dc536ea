import { structuredPatch } from "diff";
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { plainText } from "../../../events/common/plain-text.ts";
import type { FileChange } from "../../../events/entries.ts";
import { useLoaded, versionOf } from "./loading.ts";
import { Some } from "./parts.tsx";

const DIFF_TIMEOUT_MS = 200;
const FIRST_LINES = 200;
const FIRST_FILES = 5;
const KINDS: Record<string, string> = { "+": "added", "-": "removed", "@": "quiet" };

export const IGNORED = "Git ignores this file, so its text is not shown.";

/** `alike` is said if no line differs. */
export function Difference({ before, after, alike }: { before: string; after: string; alike: string }): VNode {
  const lines = useMemo(
    () =>
      structuredPatch("", "", before, after, "", "", { context: 2, timeout: DIFF_TIMEOUT_MS })
        ?.hunks.flatMap(({ lines, newStart }) => [`@ line ${newStart}`, ...lines])
        .filter((line) => line[0] !== "\\"),
    [before, after],
  );
  if (!lines?.length) return <p class="quiet">{lines ? alike : "Most of it differs."}</p>;
  const row = (line: string, nth: number): VNode => (
    <div key={nth} class={KINDS[line[0] ?? ""]}>
      {plainText(line)}
    </div>
  );
  return (
    <div class="difference">
      <Some items={lines} first={FIRST_LINES} show={row} />
    </div>
  );
}

export function statusOf({ before, after }: FileChange): string {
  return before === null ? "created" : after === null ? "deleted" : "changed";
}

function ChangedText({ change: { before, after, modeBefore, modeAfter } }: { change: FileChange }): VNode {
  const { value, problem } = useLoaded(() => Promise.all([versionOf(before), versionOf(after)]), [before, after]);
  const [old, now] = value ?? [];
  if (old?.text === undefined || now?.text === undefined)
    return <p class="quiet">{problem ?? old?.why ?? now?.why ?? "Loading…"}</p>;
  const [from, to] = [modeBefore, modeAfter].map((mode) => mode && (mode & 0o777).toString(8));
  const alike = from && to && from !== to ? `Its mode went from ${from} to ${to}.` : "No line differs.";
  return <Difference before={old.text} after={now.text} alike={alike} />;
}

/** `hrefOf` makes each path a link. */
export function FileDifferences(props: { changes: readonly FileChange[]; hrefOf?(path: string): string }): VNode {
  const show = (change: FileChange): VNode => (
    <div key={change.path} class="file-difference">
      <p>
        <a href={props.hrefOf?.(change.path)}>{change.path}</a> <span class="quiet">{statusOf(change)}</span>
      </p>
      {change.ignored ? <p class="quiet">{IGNORED}</p> : <ChangedText change={change} />}
    </div>
  );
  return <Some items={props.changes} first={FIRST_FILES} show={show} />;
}
