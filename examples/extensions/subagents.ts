// A `subagent` tool: the model hands a task to a fresh conversation, and gets only its report back.
//
// A child has a log of its own, but no tools of its own. Each of its calls is passed to the parent, so the parent's
// permission rules, approvals, hooks, sandbox and undo hold for it. It runs in this process, and cannot outlive it.
//
// A child in a worktree does have its own tools. It loads the parent's extensions, and keeps to the parent's mode.
import { stripVTControlCharacters as plain } from "node:util";
import {
  type AgentToolResult,
  type ExtensionAPI,
  type ExtensionToolContext,
  getMarkdownTheme,
} from "@earendil-works/pi-coding-agent";
import { Markdown, Text } from "@earendil-works/pi-tui";
import {
  type Agent,
  type AgentOptions,
  createAgent,
  openWorktree,
  relayApprovals,
  type Tool,
  type ToolResult,
  textOf,
} from "reprise-agent";
import { Type } from "typebox";

const FOLDED_LINES = 6;
const BRIEFING =
  "Another agent has given you one task. Nobody can answer questions, so make reasonable assumptions and name them. " +
  "Your last message is all that the other agent will see: make it a complete, concise report.";

/** The parent's tools, as a child sees them. */
function borrowTools(ctx: ExtensionToolContext, wanted: string[] | undefined): Tool[] {
  const offered = ctx.agent.session.tools.active().filter(({ exposure }) => exposure !== "model-only");
  const unknown = wanted?.find((name) => !offered.some((tool) => tool.name === name));
  if (unknown) throw new Error(`A subagent cannot have ${unknown}. Choose from: ${offered.map(({ name }) => name)}.`);
  return offered
    .filter(({ name }) => wanted?.includes(name) ?? true)
    .map((tool) => ({
      ...tool,
      // The parent keeps the time, and stops its clock while a person is asked.
      deadlineMs: (): number => 0,
      execute: async (args, { signal }): Promise<ToolResult> => {
        const { result, isError } = await ctx.executeTool(tool.name, args, { signal });
        return { content: result.content, details: result.details, usage: result.usage, isError };
      },
    }));
}

/** What differs for a child in a worktree. Only the tools of servers and of the SDK's caller stay borrowed. */
function apart({ agent, hasUI }: ExtensionToolContext, cwd: string, tools: Tool[]): AgentOptions {
  const { resources, flags, hooks, plugins, operations, customTools = [] } = agent.options;
  const extensions = agent.resources.extensionPaths.map(({ path }) => path);
  const isBorrowed = ({ name, namespace }: Tool): boolean =>
    Boolean(namespace) || customTools.some((own) => own.name === name);
  return {
    ...{ cwd, flags, hooks, plugins, operations },
    resources: { ...resources, extensions, noExtensions: true },
    customTools: tools.filter(isBorrowed),
    canAsk: hasUI,
  };
}

async function whereWorkIs({ name, cwd, removeIfUnused }: Awaited<ReturnType<typeof openWorktree>>): Promise<string> {
  const work = await removeIfUnused();
  return work
    ? `It left ${work} in ${cwd}. To bring that here: reprise worktrees merge ${name}`
    : "It changed nothing.";
}

async function startChild(
  ctx: ExtensionToolContext,
  name: string,
  tools: Tool[],
  model?: string,
  folder?: string,
): Promise<Agent> {
  const { agentDir, models, options, session: parent } = ctx.agent;
  const own = folder ? apart(ctx, folder, tools) : { customTools: tools };
  const child = await createAgent({
    cwd: ctx.cwd,
    agentDir,
    name,
    registry: models,
    model: model ?? parent.model,
    thinking: model ? undefined : parent.thinkingLevel,
    parent: parent.path,
    // A folder beside the parent's log, where `reprise -c` and /resume do not look.
    sessionDir: parent.path && `${parent.path.replace(/\.jsonl$/, "")}.subagents`,
    noSession: !parent.path,
    approve: ctx.isProjectTrusted(),
    settings: options.settings,
    resources: { ...options.resources, extensions: [], noExtensions: true },
    noMcp: true,
    ...(tools.length > 0 ? { tools: tools.map((tool) => tool.name) } : { noTools: true }),
    canAsk: true,
    permissions: parent.guards.mode,
    ...own,
  });
  const { session } = child;
  // For whoever opens the child's log on its own.
  session.setGuards(parent.guards);
  session.setPromptSection("subagent", BRIEFING);
  // The user may change the mode while the child works.
  const following = parent.news$.subscribe(({ record }) => {
    if (record?.event.type === "guards.changed" && session.isOpen) session.setGuards(parent.guards);
  });
  child.sessions$.subscribe({ complete: () => following.unsubscribe() });
  // The child reads the same rules. Of a borrowed tool, the parent is about to ask this very question.
  const isAskedByParent = ({ toolName }: { toolName: string }): boolean =>
    own.customTools?.some((tool) => tool.name === toolName) ?? false;
  relayApprovals(session, { ui: options.ui, parent, isAskedByParent });
  return child;
}

export default function subagents(pi: ExtensionAPI): void {
  pi.registerFlag("subagent-model", { type: "string", description: "The model of subagents; else the session's" });

  pi.registerTool({
    name: "subagent",
    label: "subagent",
    description:
      "Give a self-contained task to an agent with an empty context, and get its report. It sees nothing of this " +
      "conversation, so say all that it must know. Several calls in one reply run side by side.",
    promptSnippet: "Delegate a task to an agent with a context of its own",
    promptGuidelines: ["Use subagent for wide searches and independent jobs. Never let two change the same file."],
    parameters: Type.Object({
      title: Type.String({ minLength: 1, description: "A few words, for the user" }),
      task: Type.String({ minLength: 1, description: "What to do, and what to report" }),
      tools: Type.Optional(Type.Array(Type.String(), { description: "Only these of your tools; else all" })),
      worktree: Type.Optional(Type.Boolean({ description: "Let it work apart, in a git worktree of the last commit" })),
    }),
    // No tool can call it, so a child starts no children.
    exposure: "model-only",
    // But for making a worktree, it acts only through the calls of its child, and each of those is judged.
    subjects: ({ worktree }) => (worktree ? undefined : { effect: "looks" }),
    deadlineMs: () => 0,

    async execute(_id, { title, task, tools, worktree }, signal, onUpdate, ctx): Promise<AgentToolResult<unknown>> {
      const model = pi.getFlag("subagent-model") as string | undefined;
      const offered = borrowTools(ctx, tools);
      const slug =
        title
          .toLowerCase()
          .match(/[a-z\d]+/g)
          ?.join("-")
          .slice(0, 40) ?? "subagent";
      const place = worktree ? await openWorktree(ctx.cwd, slug, { fresh: true }) : undefined;
      const child = await startChild(ctx, title, offered, model, place?.cwd);
      const { session } = child;
      const details = { sessionPath: session.path };
      const abort = (): void => void session.abort();
      try {
        signal?.throwIfAborted();
        ctx.agent.session.adopt(session);
        signal?.addEventListener("abort", abort);
        // Progress is journalled, so even after a crash the parent's log says where the child's is.
        onUpdate?.({ content: [{ type: "text", text: session.path ? `Log: ${session.path}` : "" }], details });
        const { outcome, reason, text } = await session.prompt(task, { expand: false });
        const isError = outcome !== "completed";
        const report = isError ? `The subagent did not finish (${reason ?? outcome}).\n${text}`.trim() : text;
        // Its jobs must be over before its worktree is looked at.
        await child.close();
        const parts = [report || "No report.", ...(place ? [await whereWorkIs(place)] : [])];
        return { content: [{ type: "text", text: parts.join("\n\n") }], details, usage: session.usage, isError };
      } finally {
        signal?.removeEventListener("abort", abort);
        await child.close();
      }
    },

    renderCall: ({ title = "" }, theme) =>
      new Text(`${theme.fg("toolTitle", theme.bold("subagent"))} ${theme.fg("accent", plain(title))}`, 0, 0),

    // While it runs, the child's calls are shown, and need no more words.
    renderResult({ content }, { expanded, isPartial }, _theme, { keyText }): Markdown {
      const lines = isPartial ? [] : plain(textOf(content)).split("\n");
      const more = `\n… ${lines.length - FOLDED_LINES} more lines · ${keyText("app.tools.expand")} to expand`;
      const shown = expanded || lines.length <= FOLDED_LINES ? lines : [...lines.slice(0, FOLDED_LINES), more];
      return new Markdown(shown.join("\n"), 0, 0, getMarkdownTheme());
    },
  });
}
