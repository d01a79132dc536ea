// `Agent` and `Session`, the only door to a live session, and what their plug-ins need of the rooms behind it.
export {
  type Deadline,
  eachInTurn,
  FileJournal,
  type HookSet,
  type Hooks,
  LONGEST_TIMER_MS,
  lockLog,
  newHeader,
  Patience,
  PRIVATE_FILE,
  PRIVATE_FOLDER,
  readLog,
  realClock,
  realDisk,
} from "../kernel/index.ts";
export {
  addResources,
  agentDirOf,
  bodyOf,
  buildSystemPrompt,
  type ConfigEdit,
  type ContextFile,
  editConfig,
  loadResources,
  projectDirOf,
  protectedPaths,
  RESOURCE_KINDS,
  type ResourceOptions,
  Settings,
  SettingsStore,
  type Skill,
  type SourceInfo,
  skillList,
  type ToolChoice,
  type TrustAnswer,
  TrustFile,
} from "../workspace/index.ts";
export { Agent, type Switched } from "./agent/agent.ts";
export { registryFor, usualModel } from "./agent/choose-model.ts";
export { exportSession } from "./agent/export.ts";
export type { AgentOptions, SessionChoice } from "./agent/options.ts";
export type { BuiltinPlugin, Departure, Plugin, Succession } from "./agent/plugins.ts";
export { loadWorkspace, shellOf, type Workspace } from "./agent/workspace.ts";
export { describeDifference } from "./rerun/compare.ts";
export { type RerunOptions, rerun } from "./rerun/rerun.ts";
export { onApproval, relayApprovals } from "./session/approvals.ts";
export type { DiffScope } from "./session/changes.ts";
export type { Input, InputHandler, PromptCommand } from "./session/inputs.ts";
export { type Moved, type MoveOptions, targetAt } from "./session/navigation.ts";
export type { PromptOptions, RunResult } from "./session/prompting.ts";
export { type Decision, Session } from "./session/session.ts";
export { Toolbox, type ToolStanding } from "./session/toolbox.ts";
export type { DialogOptions, UserInterface } from "./ui.ts";
