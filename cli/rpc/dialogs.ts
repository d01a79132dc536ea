import { randomUUID } from "node:crypto";
import type { DialogOptions, UserInterface } from "../../actors/sdk/index.ts";

/** An `extension_ui_response`, as the client wrote it. */
export type DialogAnswer = Record<string, unknown>;

function textIn({ value, cancelled }: DialogAnswer): string | undefined {
  return !cancelled && typeof value === "string" ? value : undefined;
}

/** The person behind an RPC client, reached through `extension_ui_request` records. */
export class Dialogs implements UserInterface {
  readonly #open = new Map<unknown, (answer: DialogAnswer) => void>();
  readonly #send: (record: object) => void;
  readonly #onAsk: () => void;
  #isClosed = false;

  constructor(send: (record: object) => void, onAsk: () => void) {
    this.#send = send;
    this.#onAsk = onAsk;
  }

  async select(title: string, options: string[], dialog?: DialogOptions): Promise<string | undefined> {
    return textIn(await this.#ask("select", { title, options }, dialog));
  }

  async confirm(title: string, message: string, dialog?: DialogOptions): Promise<boolean> {
    const { confirmed, cancelled } = await this.#ask("confirm", { title, message }, dialog);
    return confirmed === true && !cancelled;
  }

  async input(title: string, placeholder?: string, dialog?: DialogOptions): Promise<string | undefined> {
    return textIn(await this.#ask("input", { title, placeholder }, dialog));
  }

  async editor(title: string, prefill?: string): Promise<string | undefined> {
    return textIn(await this.#ask("editor", { title, prefill }));
  }

  notify(message: string, level?: "info" | "warning" | "error"): void {
    this.#tell("notify", { message, notifyType: level });
  }

  setStatus(key: string, text: string | undefined): void {
    this.#tell("setStatus", { statusKey: key, statusText: text });
  }

  async forExtensions(): Promise<object> {
    const setEditorText = (text: string): void => this.#tell("set_editor_text", { text });
    return {
      select: this.select.bind(this),
      confirm: this.confirm.bind(this),
      input: this.input.bind(this),
      editor: this.editor.bind(this),
      notify: this.notify.bind(this),
      setStatus: this.setStatus.bind(this),
      setTitle: (title: string): void => this.#tell("setTitle", { title }),
      setEditorText,
      pasteToEditor: setEditorText,
      setWidget: (widgetKey: string, widgetLines: unknown, options?: { placement?: string }): void => {
        // A component needs a terminal to draw on.
        if (typeof widgetLines !== "function")
          this.#tell("setWidget", { widgetKey, widgetLines, widgetPlacement: options?.placement });
      },
    };
  }

  /** An answer to a dialog that has closed meanwhile changes nothing. */
  answer(answer: DialogAnswer): void {
    this.#open.get(answer.id)?.(answer);
  }

  /** The client has gone. Every dialog, now and later, counts as cancelled. */
  close(): void {
    this.#isClosed = true;
    for (const settle of this.#open.values()) settle({});
  }

  #tell(method: string, fields: object, id: string = randomUUID()): void {
    this.#send({ type: "extension_ui_request", id, method, ...fields });
  }

  #ask(method: string, fields: object, { signal, timeout }: DialogOptions = {}): Promise<DialogAnswer> {
    if (this.#isClosed || signal?.aborted) return Promise.resolve({});
    const id = randomUUID();
    return new Promise((resolve) => {
      const cancel = (): void => settle({});
      const timer = timeout ? setTimeout(cancel, timeout) : undefined;
      const settle = (answer: DialogAnswer): void => {
        clearTimeout(timer);
        signal?.removeEventListener("abort", cancel);
        this.#open.delete(id);
        resolve(answer);
      };
      signal?.addEventListener("abort", cancel);
      this.#open.set(id, settle);
      this.#tell(method, { ...fields, timeout }, id);
      this.#onAsk();
    });
  }
}
