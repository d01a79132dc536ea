import { withInherited } from "../actors/pi/index.ts";
import type { AgentOptions } from "../actors/sdk/index.ts";
import type { Settings } from "../actors/workspace/index.ts";
import { UsageError } from "../events/common/errors.ts";
import { PERMISSION_MODES } from "../events/guards.ts";
import { isThinkingLevel, THINKING_LEVELS } from "../events/thinking.ts";
import type { Arguments } from "./arguments.ts";
import type { FlagName } from "./flags.ts";
import { warn } from "./output.ts";

const EXCLUSIVE: [FlagName, FlagName[]][] = [
  ["fork", ["session", "continue", "resume", "no-session"]],
  ["session-id", ["session", "continue", "resume"]],
  ["session", ["continue", "resume"]],
  ["continue", ["resume"]],
  ["approve", ["no-approve"]],
];
const NEEDS: [FlagName, FlagName[]][] = [
  ["provider", ["model"]],
  ["api-key", ["model", "models"]],
  ["at", ["fork"]],
];
const SECONDS: Record<string, number> = { "": 1, s: 1, m: 60, h: 3600 };

function checkCombinations(args: Arguments): void {
  for (const [flag, others] of EXCLUSIVE) {
    const clash = args.has(flag) && others.find((other) => args.has(other));
    if (clash) throw new UsageError(`--${flag} and --${clash} do not go together.`);
  }
  for (const [flag, any] of NEEDS) {
    if (args.has(flag) && !any.some((other) => args.has(other)))
      throw new UsageError(`--${flag} needs --${any.join(" or --")}.`);
  }
  for (const flag of ["session", "fork", "model", "name", "agent-dir", "session-dir", "api-key"] as const) {
    if (args.get(flag)?.trim() === "") throw new UsageError(`--${flag} is empty.`);
  }
}

function positive(args: Arguments, flag: FlagName, form: RegExp, example: string): number | undefined {
  const given = args.get(flag);
  if (given === undefined) return undefined;
  const [, number, unit = ""] = form.exec(given) ?? [];
  if (!(Number(number) > 0)) throw new UsageError(`--${flag} takes ${example}, not "${given}".`);
  return Number(number) * (SECONDS[unit] ?? 1);
}

function settingsOf(args: Arguments): Settings {
  const settings = {
    maxTurns: positive(args, "max-turns", /^(\d+)$/, "a count above 0"),
    maxCost: positive(args, "max-cost", /^\$?(\d*\.?\d+)$/, "dollars, such as 2.50"),
    maxTime: positive(args, "max-time", /^(\d*\.?\d+)([smh]?)$/, "a time such as 90s, 15m or 2h"),
    quietStartup: args.has("verbose") ? false : undefined,
  };
  return Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined));
}

export function agentOptionsOf(args: Arguments): AgentOptions {
  checkCombinations(args);
  const [thinking, sessionId] = [args.get("thinking"), args.get("session-id")];
  if (thinking !== undefined && !isThinkingLevel(thinking)) {
    throw new UsageError(`--thinking takes ${THINKING_LEVELS.join(", ")}, not "${thinking}".`);
  }
  const permissions = PERMISSION_MODES.find((mode) => mode === args.get("permissions"));
  if (args.has("permissions") && !permissions)
    throw new UsageError(`--permissions takes ${PERMISSION_MODES.join(", ")}, not "${args.get("permissions")}".`);
  if (sessionId !== undefined && !/^[a-z\d]([\w.-]{0,126}[a-z\d])?$/i.test(sessionId)) {
    throw new UsageError(
      "--session-id takes up to 128 letters, digits, dots, dashes and underscores, with a letter or digit at each end.",
    );
  }
  return withInherited({
    agentDir: args.get("agent-dir"),
    model: args.get("model"),
    provider: args.get("provider"),
    thinking,
    apiKey: args.get("api-key"),
    models: args.list("models"),
    continue: args.has("continue"),
    session: args.get("session"),
    sessionId,
    fork: args.get("fork"),
    forkAt: positive(args, "at", /^(\d+)$/, "a record's number"),
    name: args.get("name"),
    noSession: args.has("no-session"),
    sessionDir: args.get("session-dir") ?? (process.env.REPRISE_SESSION_DIR || undefined),
    tools: args.list("tools"),
    excludeTools: args.list("exclude-tools"),
    noTools: args.has("no-tools"),
    noBuiltinTools: args.has("no-builtin-tools"),
    noMcp: args.has("no-mcp"),
    permissions,
    ask: args.has("ask"),
    withoutGuards: args.all("without-guard"),
    approve: args.has("approve") || (args.has("no-approve") ? false : undefined),
    settings: settingsOf(args),
    flags: args.unknown,
    onWaiting: warn,
    resources: {
      systemPrompt: args.get("system-prompt"),
      appendSystemPrompt: args.all("append-system-prompt"),
      extensions: args.all("extension"),
      skills: args.all("skill"),
      promptTemplates: args.all("prompt-template"),
      themes: args.all("theme"),
      noExtensions: args.has("no-extensions"),
      noSkills: args.has("no-skills"),
      noPromptTemplates: args.has("no-prompt-templates"),
      noThemes: args.has("no-themes"),
      noContextFiles: args.has("no-context-files"),
      offline: args.has("offline") || undefined,
    },
  });
}
