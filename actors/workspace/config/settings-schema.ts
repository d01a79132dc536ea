import type {
  SchemaOptions,
  Static,
  TArray,
  TBoolean,
  TInteger,
  TNumber,
  TObject,
  TOptional,
  TProperties,
  TSchema,
  TString,
} from "@sinclair/typebox";
import * as Type from "@sinclair/typebox";
import { PermissionMode } from "../../../events/guards.ts";
import { CacheRetention, ThinkingLevel } from "../../../events/model.ts";
import { QueueMode } from "../../../events/policy.ts";
import { oneOf } from "../../../events/schema.ts";

/** The longest wait that a timer can hold. */
const MAX_MS = 2 ** 31 - 1;

const text = (description: string): TString => Type.String({ description });
const flag = (description: string): TBoolean => Type.Boolean({ description });
const list = (description: string): TArray<TString> => Type.Array(Type.String(), { description });
const count = (description: string): TInteger => Type.Integer({ minimum: 0, description });
const milliseconds = (description: string): TNumber => Type.Number({ minimum: 0, maximum: MAX_MS, description });
const seconds = (description: string): TNumber =>
  Type.Number({ minimum: 0, maximum: Math.floor(MAX_MS / 1000), description });
const about = <Schema extends TSchema>(description: string, schema: Schema): Schema => ({ ...schema, description });

/** An object whose fields may all be left out. Other fields are kept, for extensions and for other agents. */
function group<Fields extends TProperties>(
  fields: Fields,
  options?: SchemaOptions,
): TObject<{ [Name in keyof Fields]: TOptional<Fields[Name]> }> {
  const optional = Object.entries(fields).map(([name, field]) => [name, Type.Optional(field)]);
  return Type.Object(Object.fromEntries(optional), options) as never;
}

const compactionTokens = {
  reserveTokens: count("Compact when fewer tokens than this are free."),
  keepRecentTokens: count("Recent tokens that a compaction keeps word for word."),
};

const packageFilters = group({
  autoload: flag("false: this entry only adjusts the user's entry for the same package."),
  extensions: list("Which of the package's extensions load."),
  skills: list("Which of the package's skills load."),
  prompts: list("Which of the package's prompt templates load."),
  themes: list("Which of the package's themes load."),
});

export const PackageEntry = Type.Union([
  Type.String(),
  Type.Object({ source: text("npm:<name>, git:<url> or a path."), ...packageFilters.properties }),
]);
export type PackageEntry = Static<typeof PackageEntry>;

const languageServer = group(
  {
    command: Type.Array(Type.String(), { minItems: 1, description: "The program and its arguments." }),
    extensions: list("The endings of the files that it checks."),
    env: Type.Record(Type.String(), Type.String(), { description: "More environment variables." }),
    initializationOptions: Type.Object({}, { description: "Sent to it at its start." }),
    settings: Type.Object({}, { description: "What it is told when it asks for its configuration." }),
  },
  { additionalProperties: false },
);

export const Settings = group({
  defaultProvider: text("The provider of the model that a new session starts with."),
  defaultModel: text("The model that a new session starts with."),
  defaultThinkingLevel: about("The thinking level that a new session starts with.", ThinkingLevel),
  modelThinkingLevels: Type.Record(Type.String(), ThinkingLevel, { description: "The same, by provider/id." }),
  thinkingBudgets: Type.Record(Type.String(), count("Tokens."), { description: "Thinking tokens for each level." }),
  enabledModels: list("Patterns of the models to cycle through."),
  fallbackModels: list("Models, as provider/id, that take over in turn when one keeps failing."),
  cacheRetention: about(
    "How long the provider is asked to cache the prompt. Unless set, the model's prices decide.",
    CacheRetention,
  ),
  cacheWarming: about(
    "When the prompt cache may be kept warm: never, during runs, or between them too. User settings only.",
    oneOf("off", "streaming", "idle"),
  ),
  shelving: flag("Send stubs in place of old, long results and arguments. The model can read them again."),

  steeringMode: about("How queued steering messages are delivered.", QueueMode),
  followUpMode: about("How queued follow-up messages are delivered.", QueueMode),
  maxTurns: count("Stop a run after this many model calls. 0: no limit."),
  maxCost: Type.Number({ minimum: 0, description: "Stop a run that has cost this many US dollars. 0: no limit." }),
  maxTime: seconds("Stop a run after this many seconds. 0: no limit."),
  hookTimeoutMs: milliseconds("How long an extension's handler may take. 0: no limit."),

  defaultTools: list("The tools that a new session has. +name and -name adjust the inherited ones."),
  toolExecution: about("How the calls of one reply run.", oneOf("parallel", "sequential")),
  // A misspelt list must not pass for one that protects something.
  permissions: group(
    {
      mode: about("The permission mode that a session starts in.", PermissionMode),
      allow: list("Calls that run without a question."),
      ask: list("Calls that need approval."),
      deny: list("Calls that are refused."),
    },
    { additionalProperties: false },
  ),
  toolOutput: group({
    commandBytes: Type.Integer({ minimum: 2000, description: "The most of a command's output in one result." }),
    fileBytes: Type.Integer({ minimum: 1000, description: "The most of a file or a search in one result." }),
    lines: Type.Integer({ minimum: 100, description: "The most lines in one result." }),
    lineLength: Type.Integer({ minimum: 100, description: "Longer lines are cut, in characters." }),
  }),
  bashTimeoutSeconds: seconds("The deadline of a command that names none. 0: no limit."),
  languageServers: about(
    "The servers that check edits in a trusted project, by name. false turns one off, or all.",
    Type.Union([Type.Literal(false), Type.Record(Type.String(), Type.Union([Type.Literal(false), languageServer]))]),
  ),
  shellPath: text("The shell that runs commands."),
  shellCommandPrefix: text("A line that runs before each command."),
  codemode: group({
    mode: about("only: the model reaches the other tools through scripts alone.", oneOf("on", "only")),
    inlineBudget: count("Tokens that the prompt may spend on declaring tools to scripts."),
  }),

  sessionDir: text("Where sessions are kept."),
  compaction: group({
    enabled: flag("Compact automatically."),
    ...compactionTokens,
    modelOverrides: Type.Record(Type.String(), group(compactionTokens), { description: "The same, by provider/id." }),
  }),
  branchSummary: group({ skipPrompt: flag("Leave a branch without offering to summarise it.") }),

  httpProxy: text("The proxy for model requests. User settings only."),
  httpIdleTimeoutMs: Type.Union([milliseconds("0: no limit."), Type.Literal("disabled")], {
    description: "Retry a stream that is silent for this long.",
  }),
  retry: group({
    enabled: flag("Retry failures that may pass."),
    maxRetries: count("Retries of one request."),
    baseDelayMs: milliseconds("The first wait. Each later one doubles."),
    maxAgentDelayMs: milliseconds("The longest wait."),
    provider: group({ maxRetryDelayMs: milliseconds("The longest Retry-After that is obeyed. 0: no limit.") }),
  }),

  theme: text("The name of a theme."),
  quietStartup: about(
    "Hide the header and the list of resources.",
    Type.Union([Type.Boolean(), Type.Literal("header")]),
  ),
  hideThinkingBlock: flag("Hide the model's thinking."),
  externalEditor: text("The command that edits a prompt."),
  doubleEscapeAction: about("What Escape, twice, opens.", oneOf("tree", "fork", "none")),
  treeFilterMode: about("What /tree shows at first.", oneOf("default", "no-tools", "user-only", "labeled-only", "all")),
  fullscreenExitOutput: about("What is printed on exit.", oneOf("transcript", "resume-hint")),
  fullscreenCopyOnSelect: flag("Copy text as it is selected."),
  fullscreenWheelScrollLines: about(
    "Lines for a step of the wheel.",
    Type.Union([Type.Number(), Type.Literal("auto")]),
  ),
  fullscreenScrollbar: about("When the transcript shows its scrollbar.", oneOf("auto", "always", "hidden")),
  outputPad: count("Cells on each side of the transcript."),
  editorPaddingX: count("Cells on each side of the editor."),
  autocompleteMaxVisible: count("Completions shown at once."),
  notifications: about(
    "How you are called to a window that is out of focus. auto: its notification if it has one, or else the bell.",
    oneOf("auto", "bell", "off"),
  ),
  terminal: group({
    showImages: flag("Draw images, where the terminal can."),
    imageWidthCells: count("How wide an image is at most."),
    images: about("How images are drawn.", Type.Union([oneOf("auto", "kitty", "iterm2"), Type.Literal(false)])),
  }),
  images: group({
    autoResize: flag("Shrink large images before they are sent."),
    blockImages: flag("Send no images to models."),
  }),

  defaultProjectTrust: about(
    "For a project with no saved decision. User settings only.",
    oneOf("ask", "always", "never"),
  ),
  packages: Type.Array(PackageEntry, { description: "Packages from npm, git or a path." }),
  npmCommand: Type.Array(Type.String(), { minItems: 1, description: "The command that installs packages." }),
  extensions: list("More extensions. !pattern, -path and +path turn some off or on."),
  skills: list("More skills. !pattern, -path and +path turn some off or on."),
  prompts: list("More prompt templates. !pattern, -path and +path turn some off or on."),
  themes: list("More themes. !pattern, -path and +path turn some off or on."),
  enableSkillCommands: flag("Offer /skill:name among the commands."),
});
export type Settings = Static<typeof Settings>;
