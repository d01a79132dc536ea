import { Container } from "@earendil-works/pi-tui";
import { asContent } from "../../../../events/content.ts";
import type { AssistantMessage, CustomMessage, ToolResult } from "../../../../events/messages.ts";
import { EMPTY } from "../../../../projections/view/sequence.ts";
import type { CallItem, Item } from "../../../../projections/view/state.ts";
import { withoutMarks } from "../../text/marks.ts";
import { allRows } from "../../text/rows.ts";
import { itemRows } from "../../transcript/items.ts";
import type { Renderer, Renderers, ToolRenderer } from "../../transcript/renderers.ts";
import { Memory } from "../../transcript/scene.ts";
import { adaptRenderer, adaptToolRenderer } from "../renderers.ts";

/** Pi's message components, drawn as the transcript draws its items. */
class ItemComponent extends Container {
  protected items: Item[] = [];
  protected renderers: Renderers = {};
  protected cwd: string = process.cwd();
  protected showsThinking = true;
  protected requestRender: () => void = () => {};
  readonly #memories: Memory[] = [];
  #isExpanded = false;
  #padding = 1;

  setExpanded(isExpanded: boolean): void {
    this.#isExpanded = isExpanded;
  }

  setOutputPad(padding: number): void {
    this.#padding = padding;
  }

  override render(width: number): string[] {
    const stage = { cwd: this.cwd, renderers: this.renderers, now: Date.now, keys: { expand: "", bottom: "" } };
    return this.items.flatMap((item, index) => {
      this.#memories[index] ??= new Memory(() => this.requestRender());
      const open = item.kind === "thinking" ? this.showsThinking : this.#isExpanded;
      const scene = { ...stage, open, width: Math.max(12, width - 2 * this.#padding), memory: this.#memories[index] };
      return ["", ...allRows(itemRows(item, scene)).map((row) => " ".repeat(this.#padding) + withoutMarks(row))];
    });
  }
}

export class UserMessageComponent extends ItemComponent {
  constructor(text: string) {
    super();
    this.items = [{ kind: "user", content: asContent(text) }];
    this.setExpanded(true);
  }
}

export class AssistantMessageComponent extends ItemComponent {
  constructor(message?: AssistantMessage, hidesThinking: boolean = false) {
    super();
    this.setHideThinkingBlock(hidesThinking);
    if (message) this.updateContent(message);
  }

  setHideThinkingBlock(hides: boolean): void {
    this.showsThinking = !hides;
  }

  updateContent({ content, errorMessage }: AssistantMessage): void {
    this.items = content.flatMap((block): Item[] =>
      block.type === "toolCall"
        ? []
        : [{ kind: block.type, text: block.type === "text" ? block.text : block.thinking, live: false }],
    );
    if (errorMessage) this.items.push({ kind: "notice", level: "error", text: errorMessage });
  }
}

export class CustomMessageComponent extends ItemComponent {
  constructor(message: CustomMessage, renderer?: Renderer<CustomMessage>) {
    super();
    this.items = [{ kind: "custom", message }];
    if (renderer) this.renderers = { messages: new Map([[message.customType, adaptRenderer(renderer)]]) };
  }
}

export class ToolExecutionComponent extends ItemComponent {
  constructor(
    name: string,
    id: string,
    args: CallItem["args"],
    _options: unknown,
    renderer: ToolRenderer | undefined,
    tui: { requestRender(): void },
    cwd: string,
  ) {
    super();
    this.items = [{ kind: "call", id, name, args: args ?? {}, status: "waiting", children: EMPTY }];
    this.cwd = cwd;
    this.requestRender = (): void => tui.requestRender();
    if (renderer) this.renderers = { tools: new Map([[name, adaptToolRenderer(renderer)]]) };
  }

  updateArgs(args: CallItem["args"]): void {
    this.#update({ args });
  }

  /** A call is drawn alike before and after. */
  setArgsComplete(): void {}

  markExecutionStarted(): void {
    this.#update({ status: "running", startedAt: Date.now() });
  }

  updateResult(result: ToolResult & { durationMs?: number }, isPartial: boolean = false): void {
    const status = isPartial ? "running" : result.isError ? "failed" : "done";
    this.#update({ result, status, durationMs: result.durationMs });
  }

  #update(changes: Partial<CallItem>): void {
    this.items = [{ ...(this.items[0] as CallItem), ...changes }];
  }
}
