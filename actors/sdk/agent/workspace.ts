import type { Reach } from "../../../events/guards.ts";
import type { ModelSource } from "../../../providers/contract.ts";
import type { ShellOptions } from "../../../tools/bash/tool.ts";
import { asToolName } from "../../../tools/names.ts";
import type { Rules } from "../../../tools/permissions/rules.ts";
import type { Project } from "../../kernel/index.ts";
import {
  allowedInProject,
  buildSystemPrompt,
  changeAllowedInProject,
  expandInput,
  loadResources,
  nestedContextMessage,
  policyOf,
  type Resources,
  resolveTrust,
  SettingsStore,
  selectTools,
  type Trust,
  type TrustAnswer,
} from "../../workspace/index.ts";
import { bareEnvironment, type Environment } from "../session/environment.ts";
import type { Session } from "../session/session.ts";
import type { AgentOptions } from "./options.ts";
import type { BuiltinPlugin } from "./plugins.ts";

const JOB_WAIT_MS = 5000;
const DEFAULT_TOOLS = ["read", "bash", "edit", "write"];

const UNASKED: Record<string, Reach> = { open: "anything", edits: "edits", ask: "looks", plan: "looks" };

/** A folder, and what its own files and the user's make of the agent there. */
export interface Workspace {
  readonly cwd: string;
  readonly agentDir: string;
  readonly trust: Trust;
  readonly settings: SettingsStore;
  /** Plug-ins may replace it with one that has more. */
  resources: Resources;
}

export async function loadWorkspace(
  cwd: string,
  agentDir: string,
  options: AgentOptions,
  builtins: readonly BuiltinPlugin[] = [],
): Promise<Workspace> {
  const decide = async (): Promise<TrustAnswer | undefined> => {
    let answer: TrustAnswer | undefined;
    for (const plugin of builtins) answer ??= await plugin.decideTrust?.({ cwd, agentDir, options });
    return answer;
  };
  const trust = await resolveTrust({ agentDir, cwd, approve: options.approve, decide, ask: options.askTrust });
  const { trusted } = trust;
  const settings = SettingsStore.load({ agentDir, cwd, trusted, overrides: options.settings });
  return {
    cwd,
    agentDir,
    trust,
    settings,
    resources: await loadResources({ cwd, agentDir, settings, trusted, options: options.resources }),
  };
}

/** The user's rules, with those that answers have added, then the project's, which can only tighten them. */
export function rulesOf(workspace: Workspace, options: AgentOptions, sessionsOwn: readonly string[] = []): Rules[] {
  const { settings, agentDir, cwd } = workspace;
  const [saved = {}, given = {}, project = {}] = [settings.user, options.settings, settings.project].map(
    (layer) => layer?.permissions,
  );
  const both = (list: keyof Rules): string[] => [...(saved[list] ?? []), ...(given[list] ?? [])];
  const allow = [...both("allow"), ...allowedInProject(agentDir, cwd), ...sessionsOwn];
  return [{ allow, ask: both("ask"), deny: both("deny") }, project];
}

/** Whether any rule asks or denies. */
export function isRestricted({ settings }: Workspace): boolean {
  const { ask = [], deny = [] } = settings.current.permissions ?? {};
  return ask.length + deny.length > 0;
}

/** Adds a subfolder's `AGENTS.md` as a message once a tool touches that folder, so the cached prefix stays. */
export function followFolders(session: Session, workspace: Workspace): void {
  const { cwd, trust } = workspace;
  const warn = (message: string): void => session.notify("warning", message);
  session.addNotes(() => {
    const { contextFiles, isDenied } = workspace.resources;
    const source = { cwd, trusted: trust.trusted, contextFiles, isDenied, warn };
    const message = nestedContextMessage(source, session.state.branch);
    return message ? [message] : [];
  });
}

export function shellOf({ settings }: Workspace, options: AgentOptions): ShellOptions {
  const { shellPath, shellCommandPrefix } = settings.current;
  return { shellPath, commandPrefix: shellCommandPrefix, operations: options.operations?.bash };
}

export function environmentOf(
  workspace: Workspace,
  options: AgentOptions,
  models: ModelSource,
  history: Pick<Project, "versions" | "neighbours" | "openSurvey">,
): Environment {
  const { cwd, agentDir, settings } = workspace;
  const [tools, excludeTools] = [options.tools, options.excludeTools].map((list) =>
    list?.map((entry) => entry.replace(/\w.*/, asToolName)),
  );
  const { noTools, noBuiltinTools, canAsk = options.ui !== undefined } = options;
  return bareEnvironment({
    cwd,
    models,
    ...history,
    policy: (model) => ({
      ...policyOf(settings.current, model),
      judgesCalls: isRestricted(workspace),
      canAsk,
      // These end with their run, and take the jobs along.
      jobWaitMs: options.mode === "print" || options.mode === "json" ? JOB_WAIT_MS : undefined,
    }),
    systemPrompt: (active, sections) =>
      buildSystemPrompt({ cwd, resources: workspace.resources, tools: active, sections }),
    selectTools: (known, added) =>
      selectTools({
        ...{ tools, excludeTools, noTools, noBuiltinTools, known, added },
        defaults: DEFAULT_TOOLS,
        settings: settings.current.defaultTools,
        moreMayCome: workspace.resources.extensionPaths.length > 0 || options.plugins !== undefined,
      }),
    expand: (text) => expandInput(text, workspace.resources),
    judge: async (tool, args, subjects, { mode, allowed }) =>
      (await import("../../../tools/permissions/judge.ts")).judgeCall({
        ...{ tool, args, cwd, subjects, unasked: UNASKED[mode] },
        rules: rulesOf(workspace, options, allowed),
        reserved: [agentDir, options.sessionDir ?? settings.current.sessionDir ?? agentDir],
      }),
    allowAlways: (rules) => changeAllowedInProject(agentDir, cwd, (saved) => [...saved, ...rules]),
    shell: () => shellOf(workspace, options),
    resizesImages: () => settings.current.images?.autoResize ?? true,
  });
}
