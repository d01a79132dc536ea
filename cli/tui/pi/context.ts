import type { ExtensionHost } from "../../../actors/pi/index.ts";
import { messageOf } from "../../../events/common/errors.ts";
import type { App } from "../app.ts";
import type { Shortcut } from "../app-keys.ts";
import { choosePalette, loadThemes, themeNames } from "../theme/choose.ts";
import { type Theme, theme } from "../theme/theme.ts";
import type { Palette } from "../theme/tokens.ts";
import { statusText, type WorkingLook } from "../transcript/status.ts";
import { showCustom } from "./custom.ts";
import { editingOf } from "./editing.ts";
import { Guests } from "./guests.ts";
import { Overlays } from "./overlays.ts";
import { renderersOf } from "./renderers.ts";
import { slotsOf } from "./slots.ts";
import { ExtensionTheme, liveTheme } from "./theme.ts";
import { Tui } from "./tui.ts";
import type { Venue } from "./venue.ts";

function venueOf(app: App, host: ExtensionHost): Venue {
  const { stage } = app;
  const guests = new Guests(stage);
  const overlays = new Overlays(stage, guests);
  const tui = new Tui(app, host, guests, overlays);
  const onEnd = (undo: () => void): void => host.ended.addEventListener("abort", undo);
  stage.inputFilters.add(tui.filterInput);
  onEnd(() => {
    stage.inputFilters.delete(tui.filterInput);
    guests.removeAll();
  });
  return { app, stage, host, guests, overlays, tui, onEnd };
}

function shortcutsOf(host: ExtensionHost): Shortcut[] {
  return host.extensions.flatMap((extension) =>
    [...extension.shortcuts].map(([key, { description, handler }]) => ({
      key,
      description,
      run: (): Promise<unknown> => host.attempt(extension, `the shortcut ${key}`, handler),
    })),
  );
}

/** Shortcuts, renderers, and the words that extensions may change. */
function wordsOf({ app, stage, host, onEnd }: Venue): object {
  const { describeWork } = stage;
  const statusKeys = new Set<string>();
  const working: WorkingLook = {};
  let thinkingLabel: string | undefined;
  const redraw = (): void => {
    stage.transcript.configure({ renderers: host.ended.aborted ? {} : { ...renderersOf(host), thinkingLabel } });
    stage.requestRender();
  };
  const work = (changes: WorkingLook): void => {
    Object.assign(working, changes);
    stage.requestRender();
  };
  redraw();
  host.onChange(redraw);
  app.keys.shortcuts = (): Shortcut[] => (host.ended.aborted ? [] : shortcutsOf(host));
  stage.describeWork = (): string => statusText(stage.view.getSnapshot().context, Date.now(), working);
  onEnd(() => {
    stage.describeWork = describeWork;
    for (const key of statusKeys) app.statuses.delete(key);
    app.attention.setTitle(undefined);
    redraw();
  });
  return {
    setStatus(key: string, text: string | undefined): void {
      statusKeys.add(key);
      if (text) app.statuses.set(key, String(text));
      else app.statuses.delete(key);
      stage.requestRender();
    },
    setTitle: (title: string): void => app.attention.setTitle(String(title)),
    setWorkingMessage: (message?: string): void => work({ message: message ? String(message) : undefined }),
    setWorkingVisible: (visible: boolean): void => work({ visible }),
    setWorkingIndicator: ({ frames, intervalMs }: WorkingLook = {}): void =>
      work({ frames: frames?.map(String), intervalMs }),
    setHiddenThinkingLabel(label?: string): void {
      thinkingLabel = label && String(label);
      redraw();
    },
    getToolsExpanded: (): boolean => stage.transcript.toolsExpanded,
    setToolsExpanded(isExpanded: boolean): void {
      stage.transcript.toolsExpanded = isExpanded;
      stage.requestRender();
    },
  };
}

function themesOf({ app, stage, onEnd }: Venue): object {
  let known = app.agent.resources.themePaths.length;
  // A session is announced once its extensions have started, and they may have brought themes.
  const watch = app.agent.sessions$.subscribe(() => {
    const { length } = app.agent.resources.themePaths;
    if (length !== known) void stage.attempt(() => app.preferences.loadThemes());
    known = length;
  });
  onEnd(() => watch.unsubscribe());
  const palettes = (): Palette[] => app.preferences.palettes;
  return {
    theme: liveTheme,
    getAllThemes: (): object[] => themeNames(palettes()).map((name) => ({ name, path: undefined })),
    getTheme: (name: string): Theme | undefined =>
      themeNames(palettes()).includes(name)
        ? new ExtensionTheme(choosePalette(name, theme.appearance, palettes()))
        : undefined,
    setTheme(chosen: string | Theme): { success: boolean; error?: string } {
      try {
        if (typeof chosen === "string") stage.screen.useTheme(chosen, palettes());
        else stage.screen.useTheme(chosen.name, [chosen.palette]);
        return { success: true };
      } catch (error) {
        return { success: false, error: messageOf(error) };
      }
    },
  };
}

/** What the terminal adds to `ctx.ui` for the extensions of one session. It is all taken away when they end. */
export async function extensionUi(app: App, host: ExtensionHost): Promise<object> {
  // The app is reading these too. An extension that chooses a theme at once must come after that.
  await loadThemes(app.agent.resources.themePaths.map(({ path }) => path));
  const venue = venueOf(app, host);
  return {
    ...wordsOf(venue),
    ...slotsOf(venue),
    ...editingOf(venue),
    ...themesOf(venue),
    custom: showCustom.bind(undefined, venue),
    onTerminalInput: venue.tui.addInputListener.bind(venue.tui),
  };
}
