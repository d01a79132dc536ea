import { duration, elapsed, plural, shortCount } from "../../../events/common/wording.ts";
import { itemAt } from "../../../projections/view/sequence.ts";
import { type CallItem, isFailure, type ShellItem } from "../../../projections/view/state.ts";
import { codeRows, languageOfPath } from "../markdown/code.ts";
import { inert, inertLine } from "../text/inert.ts";
import { HANDLE, TEXT_ENDS, TEXT_STARTS } from "../text/marks.ts";
import { pad, truncate } from "../text/row.ts";
import { mapRows, type Rows, sliceRows, stack } from "../text/rows.ts";
import { wrapMarked } from "../text/wrap.ts";
import { painter } from "../theme/look.ts";
import { theme } from "../theme/theme.ts";
import { kindOf, resultText, textIn } from "./call-kinds.ts";
import { spinner } from "./format.ts";
import { imageRows } from "./images.ts";
import { outputRows } from "./output.ts";
import type { ToolRenderContext, ToolRenderer } from "./renderers.ts";
import { foldHint, hanging, narrower, type Scene } from "./scene.ts";

const partialArgs = painter(() => import("./partial-args.ts"));

const TITLE_ROWS = 3;
const STREAMING_ROWS = 10;
const FOLDED_CHILDREN = 6;
const TIME_COLUMNS = 8;

type Progress = Pick<CallItem, "status" | "startedAt" | "durationMs" | "argsText">;

function statusMark({ status }: Progress, now: number): string {
  if (status === "streaming" || status === "running") return theme.fg("accent", spinner(now));
  if (status === "done") return theme.fg("success", "✓");
  if (status === "failed") return theme.fg("error", theme.bold("✗"));
  return status === "asking" ? theme.fg("warning", "?") : theme.fg("dim", "○");
}

function timeOf({ status, startedAt, durationMs, argsText = "" }: Progress, now: number): string {
  if (status === "streaming") return argsText.length < 1000 ? "" : `${shortCount(argsText.length)}B`;
  if (status === "running") return elapsed(now - (startedAt ?? now));
  return durationMs === undefined ? "" : duration(durationMs);
}

function timeColumns({ width }: Scene): number {
  return width < 36 ? 0 : TIME_COLUMNS;
}

function titleWidth(scene: Scene): number {
  return Math.max(1, scene.width - 2 - timeColumns(scene));
}

function titleRows(title: string, scene: Scene): Rows {
  const width = titleWidth(scene);
  const rows = wrapMarked(title, width);
  const cut = (row: string, index: number): string => (index === TITLE_ROWS - 1 ? truncate(`${row} …`, width) : row);
  return scene.open || rows.length <= TITLE_ROWS ? rows : rows.slice(0, TITLE_ROWS).map(cut);
}

/** The mark and the time are read from the clock whenever the row is, so they move without a new layout. */
function headed(progress: Progress, title: Rows, scene: Scene): Rows {
  return mapRows(title, (row, index) => {
    if (index > 0) return `${HANDLE}  ${TEXT_STARTS}${row}`;
    const now = scene.now();
    const start = `${HANDLE}${statusMark(progress, now)} ${TEXT_STARTS}${row}${TEXT_ENDS}`;
    const time = timeColumns(scene) > 0 ? timeOf(progress, now) : "";
    const whole = time ? pad(start, scene.width - time.length) + theme.fg("dim", time) : start;
    return progress.status === "failed" ? theme.bg("toolErrorBg", pad(whole, scene.width)) : whole;
  });
}

/** A failure is marked on each of its rows, so that it shows whichever of them is in sight. */
function inGutter({ status }: Progress, rows: Rows): Rows {
  const gutter = `${status === "failed" ? theme.fg("error", "┃") : theme.fg("borderMuted", "│")} `;
  return hanging(gutter, gutter, rows);
}

/** The end of what the model is writing, while the arguments stream. */
function streamingRows(call: CallItem, tail: string | undefined, width: number): Rows {
  const latest = Array.isArray(call.args.edits) ? call.args.edits.at(-1)?.newText : call.args.content;
  const text = inert(tail ?? textIn(latest)).trimEnd();
  const rows = codeRows(
    text ? text.split("\n").slice(-STREAMING_ROWS) : [],
    languageOfPath(textIn(call.args.path)),
    width,
  );
  return sliceRows(rows, Math.max(0, rows.length - STREAMING_ROWS));
}

function childRows({ children }: CallItem, scene: Scene): Rows {
  const first = scene.open || children.length <= FOLDED_CHILDREN + 1 ? 0 : children.length - FOLDED_CHILDREN;
  const parts: Rows[] = first > 0 ? [[foldHint(plural(first, "earlier call"), scene)]] : [];
  for (let index = first; index < children.length; index++) {
    const child = itemAt(children, index) as CallItem;
    parts.push(callRows(child, scene, !scene.open && child.status !== "failed"));
  }
  return stack(parts);
}

/** The title and the body from an extension's renderer, for each of the two that it draws. */
function extensionRows(call: CallItem, renderer: ToolRenderer, scene: Scene): { title?: Rows; body?: Rows } {
  const { status, result, args } = call;
  const { memory, open: expanded } = scene;
  const isPartial = status !== "done" && status !== "failed";
  memory.state[call.id] ??= {};
  const context: Omit<ToolRenderContext, "lastComponent"> = {
    args,
    toolCallId: call.id,
    cwd: scene.cwd,
    invalidate: memory.redraw,
    state: memory.state[call.id] as ToolRenderContext["state"],
    executionStarted: call.startedAt !== undefined || !isPartial,
    argsComplete: status !== "streaming",
    isPartial,
    expanded,
    showImages: false,
    isError: status === "failed",
    durationMs: call.durationMs,
    outputPad: 0,
  };
  const key = [renderer.renderCall, renderer.renderResult, status, call.argsText?.length, result, expanded];
  const isSelf = renderer.renderShell === "self";
  return {
    title: memory.foreign(`call ${call.id}`, key, isSelf ? scene.width : titleWidth(scene), (lastComponent) =>
      renderer.renderCall?.(args, theme, { ...context, lastComponent }),
    ),
    body: memory.foreign(
      `result ${call.id}`,
      key,
      isSelf ? scene.width : narrower(scene, 2).width,
      (lastComponent) =>
        result && renderer.renderResult?.(result, { expanded, isPartial }, theme, { ...context, lastComponent }),
    ),
  };
}

function gistOf(call: CallItem): string {
  if (call.status === "asking") return theme.fg("warning", "waits for your approval");
  if (call.status === "approved") return "approved, waits its turn";
  if (call.status === "unanswered") return "did not finish";
  return call.status === "done" ? (kindOf(call).gist?.(call) ?? "") : "";
}

export function callRows(item: CallItem, scene: Scene, isTitleOnly: boolean = false): Rows {
  const glimpse = item.argsText === undefined ? undefined : partialArgs()?.glimpse(item.argsText);
  const call = glimpse ? { ...item, args: glimpse.args } : item;
  const renderer = scene.renderers.tools?.get(call.name);
  const own = renderer ? extensionRows(call, renderer, scene) : {};
  if (renderer?.renderShell === "self" && own.title) return stack([own.title, own.body ?? []]);

  const kind = kindOf(call);
  const gist = gistOf(call);
  const title = own.title?.length
    ? own.title
    : titleRows(kind.title(call, scene) + (gist && theme.fg("dim", `  ${gist}`)), scene);
  const head = headed(call, title, scene);
  if (isTitleOnly) return head;

  const within = narrower(scene, 2);
  const body = (): Rows => {
    if (call.status === "streaming") return streamingRows(call, glimpse?.tail, within.width);
    if (call.status !== "failed" || call.name === "bash") return kind.body(call, within);
    return outputRows(resultText(call), { rows: 6, from: "start", colour: "error" }, within);
  };
  const images = imageRows(call.result?.content ?? [], within);
  return stack([head, inGutter(call, stack([childRows(call, within), own.body ?? body(), images]))]);
}

/** A command that the user ran with `!`. */
export function shellRows(shell: ShellItem, scene: Scene): Rows {
  const { startedAt, exitCode, cancelled, excludeFromContext, fullOutputPath } = shell;
  const status = startedAt !== undefined ? "running" : isFailure(shell) ? "failed" : "done";
  const remarks = [
    cancelled && "aborted",
    !cancelled && exitCode && `exit code ${exitCode}`,
    excludeFromContext && "hidden from the model",
  ]
    .filter(Boolean)
    .join(" · ");
  const command = theme.fg("bashMode", theme.bold(`${excludeFromContext ? "!!" : "!"} ${inert(shell.command)}`));
  const within = narrower(scene, 2);
  const rest =
    shell.truncated && fullOutputPath ? theme.fg("dim", `The whole output is in ${inertLine(fullOutputPath)}`) : "";
  return stack([
    headed({ status, startedAt }, titleRows(command + (remarks && theme.fg("dim", `  ${remarks}`)), scene), scene),
    inGutter(
      { status },
      stack([outputRows(shell.output, { rows: 20, from: "end" }, within), rest ? wrapMarked(rest, within.width) : []]),
    ),
  ]);
}
