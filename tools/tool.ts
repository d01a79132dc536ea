import type { Static, TSchema } from "@sinclair/typebox";
import type { Content, Message, ToolResult } from "../events/messages.ts";
import type { ModelSpec } from "../events/model.ts";
import type { Subjects, ToolAccess } from "../events/subjects.ts";

export type { Subjects, ToolAccess };

/** One file that a call is about to create, replace or delete. A missing side stands for no file. */
export interface FileChange {
  path: string;
  before?: Uint8Array;
  after?: Uint8Array;
}

export interface ToolContext {
  readonly toolCallId: string;
  readonly cwd: string;
  readonly model: ModelSpec | undefined;
  /** Fires on abort or when the deadline passes. A tool then has a short grace to return what it has. */
  readonly signal: AbortSignal;
  /** Shows a partial result, in place of the one before. */
  progress(partial: ToolResult): void;
  /** The messages of the live context, oldest first, with the `details` of earlier results. */
  history(): readonly Message[];
  /** The version that results' `details.seen` last gave for a file of one of these names, also before a compaction. */
  seenVersion?(names: readonly string[]): string | undefined;
  /** What a `log:` address names on this branch. */
  recall?(address: string): Content | undefined;
  /** The credentials that are masked in what the model is shown. */
  secrets?(): readonly string[];
  /** Keeps a file's old bytes for undo. Await it before changing the file. */
  beforeChange(change: FileChange): Promise<void>;
  /** Calls another tool through the whole pipeline: validated, gated and journalled. It never rejects. */
  callTool(name: string, args: Record<string, unknown>): Promise<ToolResult>;
}

export interface Tool<Parameters extends TSchema = TSchema> {
  readonly name: string;
  readonly description: string;
  /** A TypeBox schema, or any JSON Schema of an object. */
  readonly parameters: Parameters;
  /** `any` unless given. */
  readonly access?: ToolAccess;
  /** Makes the whole batch that holds this call run one call at a time. */
  readonly sequential?: boolean;
  /** Lets other tools call it while it is not declared to the model. */
  readonly callableWhileInactive?: boolean;
  /** How the model gets to it: declared, declared and closed to scripts, through scripts only, or by a search. */
  readonly exposure?: "direct" | "model-only" | "codemode" | "deferred";
  /** The server or extension that it belongs to. */
  readonly namespace?: { name: string; aliases?: readonly string[]; description?: string; instructions?: string };
  /** What its author claims of it, in MCP's terms. Nothing relies on these. */
  readonly annotations?: Readonly<Record<string, unknown>>;
  /** The schema of `structuredContent`. */
  readonly outputSchema?: object;
  /** One line for the list of tools in the system prompt. */
  readonly promptSnippet?: string;
  readonly promptGuidelines?: readonly string[];
  /** It is called `read`, and reads `log:` addresses. Nothing is shelved without such a tool. */
  readonly recalls?: boolean;
  /** It puts the real credential back where the model wrote the mask. Other tools that change things refuse the mask. */
  readonly resolvesMask?: boolean;
  /** What a call is about. Permission rules and the order of a batch go by it. Without it, a call may do anything. */
  subjects?(args: Static<Parameters>, cwd: string): Subjects | undefined | Promise<Subjects | undefined>;
  /** Repairs arguments before they are validated. */
  prepareArguments?(raw: Record<string, unknown>): unknown;
  /** How long this call may run, where that is not the session's usual deadline. 0 means for ever. */
  deadlineMs?(args: Static<Parameters>): number;
  /** Whatever it throws becomes a result with `isError`. */
  execute(args: Static<Parameters>, context: ToolContext): Promise<ToolResult>;
}

/** Gives a tool's functions the argument type of its schema. */
export function defineTool<Parameters extends TSchema>(tool: Tool<Parameters>): Tool<Parameters> {
  return tool;
}
