import { lazy } from "../events/common/lazy.ts";
import { deleteSession as deleteLog } from "./archive/manage.ts";
import { agentDirOf } from "./workspace/config/paths.ts";

export { Type } from "@sinclair/typebox";
export { UserError } from "../events/common/errors.ts";
export { emptyReply, errorResult, messageText, textOf, textResult } from "../events/content.ts";
export type { Entry, EntryDraft } from "../events/entries.ts";
export type { Event, Lane } from "../events/events.ts";
export type { Fact } from "../events/facts.ts";
export type { Guards, PermissionMode } from "../events/guards.ts";
export type * from "../events/messages.ts";
export type * from "../events/model.ts";
export type { Policy } from "../events/policy.ts";
export type { Header, LogRecord } from "../events/records.ts";
export type { Subjects } from "../events/subjects.ts";
export type { Delta, News } from "../projections/news.ts";
export type * from "../projections/pi/events.ts";
export { type FullFold, foldLog, type SessionState } from "../projections/state.ts";
export type { Tree } from "../projections/tree.ts";
export type * from "../providers/classifier/contract.ts";
export type { Access, StreamOptions, WireApi } from "../providers/contract.ts";
export { type LoginUi, ModelRegistry, type ProviderConfig } from "../providers/registry.ts";
export { type Script, type ScriptedReply, scriptedModel } from "../providers/scripted.ts";
export { streamEventsOf } from "../providers/stream-events.ts";
export type { Job, Jobs } from "../tools/bash/jobs.ts";
export type { ShellResult } from "../tools/bash/run.ts";
export type { BashOperations } from "../tools/bash/tool.ts";
export { type BuiltinOperations, createBuiltinTools } from "../tools/builtin.ts";
export type { EditOperations } from "../tools/edit/tool.ts";
export type { FindOperations } from "../tools/find/tool.ts";
export type { GrepOperations } from "../tools/grep/tool.ts";
export type { LsOperations } from "../tools/ls/tool.ts";
export type { ReadOperations } from "../tools/read/tool.ts";
export { defineTool, type Tool, type ToolContext } from "../tools/tool.ts";
export type { WriteOperations } from "../tools/write/tool.ts";
export { listSessions, searchSessions } from "./archive/list.ts";
export { renameSession } from "./archive/manage.ts";
export { bodyOf, Replay, type Replayed } from "./archive/replay.ts";
export { createAgent } from "./create-agent.ts";
export type { HookSet, Hooks } from "./kernel/hooks.ts";
export { LogReader, readLog } from "./kernel/journal/reader.ts";
export { Agent } from "./sdk/agent/agent.ts";
export { exportSession } from "./sdk/agent/export.ts";
export type { AgentOptions } from "./sdk/agent/options.ts";
export type { Plugin, PluginLoader } from "./sdk/agent/plugins.ts";
export { relayApprovals } from "./sdk/session/approvals.ts";
export type { Moved, MoveOptions } from "./sdk/session/navigation.ts";
export type { PromptOptions, RunResult } from "./sdk/session/prompting.ts";
export { Session } from "./sdk/session/session.ts";
export type { UserInterface } from "./sdk/ui.ts";
export type { Settings } from "./workspace/config/settings.ts";

/** Judges a call by permission rules, as a session does: by real paths, and shell commands part by part. */
export const judgeCall = lazy(() => import("../tools/permissions/judge.ts"), "judgeCall");

/** A git worktree for an agent to work in, as `--worktree` makes one. */
export const openWorktree = lazy(() => import("./worktrees/index.ts"), "openWorktree");

/** `agentDir` is where the session kept its versions of files, if that is not the usual one. */
export function deleteSession(path: string, agentDir?: string): void {
  deleteLog(path, agentDirOf(agentDir));
}
export type { FileDiff } from "./archive/index.ts";
export type { DiffScope } from "./sdk/session/changes.ts";
