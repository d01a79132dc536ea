import { Settings } from "../../../actors/workspace/index.ts";
import { PERMISSION_MODES } from "../../../events/guards.ts";
import { THINKING_LEVELS } from "../../../events/thinking.ts";
import type { App } from "../app.ts";
import { matchesKey } from "../input/key.ts";
import { inertLine } from "../text/inert.ts";
import { spread } from "../text/row.ts";
import { themeNames } from "../theme/choose.ts";
import { theme } from "../theme/theme.ts";
import { fuzzyFilter } from "../widgets/fuzzy.ts";
import { Picker } from "../widgets/picker.ts";
import { OptionalExtensions } from "./optional-extensions.ts";

/** The first of `values` is the default. */
type Setting = readonly [field: string, label: string, values: readonly unknown[]];

const ROW_WIDTH = 44;
const ON = [true, false];
const OFF = [false, true];
const QUEUE_MODES = ["one-at-a-time", "all"];

function settingsOf(app: App): Setting[] {
  return [
    ["theme", "Theme", themeNames(app.preferences.palettes)],
    ["defaultThinkingLevel", "Default thinking level", [...THINKING_LEVELS.slice(3), ...THINKING_LEVELS.slice(0, 3)]],
    ["hideThinkingBlock", "Fold thinking", OFF],
    ["compaction.enabled", "Compact automatically", ON],
    ["retry.enabled", "Retry automatically", ON],
    ["steeringMode", "Steering messages", QUEUE_MODES],
    ["followUpMode", "Follow-up messages", QUEUE_MODES],
    ["toolExecution", "Tool calls", ["parallel", "sequential"]],
    ["permissions.mode", "Permissions at the start", PERMISSION_MODES],
    ["images.autoResize", "Shrink large images", ON],
    ["images.blockImages", "Block images", OFF],
    ["enableSkillCommands", "Skills as commands", ON],
    ["defaultProjectTrust", "Trust new projects", ["ask", "never", "always"]],
    ["doubleEscapeAction", "Esc twice opens", ["tree", "fork", "none"]],
    ["treeFilterMode", "Tree filter", ["default", "no-tools", "user-only", "labeled-only", "all"]],
    ["branchSummary.skipPrompt", "Skip branch summaries", OFF],
    ["quietStartup", "Quiet start", [false, "header", true]],
    ["fullscreenExitOutput", "Print on exit", ["resume-hint", "transcript"]],
    ["fullscreenScrollbar", "Scrollbar", ["auto", "always", "hidden"]],
    ["fullscreenCopyOnSelect", "Copy on select", ON],
    ["fullscreenWheelScrollLines", "Wheel speed", ["auto", 1, 2, 3, 5, 10]],
    ["editorPaddingX", "Editor padding", [1, 2, 3, 0]],
    ["outputPad", "Transcript padding", [1, 0]],
    ["autocompleteMaxVisible", "Completions shown", [8, 12, 20, 3, 5]],
  ];
}

function dig(from: unknown, path: string[]): unknown {
  return path.reduce((value, name) => (value as Record<string, unknown> | undefined)?.[name], from);
}

/** Each change is saved in the user's settings, and takes effect at once. */
export async function editSettings(app: App): Promise<void> {
  const { agent, stage } = app;
  const optional = new OptionalExtensions(app);
  const settings = settingsOf(app).toSpliced(3, 0, ...optional.rows);
  const currentOf = ([field, , values]: Setting): unknown =>
    optional.about(field) ? optional.isOn(field) : (dig(agent.settings.current, field.split(".")) ?? values[0]);
  const isTheProjects = ([field]: Setting): boolean => dig(agent.settings.project, field.split(".")) !== undefined;
  const shown = (value: unknown): string =>
    value === true ? "on" : value === false ? "off" : inertLine(String(value));
  // Saves go one after another, so that each quick press steps on from the last.
  let saved = Promise.resolve();
  const change = (setting: Setting | undefined, step: number): void => {
    if (!setting) return;
    const [field, , values] = setting;
    const next = (): unknown => values.at((values.indexOf(currentOf(setting)) + step) % values.length);
    saved = saved.then(() =>
      stage.attempt(() =>
        optional.about(field)
          ? optional.set(field, next() === true)
          : agent.settings.set(field.split("."), next(), isTheProjects(setting) ? "project" : "user"),
      ),
    );
  };
  await stage.layers.open((done) => {
    const picker = new Picker<Setting>({
      title: "Settings",
      placeholder: "Type to search",
      verb: "change",
      items: (query): Setting[] => fuzzyFilter(settings, query, ([field, label]) => `${label} ${field}`),
      draw(setting, width, isSelected): string {
        const label = isSelected ? theme.bold(theme.fg("accent", setting[1])) : setting[1];
        const value = shown(currentOf(setting)) + (isTheProjects(setting) ? " (this project)" : "");
        return spread(label, theme.fg("muted", value), Math.min(width, ROW_WIDTH));
      },
      about: ([field]): string =>
        optional.about(field) ??
        `${field}: ${dig(Settings, [...field.split(".").flatMap((name) => ["properties", name]), "description"])}`,
      choose: (setting): void => change(setting, 1),
      cancel: done,
      hints: [[{ written: "←→" }, "step"]],
    });
    return {
      render: (width): string[] => picker.render(width),
      handleInput(data): void {
        const isNext = matchesKey(data, "right") || (matchesKey(data, "space") && picker.query === "");
        if (isNext || matchesKey(data, "left")) change(picker.list.selected, isNext ? 1 : -1);
        else picker.handleInput(data);
      },
    };
  });
  await saved;
  await optional.apply();
}
