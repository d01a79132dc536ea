import { type Static, Type } from "@sinclair/typebox";
import { Content, Message, Usage } from "./messages.ts";
import { ModelSpec, ThinkingLevel, ToolSpec } from "./model.ts";
import { Json, tagged } from "./schema.ts";

const { Optional } = Type;
const EntryId = Type.String();
export const MaybeEntryId = Type.Union([EntryId, Type.Null()]);

export const FileLists = Type.Object({
  readFiles: Type.Array(Type.String()),
  modifiedFiles: Type.Array(Type.String()),
});
export type FileLists = Static<typeof FileLists>;

/** A file's content, by its hash. Null stands for no file. */
const FileState = Type.Union([Type.String(), Type.Null()]);
export const FileChange = Type.Object({ path: Type.String(), before: FileState, after: FileState });
export type FileChange = Static<typeof FileChange>;

const summary = { summary: Type.String(), files: FileLists, usage: Optional(Usage), details: Optional(Json) };

/** A node of the session tree, before it has its place. */
export const EntryDraft = Type.Union([
  /** `changes` are the files that the call behind a tool result wrote. `steers` marks steering. */
  tagged("message", { message: Message, changes: Optional(Type.Array(FileChange)), steers: Optional(Type.Boolean()) }),
  /** Stands for everything before `firstKeptEntryId`, or for everything if that is null. */
  tagged("compaction", { ...summary, firstKeptEntryId: MaybeEntryId, tokensBefore: Type.Number() }),
  tagged("branchSummary", { ...summary, fromId: MaybeEntryId }),
  tagged("model", { model: ModelSpec }),
  tagged("thinking", { level: ThinkingLevel }),
  /** `inactive` were there and switched off, which tells them from tools that are installed later. */
  tagged("tools", { tools: Type.Array(ToolSpec), inactive: Optional(Type.Array(Type.String())) }),
  tagged("systemPrompt", { text: Type.String() }),
  /** From here on the model sees other content for an earlier message, or with null, does not see it. */
  tagged("contextEdit", { targetId: EntryId, content: Type.Union([Content, Type.Null()]) }),
  /** From here on earlier reasoning is not sent back. */
  tagged("reasoningDrop", {}),
  // Neither the model nor the transcript sees the rest.
  tagged("custom", { customType: Type.String(), data: Optional(Json) }),
  tagged("label", { targetId: EntryId, label: Optional(Type.String()) }),
  tagged("name", { name: Type.String() }),
  tagged("usage", { kind: Type.String(), provider: Type.String(), model: Type.String(), usage: Usage }),
]);
export type EntryDraft = Static<typeof EntryDraft>;

/** `at` is in Unix milliseconds. */
export const EntryPlace = Type.Object({ id: EntryId, parentId: MaybeEntryId, at: Type.Number() });
export const Entry = Type.Intersect([EntryPlace, EntryDraft]);
export type Entry = Static<typeof EntryPlace> & EntryDraft;
export type EntryOf<Kind extends Entry["type"]> = Extract<Entry, { type: Kind }>;
