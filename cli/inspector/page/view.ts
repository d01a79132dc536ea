import type { ChartName } from "../../../events/actor-names.ts";
import type { Boot } from "../boot.ts";
import type { Recording } from "../model/recording.ts";
import { neighbour } from "../model/sorted.ts";

export const TABS = ["record", "conversation", "request", "tree"] as const;
export type Tab = (typeof TABS)[number];
export type Pane = "chart" | "waterfall" | "details";

/** Short enough that a key press between two slices is answered within a frame. */
const WORK_SLICE_MS = 8;
const REDRAW_WHILE_WORKING_MS = 250;
/** Browsers refuse to rewrite the address as often as a held key repeats. */
const ADDRESS_DELAY_MS = 150;

type Choices = Pick<View, "index" | "tab" | "pinned" | "chosen" | "enlarged" | "showsKeys" | "connection">;

/** What the user is looking at. Every change draws the page anew. */
export class View {
  readonly boot: Boot;
  readonly recording: Recording;
  connection: "live" | "lost" | "saved";
  index: number = -1;
  tab: Tab = "record";
  /** Without it, the chart on show is the one that moved. */
  pinned?: ChartName;
  /** A state or an edge that was clicked, and the records that reach it. */
  chosen?: { kind: "state" | "edge"; ids: string[] };
  enlarged?: Pane;
  showsKeys: boolean = false;
  query: string = "";
  matches: number[] = [];
  readonly #draw: () => void;
  readonly #slices = new MessageChannel();
  #isWorking = false;
  #isDrawDue = false;
  #drawnAt = 0;
  #addressTimer?: ReturnType<typeof setTimeout>;

  constructor(boot: Boot, recording: Recording, connection: View["connection"], draw: () => void) {
    this.boot = boot;
    this.recording = recording;
    this.connection = connection;
    this.#draw = draw;
    this.#slices.port1.onmessage = (): void => this.#work();
  }

  get isAtEnd(): boolean {
    return this.index >= this.recording.length - 1;
  }

  /** The address of this record and tab. */
  get link(): string {
    const seq = this.recording.log.records[this.index]?.seq ?? "";
    return new URL(`#${seq}${this.tab === "record" ? "" : `/${this.tab}`}`, location.href).href;
  }

  get chosenRecords(): readonly number[] {
    const { outline, steps } = this.recording;
    const source = this.chosen?.kind === "state" ? outline.visits : steps.taken;
    const [first = [], ...more] = this.chosen?.ids.map((id) => source.of(id)) ?? [];
    return more.length ? first.concat(...more).sort((a, b) => a - b) : first;
  }

  set(choices: Partial<Choices>): void {
    Object.assign(this, choices);
    this.#redraw();
    if (!("index" in choices || "tab" in choices)) return;
    clearTimeout(this.#addressTimer);
    this.#addressTimer = setTimeout(() => history.replaceState(null, "", this.link), ADDRESS_DELAY_MS);
  }

  go(index: number | undefined, tab: Tab = this.tab): void {
    if (index !== undefined) this.set({ index: Math.max(0, Math.min(index, this.recording.length - 1)), tab });
  }

  goToSeq(seq: number, tab?: Tab): void {
    this.go(this.recording.log.indexOf(seq), tab);
  }

  /** To the nearest of these records in one direction, and past the last of them round to the first. */
  jump(indexes: readonly number[], direction: 1 | -1, tab?: Tab): void {
    this.go(neighbour(indexes, this.index, direction) ?? indexes.at(direction > 0 ? 0 : -1), tab);
  }

  search(query: string): void {
    this.query = query;
    this.matches = query ? this.recording.search(query) : [];
    this.#redraw();
  }

  /** Shows the records that are new. Whoever was at the end stays at the end. */
  catchUp(): void {
    const { recording, isAtEnd } = this;
    const known = recording.length;
    recording.catchUp();
    if (this.query) this.matches = this.matches.concat(recording.search(this.query, known));
    // An address that names a record moves along. A bare one goes on meaning the end.
    if (isAtEnd && known && location.hash) this.go(recording.length);
    else if (isAtEnd) this.index = recording.length - 1;
    this.#redraw();
    if (!this.#isWorking) this.#work();
  }

  /** Goes where the address says, now and whenever it changes. */
  followAddress(): void {
    const obey = (): void => {
      const [seq, name] = location.hash.slice(1).split("/");
      if (Number(seq) > 0) this.goToSeq(Number(seq), TABS.find((tab) => tab === name) ?? "record");
    };
    addEventListener("hashchange", obey);
    obey();
  }

  #redraw(): void {
    if (this.#isDrawDue) return;
    this.#isDrawDue = true;
    queueMicrotask(() => {
      this.#isDrawDue = false;
      this.#draw();
      this.#drawnAt = performance.now();
    });
  }

  #work(): void {
    const until = performance.now() + WORK_SLICE_MS;
    do this.#isWorking = this.recording.work();
    while (this.#isWorking && performance.now() < until);
    if (this.#isWorking) this.#slices.port2.postMessage(null);
    if (!this.#isWorking || until - this.#drawnAt > REDRAW_WHILE_WORKING_MS) this.#redraw();
  }
}
