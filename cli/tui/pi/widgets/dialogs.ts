import { Container } from "@earendil-works/pi-tui";
import { Layers } from "../../layers.ts";
import { askLine, askText, choose } from "../../widgets/dialogs.ts";

interface DialogOptions {
  description?: string;
  initialValue?: string;
}

type Answered = (answer: string) => void;

/** One of reprise's own dialogs, as a component that an extension places itself. */
class DialogComponent extends Container {
  focused = false;
  readonly #layers = new Layers(() => {});

  constructor(ask: (layers: Layers) => Promise<string | undefined>, onAnswer: Answered, onCancel: () => void) {
    super();
    void ask(this.#layers).then((answer) => (answer === undefined ? onCancel() : onAnswer(answer)));
  }

  override render(width: number): string[] {
    return this.#layers.panel?.render(width) ?? [];
  }

  handleInput(data: string): void {
    this.#layers.panel?.handleInput(data);
  }

  dispose(): void {}
}

export class ExtensionSelectorComponent extends DialogComponent {
  constructor(title: string, options: string[], onSelect: Answered, onCancel: () => void, more?: DialogOptions) {
    const choices = options.map((label) => ({ label, value: label }));
    super((layers) => choose(layers, { title, message: more?.description }, choices), onSelect, onCancel);
  }
}

export class ExtensionInputComponent extends DialogComponent {
  constructor(title: string, placeholder: string, onSubmit: Answered, onCancel: () => void, more?: DialogOptions) {
    const question = { title, placeholder, message: more?.description, text: more?.initialValue };
    super((layers) => askLine(layers, question), onSubmit, onCancel);
  }
}

export class ExtensionEditorComponent extends DialogComponent {
  constructor(
    _tui: unknown,
    _keybindings: unknown,
    title: string,
    text: string | undefined,
    onSubmit: Answered,
    onCancel: () => void,
    more?: DialogOptions,
  ) {
    const question = { title, text, message: more?.description, editExternally: (): void => {} };
    super((layers) => askText(layers, question), onSubmit, onCancel);
  }
}
