import { elapsed } from "../../../events/common/wording.ts";
import { put } from "../../../projections/view/state.ts";
import { createView, type ViewStore } from "../../../projections/view.ts";
import type { Job } from "../../../tools/bash/jobs.ts";
import type { App } from "../app.ts";
import { keybindings } from "../input/keybindings.ts";
import { inertLine } from "../text/inert.ts";
import { spread } from "../text/row.ts";
import { theme } from "../theme/theme.ts";
import { Transcript } from "../transcript/transcript.ts";
import { TranscriptInput } from "../transcript-input.ts";
import { type Hint, hintRows, rule } from "../widgets/chrome.ts";
import { confirm } from "../widgets/dialogs.ts";
import { Picker } from "../widgets/picker.ts";

const REFRESH_MS = 1000;
/** A log is cut into items of about this size, so that only those in sight are laid out. */
const PAGE = /.{8000,16000}?\S\r?\n|.{16000}/sy;
const STOP: Hint = ["app.jobs.stop", "stop"];
const LOG_HINTS: Hint[] = [
  [{ written: "↑↓" }, "scroll"],
  [{ written: "/" }, "search"],
  STOP,
  ["tui.select.cancel", "back"],
];

function stateOf({ status, exitCode, startedAt }: Job): string {
  if (status === "running") return theme.fg("success", `running ${elapsed(Date.now() - startedAt)}`);
  return status === "stopped"
    ? theme.fg("muted", "stopped")
    : theme.fg(exitCode ? "error" : "muted", `exit ${exitCode}`);
}

function nameOf({ id, command }: Job): string {
  return `${theme.fg("muted", id)}  ${inertLine(command)}`;
}

/** Returns the way to add to the log that a store shows. */
function logWriter(store: ViewStore): (text: string) => void {
  let [index, rest] = [0, ""];
  return (text) => {
    let view = store.getSnapshot().context;
    rest += text;
    for (let page = PAGE.exec(rest); page; page = PAGE.exec(rest)) {
      view = put(view, index++, { kind: "log", text: page[0] });
      [rest, PAGE.lastIndex] = [rest.slice(page[0].length), 0];
    }
    store.trigger.restored({ view: put(view, index, { kind: "log", text: rest }) });
  };
}

/** A job's whole log over the whole screen, with the transcript's own keys. Resolves with whether to stop the job. */
function showLog({ agent: { jobs, cwd }, stage }: App, job: Job): Promise<boolean> {
  const store = createView();
  const keys = { expand: "", bottom: keybindings.label("tui.altScreen.bottom") };
  const transcript = new Transcript(store, { cwd, requestRender: stage.requestRender, keys });
  const input = new TranscriptInput(transcript, (text) => stage.copy(text));
  const write = logWriter(store);
  const stopFollowing = jobs.follow(job.id, (text) => {
    write(text);
    stage.requestRender();
  });
  const render = (width: number): string[] => {
    const now = jobs.list().find(({ id }) => id === job.id) ?? job;
    if (now.status === "running") stage.screen.frames.after(REFRESH_MS);
    const border = (text: string): string => theme.fg("borderAccent", text);
    const below = input.searchRows(width) ?? [
      rule(width, border),
      spread(` ${nameOf(now)}`, `${stateOf(now)} `, width),
      ...hintRows(LOG_HINTS, width),
    ];
    return [...transcript.render(width, Math.max(1, stage.screen.terminal.rows - below.length)), ...below];
  };
  return new Promise((resolve) => {
    const close = (stops: boolean): void => {
      remove();
      stopFollowing();
      transcript.dispose();
      resolve(stops);
    };
    const handleInput = (data: string): unknown =>
      input.handleInput(data) ||
      keybindings.dispatch(data, {
        "tui.select.up": () => transcript.scrollBy(-1),
        "tui.select.down": () => transcript.scrollBy(1),
        "tui.editor.cursorLineStart": () => transcript.toTop(),
        "tui.editor.cursorLineEnd": () => transcript.toBottom(),
        "tui.select.cancel": () => close(false),
        "app.jobs.stop": () => close(true),
      }) ||
      (data === "/" && input.search());
    // A question that comes meanwhile must not wait unseen behind the log.
    const list = stage.layers.panel;
    const visible = (): boolean => stage.layers.panel === list;
    const remove = stage.layers.addOverlay({
      component: { render, handleInput },
      placement: () => ({ width: "100%", visible }),
    });
  });
}

export async function browseJobs(app: App): Promise<void> {
  const {
    agent: { jobs },
    stage,
  } = app;
  if (jobs.list().length === 0) return stage.notify("There are no background jobs.");
  const stop = async (job: Job | undefined): Promise<void> => {
    const { id = "", command, status } = jobs.list().find((other) => other.id === job?.id) ?? {};
    if (status === "running" && (await confirm(stage.layers, { title: `Stop ${id}?`, message: command })))
      await jobs.stop(id);
  };
  await stage.layers.open((done) => {
    const picker: Picker<Job> = new Picker<Job>({
      title: "Background jobs",
      verb: "read its log",
      items: (): Job[] => jobs.list().reverse(),
      idOf: ({ id }): string => id,
      draw: (job, width): string => spread(nameOf(job), stateOf(job), width),
      choose: (job): void => void stage.attempt(async () => (await showLog(app, job)) && stop(job)),
      keys: { "app.jobs.stop": (): unknown => stage.attempt(() => stop(picker.list.selected)) },
      hints: [STOP],
      cancel: done,
    });
    return {
      render(width): string[] {
        picker.refresh();
        if (picker.list.items.some(({ status }) => status === "running")) stage.screen.frames.after(REFRESH_MS);
        return picker.render(width);
      },
      handleInput: (data): void => picker.handleInput(data),
    };
  });
}
