import { messageOf } from "../../../events/common/errors.ts";
import type { ImageBlock } from "../../../events/messages.ts";
import type { ShellResult } from "../../../tools/bash/run.ts";
import type { BashOperations } from "../../../tools/bash/tool.ts";
import type { SourceInfo } from "../../workspace/index.ts";

import type { MoveOptions } from "./navigation.ts";

export interface Input {
  text: string;
  images: ImageBlock[];
  source: "interactive" | "rpc" | "extension";
  /** Set if the input is about to be queued behind a run. */
  whileBusy?: "steer" | "followUp";
}

/** The entry that the user chose, and the leaf that this leads to. */
interface MoveChoice {
  chosenId: string | null;
  toId: string | null;
}

/** Sees what the user sends, before templates and skills are expanded. */
export interface InputHandler {
  name: string;
  /** Returns a changed input, or `"handled"` to keep it from the model. */
  onInput?(input: Input): Promise<Partial<Input> | "handled" | undefined>;
  /** May change the options of a move in the tree, or cancel it. */
  onMove?(target: MoveChoice, options: MoveOptions): Promise<MoveOptions | "cancelled" | undefined>;
  /** May run a `!command` elsewhere, or answer for it. */
  onShell?(shell: {
    command: string;
    excludeFromContext: boolean;
  }): Promise<{ operations?: BashOperations; result?: ShellResult } | undefined>;
}

/** A `/name` that runs code instead of going to the model. It works in every mode. */
export interface PromptCommand {
  name: string;
  description?: string;
  sourceInfo?: SourceInfo;
  completeArguments?(prefix: string): Promise<{ value: string; label: string; description?: string }[] | undefined>;
  run(args: string): Promise<void>;
}

/** The commands and handlers that an input passes on its way to the queue. */
export class Inputs {
  readonly commands: Map<string, PromptCommand> = new Map();
  readonly handlers: Set<InputHandler> = new Set();
  readonly #blame: (who: string, doing: string, error: string) => void;

  constructor(blame: (who: string, doing: string, error: string) => void) {
    this.#blame = blame;
  }

  get reviewsInput(): boolean {
    return [...this.handlers].some((handler) => handler.onInput);
  }

  /** The way to run the command that this text names, if it names one. */
  commandIn(text: string): (() => Promise<void>) | undefined {
    const name = /^\/(\S+)/.exec(text)?.[1] ?? "";
    const command = this.commands.get(name);
    if (!command) return undefined;
    return async (): Promise<void> => {
      try {
        await command.run(text.slice(name.length + 2));
      } catch (error) {
        this.#blame(command.sourceInfo?.path ?? `/${name}`, "command", messageOf(error));
      }
    };
  }

  /** The options as the handlers leave them. Undefined if one of them cancels the move. */
  async reviewMove(target: MoveChoice, given: MoveOptions): Promise<MoveOptions | undefined> {
    let options = given;
    for (const handler of this.handlers) {
      const answer = await handler
        .onMove?.(target, options)
        .catch((error) => this.#blame(handler.name, "session_before_tree", messageOf(error)));
      if (answer === "cancelled") return undefined;
      options = { ...options, ...answer };
    }
    return options;
  }

  /** The input as the handlers leave it, and who changed it. Undefined if one of them took it. */
  async filter(given: Input): Promise<{ input: Input; by: string[] } | undefined> {
    let input = given;
    const by: string[] = [];
    for (const handler of this.handlers) {
      const answer = await handler
        .onInput?.(input)
        .catch((error) => this.#blame(handler.name, "input", messageOf(error)));
      if (answer === "handled") return undefined;
      if (!answer) continue;
      input = { ...input, text: answer.text ?? input.text, images: answer.images ?? input.images };
      by.push(handler.name);
    }
    return { input, by };
  }
}
