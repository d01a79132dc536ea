import type { Fields } from "../../../events/common/json.ts";
import type { ExtensionRuntime } from "./runtime.ts";

type Method = (...args: unknown[]) => unknown;

const nothing = (): undefined => undefined;
const plain = (...args: string[]): string | undefined => args.at(-1);
const each = (names: string, value: unknown): Fields =>
  Object.fromEntries(names.split(" ").map((name) => [name, value]));

/** Extensions style their text before they know whether anyone will see it. */
const PLAIN_THEME = {
  name: "plain",
  ...each("fg bg bold dim italic underline inverse strikethrough", plain),
  ...each("getFgAnsi getBgAnsi", () => ""),
  ...each("getThinkingBorderColor getBashModeBorderColor", () => plain),
  style: (text: string): string => text,
  getColorMode: (): string => "truecolor",
};

const DIALOGS = ["select", "confirm", "input", "editor", "custom"];

/** All of `ctx.ui`, as it is where there is no screen. */
const NO_SCREEN: Fields = {
  ...each(DIALOGS.join(" "), async () => undefined),
  ...each("notify setStatus setTitle setWidget setHeader setFooter setToolsExpanded getTheme", nothing),
  ...each("setWorkingMessage setWorkingVisible setWorkingIndicator setHiddenThinkingLabel", nothing),
  ...each("setEditorText pasteToEditor addAutocompleteProvider setEditorComponent getEditorComponent", nothing),
  confirm: async () => false,
  onTerminalInput: () => nothing,
  getEditorText: () => "",
  getToolsExpanded: () => false,
  getAllThemes: () => [],
  setTheme: () => ({ success: false, error: "Only the terminal has themes." }),
};

/** Dialogs that overlap count as one wait. */
async function ask(runtime: ExtensionRuntime, kind: string, title: unknown, open: () => unknown): Promise<unknown> {
  const { patience } = runtime;
  const about = (): Fields => ({ reason: "ui_prompt", kind, title: typeof title === "string" ? title : undefined });
  if (!patience.isAsking) void runtime.emit("ui_prompt_start", about);
  const answer = patience.whileAsking(async () => open());
  try {
    return await (runtime.isAttached ? runtime.session.whileAsking(answer) : answer);
  } finally {
    if (!patience.isAsking) void runtime.emit("ui_prompt_end", about);
  }
}

/** `ctx.ui`: what the mode offers to extensions, then its plain dialogs, then nothing. */
export function uiOf(runtime: ExtensionRuntime): object {
  const ui = {
    get theme(): unknown {
      return (runtime.screen as Fields).theme ?? PLAIN_THEME;
    },
  };
  const methods = Object.keys(NO_SCREEN).map((name) => {
    const method: Method = (...args) => {
      runtime.assertLive();
      const owner = [runtime.screen, runtime.home.options.ui ?? {}].find((layer) => name in layer) as
        | Fields
        | undefined;
      const call = (): unknown => ((owner ?? NO_SCREEN)[name] as Method).apply(owner, args);
      return owner && DIALOGS.includes(name) ? ask(runtime, name, args[0], call) : call();
    };
    return [name, method];
  });
  return Object.assign(ui, Object.fromEntries(methods));
}
