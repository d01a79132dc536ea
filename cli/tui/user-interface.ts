import type { ExtensionHost } from "../../actors/pi/index.ts";
import type { Decision, DialogOptions, UserInterface } from "../../actors/sdk/index.ts";
import type { App } from "./app.ts";
import type { Question } from "./widgets/dialogs.ts";

/** How plug-ins and extensions reach the person at the terminal. */
export function userInterfaceOf(app: App): UserInterface {
  const { stage } = app;
  const { layers } = stage;

  async function asked<Answer>(
    ask: (dialogs: typeof import("./widgets/dialogs.ts")) => Promise<Answer>,
  ): Promise<Answer> {
    // Only a question that comes in the middle of a run can surprise someone who is typing.
    if (app.isStarted && !app.session.isIdle) await stage.typingPause();
    return app.attention.whileAsking(ask(await import("./widgets/dialogs.ts")));
  }

  // Extensions are not type-checked, and a dialog that threw while it was drawn would end the program.
  function question(given: string, { signal, timeout }: DialogOptions = {}): Question {
    const title = String(given);
    const draft = stage.editor;
    if (!timeout) return { title, draft, signal };
    const end = Date.now() + timeout;
    const corner = (): string => {
      stage.screen.frames.after(((end - Date.now()) % 1000) + 1);
      return `${Math.max(0, Math.ceil((end - Date.now()) / 1000))}s`;
    };
    const expiry = new AbortController();
    setTimeout(() => expiry.abort(), timeout).unref();
    return { title, draft, corner, signal: signal ? AbortSignal.any([expiry.signal, signal]) : expiry.signal };
  }

  return {
    async select(title, options, dialog): Promise<string | undefined> {
      const choices = options.map((value) => ({ value, label: String(value) }));
      return asked((dialogs) => dialogs.choose(layers, question(title, dialog), choices));
    },
    async confirm(title, message, dialog): Promise<boolean> {
      return asked((dialogs) =>
        dialogs.confirm(layers, { ...question(title, dialog), message: String(message ?? "") }),
      );
    },
    async approve(request, subagent, signal): Promise<Decision | undefined> {
      const { askApproval } = await import("./pickers/approval.ts");
      const answer = await asked(() => askApproval(stage, request, signal, subagent));
      if (answer !== "abort") return answer;
      app.outbox.abort();
      return { allow: false };
    },
    async input(title, placeholder, dialog): Promise<string | undefined> {
      return asked((dialogs) =>
        dialogs.askLine(layers, { ...question(title, dialog), placeholder: String(placeholder ?? "") }),
      );
    },
    async editor(title, text): Promise<string | undefined> {
      return asked((dialogs) =>
        dialogs.askText(layers, {
          ...question(title),
          text: String(text ?? ""),
          editExternally: (editor): void => void stage.attempt(() => app.keys.editExternally(editor)),
        }),
      );
    },
    forExtensions: async (host: ExtensionHost): Promise<object> =>
      (await import("./pi/context.ts")).extensionUi(app, host),
    notify: (message, level): void =>
      stage.notify(String(message), level === "warning" || level === "error" ? level : "info"),
    setStatus(key, text): void {
      if (text === undefined) app.statuses.delete(key);
      else app.statuses.set(key, text);
      stage.requestRender();
    },
  };
}
