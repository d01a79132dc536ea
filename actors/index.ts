export { Type } from "@sinclair/typebox";
export { errorResult, messageText, textOf, textResult } from "../events/content.ts";
export type { Entry, EntryDraft } from "../events/entries.ts";
export { UserError } from "../events/errors.ts";
export type { Event, Lane } from "../events/events.ts";
export type { Fact } from "../events/facts.ts";
export type * from "../events/messages.ts";
export type * from "../events/model.ts";
export type * from "../events/public.ts";
export type { Header, LogRecord } from "../events/records.ts";
export { foldLog, type SessionState } from "../projections/state.ts";
export type { Tree } from "../projections/tree.ts";
export type * from "../providers/classifier/contract.ts";
export type { Access, StreamOptions, WireApi } from "../providers/contract.ts";
export { type LoginUi, ModelRegistry, type ProviderConfig } from "../providers/registry.ts";
export { scriptedModel } from "../providers/scripted.ts";
export { streamEventsOf } from "../providers/stream-events.ts";
export { type BuiltinOperations, createBuiltinTools } from "../tools/builtin.ts";
export { defineTool, type Tool, type ToolContext } from "../tools/tool.ts";
export { Agent, createAgent } from "./agent/agent.ts";
export type { AgentOptions } from "./agent/options.ts";
export type { Plugin, PluginLoader } from "./agent/plugins.ts";
export type { Settings } from "./config/settings.ts";
export { LogReader, readLog } from "./journal/reader.ts";
export { bodyOf, Replay, type Replayed } from "./replay/replay.ts";
export type { HookSet, Hooks } from "./session/hooks.ts";
export type { Moved, MoveOptions } from "./session/moves.ts";
export { type PromptOptions, type RunResult, Session } from "./session/session.ts";
export { exportSession } from "./sessions/export.ts";
export { listSessions, searchSessions } from "./sessions/list.ts";
export { deleteSession, renameSession } from "./sessions/manage.ts";
export type { UserInterface } from "./ui.ts";

/** Judges a call by permission rules, as a session does: by real paths, and shell commands part by part. */
export const judgeCall: typeof import("../tools/permissions/judge.ts").judgeCall = async (call) =>
  (await import("../tools/permissions/judge.ts")).judgeCall(call);
