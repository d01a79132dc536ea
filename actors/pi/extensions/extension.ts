import type { Fields } from "../../../events/common/json.ts";
import type { ToolResult } from "../../../events/messages.ts";
import type { Tool } from "../../../tools/tool.ts";
import type { SourceInfo } from "../../sdk/index.ts";

/** What Pi calls `ctx`. Extensions are not type-checked against reprise, so it needs no finer type here. */
export type Context = object;

export type Handler = (event: Fields, context: Context) => unknown;

/** A function that draws something. Only the terminal knows its arguments. */
export type Renderer = (...args: never[]) => unknown;

export interface ToolRenderers {
  renderShell?: "default" | "self";
  renderCall?: Renderer;
  renderResult?: Renderer;
}

export interface ToolDefinition
  extends ToolRenderers,
    Pick<Tool, "name" | "description" | "parameters" | "promptSnippet" | "promptGuidelines" | "prepareArguments">,
    Pick<Tool, "access" | "subjects" | "deadlineMs"> {
  label?: string;
  exposure?: "direct" | "model-only" | "codemode" | "deferred" | "hidden";
  defaultActive?: boolean;
  executionMode?: "sequential" | "parallel";
  namespace?: { name: string; aliases?: readonly string[]; description?: string; instructions?: string };
  annotations?: Tool["annotations"];
  outputSchema?: object;
  execute(
    toolCallId: string,
    args: unknown,
    signal?: AbortSignal,
    onUpdate?: (partial: ToolResult) => void,
    context?: Context,
  ): Promise<ToolResult>;
}

export interface Command {
  description?: string;
  getArgumentCompletions?(prefix: string): unknown;
  handler(args: string, context: Context): unknown;
}

export interface Shortcut {
  description?: string;
  handler(context: Context): unknown;
}

export interface Flag {
  description?: string;
  type: "boolean" | "string";
  default?: boolean | string;
}

/** All that one extension has registered. */
export class Extension {
  readonly sourceInfo: SourceInfo;
  readonly path: string;
  /** A list is replaced and never changed, so that a dispatch under way is not disturbed. */
  readonly handlers: Map<string, readonly Handler[]> = new Map();
  readonly tools: Map<string, ToolDefinition> = new Map();
  readonly commands: Map<string, Command> = new Map();
  readonly flags: Map<string, Flag> = new Map();
  /** By key, as in `ctrl+shift+p`. */
  readonly shortcuts: Map<string, Shortcut> = new Map();
  /** By `customType`. */
  readonly messageRenderers: Map<string, Renderer> = new Map();
  readonly entryRenderers: Map<string, Renderer> = new Map();
  readonly toolRenderers: ((name: string, next: () => ToolRenderers | undefined) => ToolRenderers | undefined)[] = [];
  readonly mcpServers: Map<string, Fields> = new Map();
  markdownTransformer?: { transform: Renderer; messageTypes: readonly string[] };
  /** One of its handlers has put another `bash` in the session, through `ctx.agent`. */
  hasSwappedShell = false;

  constructor(sourceInfo: SourceInfo) {
    this.sourceInfo = sourceInfo;
    this.path = sourceInfo.path;
  }

  /** A shell of its own may be a sandbox or another machine. */
  get hasShell(): boolean {
    return this.hasSwappedShell || this.tools.has("bash");
  }

  handles(...events: string[]): boolean {
    return events.some((event) => this.handlers.get(event)?.length);
  }
}

/** The extensions of one session, as a screen sees them. */
export interface ExtensionHost {
  /** In the order of loading. Where two register one name, the first counts. */
  readonly extensions: readonly Extension[];
  /** Fires when the session is left or reloaded. Whatever these extensions put on the screen goes then. */
  readonly ended: AbortSignal;
  /** Hears of registrations that come after loading. */
  onChange(listener: () => void): void;
  /** Runs an extension's code with a `ctx`. What it throws, now or in a timer, is reported under its name. */
  attempt(extension: Extension, doing: string, code: (context: Context) => unknown): Promise<unknown>;
  /** The extension whose code is running, such as the caller of a `ctx.ui` method. */
  running(): Extension | undefined;
  report(extension: Extension, doing: string, error: unknown): void;
}
