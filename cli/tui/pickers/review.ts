// The screen of /diff: the changed files, and under them the diff of the one that is selected.
import type { FileDiff } from "../../../actors/archive/index.ts";
import { plural } from "../../../events/common/wording.ts";
import { wheelStep } from "../input/key.ts";
import { keybindings } from "../input/keybindings.ts";
import { languageOfPath } from "../markdown/code.ts";
import { screenRows } from "../terminal/terminal.ts";
import { inertLine } from "../text/inert.ts";
import { withoutMarks } from "../text/marks.ts";
import { truncate } from "../text/row.ts";
import { allRows, type Rows, sliceRows } from "../text/rows.ts";
import { lookVersion } from "../theme/look.ts";
import { theme } from "../theme/theme.ts";
import { diffLineRows, unifiedDiff } from "../transcript/diff.ts";
import { type Hint, panel, rule } from "../widgets/chrome.ts";
import type { Focusable } from "../widgets/focusable.ts";
import { List, labelled } from "../widgets/list.ts";

export interface ReviewOptions {
  switchScope(): void;
  takeBack(file: FileDiff): void;
  close(): void;
}

const FOOTER_ROWS = 2;
const WHEEL_ROWS = 3;

function totals(files: readonly FileDiff[]): string {
  const sum = (side: "added" | "removed"): number => files.reduce((total, file) => total + file[side], 0);
  return `${theme.fg("toolDiffAdded", `+${sum("added")}`)} ${theme.fg("toolDiffRemoved", `-${sum("removed")}`)}`;
}

function described(file: FileDiff): [string, string] {
  const { path, status, note, alsoChangedElsewhere, added, removed } = file;
  const remarks = [status !== "changed" && status, note, alsoChangedElsewhere && "changed by somebody else too"];
  const parts = [added + removed > 0 && totals([file]), theme.fg("muted", remarks.filter(Boolean).join(", "))];
  return [inertLine(path), parts.filter(Boolean).join("  ")];
}

export class Review implements Focusable {
  readonly #options: ReviewOptions;
  readonly #list = new List<FileDiff>([]);
  #scope = { shown: "", other: "" };
  #diff: { file?: FileDiff; look?: string; rows: Rows } = { rows: [] };
  #complaint?: string;
  #top = 0;
  #height = 1;

  constructor(options: ReviewOptions) {
    this.#options = options;
  }

  /** It stays on the same file, if that is still there. */
  show(files: readonly FileDiff[], scope: { shown: string; other: string }): void {
    const same = files.findIndex(({ path }) => path === this.#list.selected?.path);
    this.#list.items = files;
    this.#list.moveBy(same < 0 ? 0 : same - this.#list.index);
    this.#scope = scope;
  }

  /** Shown until the next key, since the transcript is out of sight. */
  complain(text: string): void {
    this.#complaint = inertLine(text);
  }

  handleInput(data: string): void {
    this.#complaint = undefined;
    const { switchScope, takeBack, close } = this.#options;
    const { selected } = this.#list;
    this.#top += WHEEL_ROWS * wheelStep(data);
    const isTaken = keybindings.dispatch(data, {
      "tui.select.pageUp": () => (this.#top -= Math.max(1, this.#height - 1)),
      "tui.select.pageDown": () => (this.#top += Math.max(1, this.#height - 1)),
      "tui.select.cancel": close,
      "app.diff.toggleScope": switchScope,
      "app.diff.takeBack": () => selected && takeBack(selected),
    });
    if (!isTaken) this.#list.handleInput(data);
  }

  render(width: number): string[] {
    const { items, selected } = this.#list;
    const hints: Hint[] = [
      [{ written: "↑↓" }, "file"],
      [{ written: "pgup pgdn" }, "scroll"],
      ["app.diff.toggleScope", this.#scope.other],
      ["app.diff.takeBack", "take the file back"],
      ["tui.select.cancel", "close"],
    ];
    const framed = (body: string[]): string[] =>
      panel(width, `Changes of ${this.#scope.shown}`, body, hints, {
        note: this.#complaint,
        corner: `${plural(items.length, "file")} ${totals(items)}`,
      });
    if (!selected) return framed([truncate(`   ${theme.fg("muted", "No file has changed.")}`, width)]);

    const room = screenRows() - FOOTER_ROWS - framed([]).length;
    const files = this.#list.render(width, Math.max(1, Math.min(items.length, room >> 2)), labelled(items, described));
    const rows = this.#rowsOf(selected, width - 2);
    this.#height = Math.max(1, room - files.length - 1);
    this.#top = Math.max(0, Math.min(this.#top, rows.length - this.#height));
    const shown = allRows(sliceRows(rows, this.#top, this.#top + this.#height)).map((row) => ` ${withoutMarks(row)}`);
    const place = rows.length > shown.length ? `${this.#top + 1}-${this.#top + shown.length} of ${rows.length}` : "";
    const border = rule(
      width,
      (text) => theme.fg("borderMuted", text),
      inertLine(selected.path),
      theme.fg("muted", place),
    );
    return framed([...files, border, ...shown, ...Array<string>(this.#height - shown.length).fill("")]);
  }

  #rowsOf(file: FileDiff, width: number): Rows {
    const look = `${width} ${lookVersion()}`;
    if (file !== this.#diff.file) this.#top = 0;
    if (file !== this.#diff.file || look !== this.#diff.look)
      this.#diff = { file, look, rows: diffLineRows(unifiedDiff(file.patch), width, languageOfPath(file.path)) };
    return this.#diff.rows;
  }
}
