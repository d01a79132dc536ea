import type { Static } from "@sinclair/typebox";
import * as Type from "@sinclair/typebox";
import { AssistantMessage, Content, Message, Usage } from "./messages.ts";
import { ModelSpec, ThinkingLevel, ToolSpec } from "./model.ts";
import { Json, oneOf, tagged } from "./schema.ts";

const Optional = Type.Optional;
const EntryId = Type.String();
export const MaybeEntryId = Type.Union([EntryId, Type.Null()]);

export const FileLists = Type.Object({
  readFiles: Type.Array(Type.String()),
  modifiedFiles: Type.Array(Type.String()),
});
export type FileLists = Static<typeof FileLists>;

/** A file's content, by its hash, or by a key that starts with `UNKEPT` if no copy was kept. Null stands for no file. */
const FileState = Type.Union([Type.String(), Type.Null()]);
export const UNKEPT = "unkept:";

export const FileChange = Type.Object({
  path: Type.String(),
  before: FileState,
  after: FileState,
  /** As `st_mode`, which tells a link from a file. A link's content is its target. */
  modeBefore: Optional(Type.Integer()),
  modeAfter: Optional(Type.Integer()),
  /** A tool wrote through a hard link, so its other names changed too. */
  isLinked: Optional(Type.Literal(true)),
  /** Git ignores the file, so it can be restored, and is shown in no patch or page. */
  ignored: Optional(Type.Literal(true)),
});
export type FileChange = Static<typeof FileChange>;

/** The project as it was found: a commit, and the key of a stored list of all that differs from that. */
export const Origin = Type.Object({
  commit: Optional(Type.String()),
  /** The project's place in its repository. */
  prefix: Optional(Type.String()),
  manifest: Type.String(),
});
export type Origin = Static<typeof Origin>;

/** What files are restored for: a move to `toId`, or with `changes`, only to make those. */
export const Restoring = Type.Object({
  toId: MaybeEntryId,
  cause: Optional(oneOf("undo", "redo")),
  changes: Optional(Type.Array(FileChange)),
});
export type Restoring = Static<typeof Restoring>;

/** Why a call gave no result of its own. `denied` is by a rule, the mode or the user, and `blocked` by a hook. */
export const RefusalCause = oneOf(
  "cut",
  "invalid",
  "blocked",
  "denied",
  "aborted",
  "overdue",
  "interrupted",
  "trouble",
);
export type RefusalCause = Static<typeof RefusalCause>;

/** What a call and those that it made really did: the files that they read, and the commands that they started. */
export const Deeds = Type.Object({
  reads: Optional(Type.Array(Type.String())),
  commands: Optional(Type.Array(Type.String())),
  /** Why some of its changes to files were not recorded. */
  unrecorded: Optional(Type.Array(Type.String())),
});
export type Deeds = Static<typeof Deeds>;

const summary = { summary: Type.String(), files: FileLists, usage: Optional(Usage), details: Optional(Json) };

/** What the model is sent in place of a result, or with `at`, of one string in a reply: its block, then its way down. */
export const Stub = Type.Object({
  id: EntryId,
  at: Optional(Type.Array(Type.String())),
  text: Type.String(),
  /** The model never saw the whole. */
  shortens: Optional(Type.Boolean()),
});
export type Stub = Static<typeof Stub>;

/** What outlives a compaction word for word. `key` tells which later passage replaces it. */
export const Verbatim = Type.Array(Type.Object({ key: Type.String(), text: Type.String() }));
export type Verbatim = Static<typeof Verbatim>;

/** A node of the session tree, before it has its place. */
export const EntryDraft = Type.Union([
  tagged("message", {
    message: Message,
    steers: Optional(Type.Boolean()),
    // Of the call behind a tool result.
    changes: Optional(Type.Array(FileChange)),
    did: Optional(Deeds),
    refused: Optional(RefusalCause),
  }),
  /** Stands for everything before `firstKeptEntryId`, or for everything if that is null. */
  tagged("compaction", {
    ...summary,
    firstKeptEntryId: MaybeEntryId,
    tokensBefore: Type.Number(),
    verbatim: Optional(Verbatim),
  }),
  tagged("branchSummary", { ...summary, fromId: MaybeEntryId }),
  tagged("model", { model: ModelSpec }),
  tagged("thinking", { level: ThinkingLevel }),
  /** `inactive` were there and switched off, which tells them from tools that are installed later. */
  tagged("tools", { tools: Type.Array(ToolSpec), inactive: Optional(Type.Array(Type.String())) }),
  tagged("systemPrompt", { text: Type.String() }),
  /** From here on the model sees other content for an earlier message, or with null, does not see it. */
  tagged("contextEdit", {
    targetId: EntryId,
    content: Type.Union([Content, AssistantMessage.properties.content, Type.Null()]),
  }),
  /** From here on the model is sent these stubs, which make the request about `tokens` smaller. `clears` ends earlier ones. */
  tagged("shelf", { stubs: Type.Array(Stub), tokens: Type.Number(), clears: Optional(Type.Boolean()) }),
  /** From here on earlier reasoning is not sent back, and with `signatures`, nor are those on calls and text. */
  tagged("reasoningDrop", { signatures: Optional(Type.Boolean()) }),
  // Neither the model nor the transcript sees the rest.
  /** Changes that belong to no result: those of a `!command`, a job, a call that was cut short, or a file taken back. */
  tagged("files", { by: Type.String(), changes: Type.Array(FileChange), did: Optional(Deeds) }),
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
