import type { PermissionMode } from "../../../events/guards.ts";
import type { ModelSpec, ThinkingLevel } from "../../../events/model.ts";
import type { WireApi } from "../../../providers/contract.ts";
import type { ModelRegistry, ProviderConfig } from "../../../providers/registry.ts";
import type { BuiltinOperations } from "../../../tools/builtin.ts";
import type { Tool } from "../../../tools/tool.ts";
import type { HookSet } from "../../kernel/index.ts";
import type { ResourceOptions, Settings, ToolChoice, TrustQuestion } from "../../workspace/index.ts";
import type { Session } from "../session/session.ts";
import type { UserInterface } from "../ui.ts";
import type { Agent } from "./agent.ts";
import type { PluginLoader } from "./plugins.ts";

/** Which session an agent starts in. With none of these, it is a new one. */
export interface SessionChoice {
  /** The latest session of the working directory. */
  continue?: boolean;
  /** A path, or an id or its start. The agent then works in that session's folder. */
  session?: string;
  /** Copies the current branch of that session, or of a Pi session, into a new one. */
  fork?: string;
  /** With `fork`, the record after which to copy. */
  forkAt?: number;
  /** Opens the working directory's session of this id, or creates it. */
  sessionId?: string;
  /** Keeps the log in memory. */
  noSession?: boolean;
  sessionDir?: string;
  /** The log that a new session records as its origin. */
  parent?: string;
}

export interface ModelOptions {
  /** A pattern as `--model` takes it, or a whole spec. */
  model?: string | ModelSpec;
  provider?: string;
  thinking?: ThinkingLevel;
  apiKey?: string;
  /** Patterns for the models to start with and to cycle through. */
  models?: readonly string[];
  /** Providers beyond those of the catalogue and `models.json`, by id. */
  providers?: Record<string, ProviderConfig>;
  wireApis?: Record<string, WireApi>;
  /** Where credentials are looked for. */
  env?: Record<string, string | undefined>;
  /** For an agent that is sent no prompt: the `!command`s that print credentials are not run at its start. */
  noKeyCommands?: boolean;
  /** Hears what the start is waiting for, if that takes long. */
  onWaiting?(message: string): void;
  /** Shares another agent's models, keys and connections. That agent reloads and closes them. */
  registry?: ModelRegistry;
}

export interface AgentOptions extends SessionChoice, ModelOptions, ToolChoice {
  cwd?: string;
  agentDir?: string;

  name?: string;
  /** Warnings to give when the first session opens. */
  notices?: readonly string[];
  /** Above the user's and the project's settings. */
  settings?: Settings;
  resources?: ResourceOptions;
  /** Trusts or distrusts the project for this process. */
  approve?: boolean;
  askTrust?: TrustQuestion;
  /** The permission mode to start in, whatever the session has recorded. */
  permissions?: PermissionMode;
  /** Asks before every call that changes something: the mode is `ask` at the least. */
  ask?: boolean;
  /** Guarding extensions that the session is to go on without, by their names in `session.guards`. */
  withoutGuards?: readonly string[];
  /** Someone answers `approval_request` events. True where there is a `ui`. Otherwise, to ask is to deny. */
  canAsk?: boolean;
  ui?: UserInterface;
  /** What extensions are told. */
  mode?: "tui" | "print" | "json" | "rpc";
  noMcp?: boolean;
  /** Servers beyond those of `mcp.json`, written as there. Their values are taken literally. */
  mcpServers?: Record<string, object>;
  customTools?: readonly Tool[];
  hooks?: Omit<HookSet, "name">;
  /** Where the built-in tools read, write and run. */
  operations?: BuiltinOperations;
  plugins?: readonly PluginLoader[];
  /** Flags that reprise does not know, by name without dashes. Each must be claimed by an extension. */
  flags?: ReadonlyMap<string, string | true>;
  /** Gets each session before it opens, so that a subscriber misses nothing. */
  onSession?(session: Session, agent: Agent): void;
  /** An extension asks the program to end. */
  onShutdown?(): void;
}
