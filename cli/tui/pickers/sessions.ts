import { setTimeout as sleep } from "node:timers/promises";
import {
  deleteSession,
  listSessions,
  renameSession,
  type SessionInfo,
  searchSessions,
} from "../../../actors/archive/index.ts";
import { age } from "../../../events/common/wording.ts";
import type { App } from "../app.ts";
import { matchesKey } from "../input/key.ts";
import type { Handlers } from "../input/keybindings.ts";
import { inertLine } from "../text/inert.ts";
import { spread, truncateStart } from "../text/row.ts";
import { theme } from "../theme/theme.ts";
import { shortPath } from "../transcript/format.ts";
import { askLine, confirm } from "../widgets/dialogs.ts";
import type { Focusable } from "../widgets/focusable.ts";
import { Picker } from "../widgets/picker.ts";

type Found = SessionInfo & { excerpt?: string };

const SEARCH_DELAY_MS = 120;
const ORDERS: Record<string, (a: Found, b: Found) => number> = {
  "last used": (a, b) => b.changedAt - a.changedAt,
  "last started": (a, b) => b.createdAt - a.createdAt,
  longest: (a, b) => b.messageCount - a.messageCount,
};

const titleOf = ({ name, firstMessage }: Found): string => name || firstMessage || "(no messages)";

/** Words and "phrases" must all be there. `re:` starts a regular expression. */
function testOf(query: string): (text: string) => boolean {
  if (!query.startsWith("re:")) {
    const terms = [...query.toLowerCase().matchAll(/"([^"]*)"?|\S+/g)].map(([word, phrase]) => phrase ?? word);
    return (text) => terms.every((term) => text.toLowerCase().includes(term));
  }
  try {
    const pattern = new RegExp(query.slice(3), "i");
    return (text) => pattern.test(text);
  } catch {
    return () => false;
  }
}

/** `/resume`. Titles match as the user types; matches inside the conversations follow once the logs are read. */
class SessionPicker implements Focusable {
  readonly #app: App;
  readonly #picker: Picker<Found>;
  #sessions: Found[] | undefined;
  #deep = { query: "", found: new Map<string, Found>(), search: new AbortController() };
  #shows = { everywhere: false, onlyNamed: false, paths: false, order: 0 };

  constructor(app: App, done: (path?: string) => void) {
    this.#app = app;
    const finish = (path?: string): void => {
      this.#deep.search.abort();
      done(path);
    };
    this.#picker = new Picker<Found>({
      title: (): string => {
        const { everywhere, onlyNamed, order } = this.#shows;
        const parts = [
          everywhere ? "all folders" : "this folder",
          onlyNamed && "named",
          order > 0 && Object.keys(ORDERS)[order],
        ];
        return ["Resume", ...parts].filter(Boolean).join(" · ");
      },
      placeholder: 'Search by words, "a phrase" or re:pattern',
      verb: "resume",
      maxRows: 14,
      items: (query): Found[] => this.#matching(query),
      idOf: ({ path }): string => path,
      draw: (info, width, isSelected): string => this.#draw(info, width, isSelected),
      about: ({ path, excerpt, name, firstMessage, cwd }): string =>
        inertLine(
          this.#shows.paths
            ? truncateStart(shortPath(path), app.stage.screen.terminal.columns - 4)
            : (excerpt ?? (name ? firstMessage : shortPath(cwd))).slice(0, 400),
        ),
      empty: (): string =>
        !this.#sessions
          ? "Looking…"
          : this.#shows.everywhere
            ? "No session matches."
            : "No session here. Tab looks in all folders.",
      choose: ({ path }): void => finish(path),
      cancel: finish,
      keys: this.#keys(),
      hints: [
        [{ written: "tab" }, "folders"],
        ["app.session.rename", "rename"],
        ["app.session.delete", "delete"],
        ["app.session.toggleSort", "order"],
        ["app.session.toggleNamedFilter", "named"],
        ["app.session.togglePath", "path"],
      ],
    });
    this.#change(() => {});
  }

  render(width: number): string[] {
    return this.#picker.render(width);
  }

  handleInput(data: string): void {
    if (matchesKey(data, "tab")) this.#change(() => (this.#shows.everywhere = !this.#shows.everywhere));
    else this.#picker.handleInput(data);
  }

  #keys(): Handlers {
    const shows = this.#shows;
    const show = (changes: () => Partial<typeof shows>) => (): void => {
      Object.assign(shows, changes());
      this.#picker.refresh();
    };
    const onSelected = (act: (info: Found) => Promise<void>) => (): void => {
      const info = this.#picker.list.selected;
      if (info) this.#change(() => act(info));
    };
    const remove = onSelected((info) => this.#delete(info));
    return {
      "app.session.togglePath": show(() => ({ paths: !shows.paths })),
      "app.session.toggleNamedFilter": show(() => ({ onlyNamed: !shows.onlyNamed })),
      "app.session.toggleSort": show(() => ({ order: (shows.order + 1) % Object.keys(ORDERS).length })),
      "app.session.rename": onSelected((info) => this.#rename(info)),
      "app.session.delete": remove,
      "app.session.deleteNoninvasive": (): unknown => this.#picker.query === "" && remove(),
    };
  }

  /** Does something, and lists the sessions again. */
  #change(act: () => unknown): void {
    const { stage, agent } = this.#app;
    void stage.attempt(async () => {
      await act();
      const { everywhere } = this.#shows;
      const sessions = await listSessions(agent.store, everywhere ? undefined : agent.cwd);
      if (everywhere !== this.#shows.everywhere) return;
      this.#sessions = sessions;
      this.#deep.query = "";
      this.#picker.refresh();
    });
  }

  async #rename({ path, name }: Found): Promise<void> {
    const { stage, session } = this.#app;
    const given = await askLine(stage.layers, { title: "Name the session", text: name });
    if (given === undefined) return;
    if (path === session.path) session.setName(given);
    else renameSession(path, given);
  }

  async #delete(info: Found): Promise<void> {
    const question = { title: "Delete this session for good?", message: titleOf(info).slice(0, 200), start: false };
    if (info.path === this.#app.session.path)
      this.#app.stage.notify("The session that is open cannot be deleted.", "warning");
    else if (await confirm(this.#app.stage.layers, question)) deleteSession(info.path, this.#app.agent.agentDir);
  }

  #matching(query: string): Found[] {
    if (query !== this.#deep.query) this.#searchLogs(query);
    const { onlyNamed, order } = this.#shows;
    const test = testOf(query);
    return (this.#sessions ?? [])
      .filter(({ name }) => name || !onlyNamed)
      .flatMap((info) =>
        test(`${info.name ?? ""} ${info.firstMessage} ${info.id}`.trimStart())
          ? info
          : (this.#deep.found.get(info.path) ?? []),
      )
      .sort(Object.values(ORDERS)[order]);
  }

  #searchLogs(query: string): void {
    this.#deep.search.abort();
    const deep = { query, found: new Map<string, Found>(), search: new AbortController() };
    const { signal } = deep.search;
    this.#deep = deep;
    if (query.trim() === "" || query.startsWith("re:")) return;
    void this.#app.stage.attempt(async () => {
      try {
        await sleep(SEARCH_DELAY_MS, undefined, { signal });
        for (const info of await searchSessions(this.#sessions ?? [], query, signal)) deep.found.set(info.path, info);
        this.#picker.refresh();
      } catch (error) {
        if (!signal.aborted) throw error;
      }
    });
  }

  #draw(info: Found, width: number, isSelected: boolean): string {
    const isOpen = info.path === this.#app.session.path;
    const title = inertLine(titleOf(info).slice(0, 400));
    const state = isOpen ? theme.fg("success", "open") : info.isInterrupted && theme.fg("warning", "unfinished");
    const folder =
      this.#shows.everywhere && width > 70 && theme.fg("dim", truncateStart(inertLine(shortPath(info.cwd)), 24));
    const size = width > 40 && theme.fg("dim", `${info.messageCount} msg`.padStart(7));
    const right = [width > 40 && state, folder, size, theme.fg("muted", age(Date.now() - info.changedAt).padStart(3))]
      .filter(Boolean)
      .join("  ");
    return spread(
      isSelected ? theme.bold(theme.fg("accent", title)) : info.name ? theme.bold(title) : title,
      `${right} `,
      width,
    );
  }
}

/** Lets the user choose a session and opens it. Returns false if they chose none. */
export async function resumeSession(app: App): Promise<boolean> {
  const path = await app.stage.layers.open<string>((done) => new SessionPicker(app, done));
  if (path) await app.stage.attempt(() => app.agent.switchSession(path));
  return path !== undefined;
}
