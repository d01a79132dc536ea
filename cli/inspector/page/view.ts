import type { ChartName } from "../../../events/actor-names.ts";
import type { Boot } from "../boot.ts";
import type { Recording } from "../model/recording.ts";
import { neighbour } from "../model/sorted.ts";
import { addressOf, placeAt, type Tab } from "./address.ts";

export type Pane = "chart" | "waterfall" | "details";

/** Short enough that a key press between two slices is answered within a frame. */
const WORK_SLICE_MS = 8;
const REDRAW_WHILE_WORKING_MS = 250;
/** Browsers refuse to rewrite the address as often as a held key repeats. */
const ADDRESS_DELAY_MS = 150;

type Choices = Pick<View, "pinned" | "chosen" | "enlarged" | "showsKeys" | "connection">;

/** What the user is looking at. Every change draws the page anew. */
export class View {
  readonly boot: Boot;
  readonly recording: Recording;
  /** `live` while a process has the session open, and `ended` while none has. */
  connection: "live" | "ended" | "lost" | "saved";
  index: number = -1;
  tab: Tab = "overview";
  subject?: string;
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
  #isScrubbing = false;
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

  /** What to call work that the log leaves open. Undefined while it may still go on. */
  get openEnding(): string | undefined {
    return { live: undefined, lost: undefined, ended: "interrupted", saved: "unfinished" }[this.connection];
  }

  /** The address of this record and tab. */
  get link(): string {
    const { tab, subject } = this;
    return new URL(addressOf({ seq: this.recording.log.records[this.index]?.seq, tab, subject }), location.href).href;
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
  }

  /** Back returns to where this leaves. The overview and a comparison show no single record, so they give way. */
  go(index: number | undefined, tab: Tab = this.#tabForRecords(), subject = this.#subjectUnder(tab)): void {
    if (index === undefined) return;
    const [left, isJump] = [this.link, !this.#isScrubbing || tab !== this.tab];
    if (isJump) this.#settleAddress();
    this.#show(index, tab, subject);
    if (this.link === left) return;
    if (isJump) history.pushState(null, "", this.link);
    else this.#addressTimer ??= setTimeout(() => this.#settleAddress(), ADDRESS_DELAY_MS);
  }

  /** Makes moves that are too small for Back to retrace: a step, a drag, a key that is held. */
  scrub(move: () => void): void {
    this.#isScrubbing = true;
    move();
    this.#isScrubbing = false;
  }

  /** Lets Back return here from the scrubbing that follows. */
  keepPlace(): void {
    this.#settleAddress();
    history.pushState(null, "", this.link);
  }

  goToSeq(seq: number, tab?: Tab, subject?: string): void {
    this.go(this.recording.log.indexOf(seq), tab, subject);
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

  checkAll(): void {
    if (this.recording.checksAll) return;
    this.recording.checksAll = true;
    if (!this.#isWorking) this.#work();
  }

  /** Shows the records that are new. Whoever was at the end stays at the end. */
  catchUp(): void {
    const { recording, isAtEnd } = this;
    const known = recording.length;
    recording.catchUp();
    if (this.query) this.matches = this.matches.concat(recording.search(this.query, known));
    // An address that names a record moves along. One that names none goes on meaning the end.
    if (isAtEnd && known && placeAt(location.hash).seq)
      this.scrub(() => this.go(recording.length, this.tab, this.subject));
    else if (isAtEnd) this.index = recording.length - 1;
    this.#redraw();
    if (!this.#isWorking) this.#work();
  }

  /** Goes where the address says, now and whenever it changes. */
  followAddress(): void {
    const obey = (): void => {
      const { seq = Infinity, tab, subject } = placeAt(location.hash, this.boot.other ? "compare" : "overview");
      this.#show(this.recording.log.indexOf(seq), tab, subject);
    };
    addEventListener("popstate", obey);
    // Before a link leaves this place.
    addEventListener("click", () => this.#settleAddress(), { capture: true });
    obey();
  }

  #tabForRecords(): Tab {
    return this.tab === "overview" || this.tab === "compare" ? "record" : this.tab;
  }

  /** A file stays open while time moves. */
  #subjectUnder(tab: Tab): string | undefined {
    return tab === "files" && this.tab === tab ? this.subject : undefined;
  }

  #show(index: number, tab: Tab, subject: string | undefined): void {
    this.index = Math.max(0, Math.min(index, this.recording.length - 1));
    this.tab = tab;
    this.subject = subject || undefined;
    this.#redraw();
  }

  #settleAddress(): void {
    if (this.#addressTimer === undefined) return;
    clearTimeout(this.#addressTimer);
    this.#addressTimer = undefined;
    history.replaceState(null, "", this.link);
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
