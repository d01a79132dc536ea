import type { CustomMessage, ToolResult } from "../../../events/messages.ts";
import type { Component } from "../text/component.ts";
import type { Theme } from "../theme/theme.ts";

export interface ToolRenderContext {
  args: Record<string, unknown>;
  toolCallId: string;
  cwd: string;
  /** Has the renderers of this call run again. */
  invalidate(): void;
  /** What the same renderer returned last time. */
  lastComponent: Component | undefined;
  /** The renderers' own, for as long as the call is in or near sight. */
  state: Record<string, unknown>;
  executionStarted: boolean;
  argsComplete: boolean;
  isPartial: boolean;
  expanded: boolean;
  showImages: boolean;
  isError: boolean;
  durationMs: number | undefined;
  outputPad: number;
}

export interface ToolRenderer {
  /** With `self`, the rows are drawn as they are, with no status mark, time or gutter. */
  renderShell?: "default" | "self";
  renderCall?(args: Record<string, unknown>, theme: Theme, context: ToolRenderContext): Component;
  renderResult?(
    result: ToolResult,
    options: { expanded: boolean; isPartial: boolean },
    theme: Theme,
    context: ToolRenderContext,
  ): Component;
}

export type Renderer<Subject> = (
  subject: Subject,
  options: { expanded: boolean; outputPad: number },
  theme: Theme,
) => Component | undefined;

export type ProseType = "user" | "assistant" | "assistant-thinking" | "custom" | "summary";

/** A `Map` will do. */
interface Lookup<Value> {
  get(name: string): Value | undefined;
}

/**
 * How extensions draw their own things, by tool name or custom type, with the signatures of Pi's API. Their rows are
 * clipped and made safe, and one that throws is reported in its place.
 */
export interface Renderers {
  /** Rewrites a text before it is drawn. What it returns is as inert as any other text. */
  markdown?(text: string, context: { messageType: ProseType; isStreaming: boolean; availableWidth: number }): string;
  /** Stands for thinking that is folded. */
  thinkingLabel?: string;
  tools?: Lookup<ToolRenderer>;
  messages?: Lookup<Renderer<CustomMessage>>;
  entries?: Lookup<Renderer<{ customType: string; data?: unknown }>>;
}
