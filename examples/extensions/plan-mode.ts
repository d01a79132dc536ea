// Plan mode: the model looks around and proposes, and changes nothing until you accept its plan.
// /plan or Ctrl+Alt+P switches it, and --plan starts in it.
//
// The mode is a session entry, so it follows the session through a resume and /tree. The model hears of it in
// messages, which leaves the system prompt as it is.
import type { AgentToolResult, ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Type } from "typebox";

const SEARCH_TOOLS = ["grep", "find", "ls"];
/** These act only through other tools, and each of those calls is checked here. */
const DELEGATING_TOOLS = ["subagent", "codemode"];
const [ACCEPT, REVISE, STOP] = ["Carry it out", "Ask for changes", "Not now"];

const PLANNING =
  "Plan mode is on. Change nothing. Study the code with read, grep, find and ls; a shell command needs the user's " +
  "consent. Then write a plan: the steps in order, the files that each touches, and how to check the result.";
const HOW_TO_FINISH = " In the reply that holds the plan, call plan_ready.";
const WORKING = "Plan mode is off. You may change files and run commands.";

interface Mode {
  isPlanning: boolean;
  /** The tools that were switched on for planning, and go off with it. */
  addedTools: string[];
}
const OFF: Mode = { isPlanning: false, addedTools: [] };

export default function planMode(pi: ExtensionAPI): void {
  let mode = OFF;
  /** Whether the last thing that the model heard was to plan. */
  let isModelPlanning = false;

  function apply(next: Mode, ctx: ExtensionContext): void {
    const others = pi.getActiveTools().filter((name) => !mode.addedTools.includes(name));
    if (mode.isPlanning || next.isPlanning) pi.setActiveTools([...new Set([...others, ...next.addedTools])]);
    mode = next;
    if (ctx.hasUI) ctx.ui.setStatus("plan-mode", mode.isPlanning ? ctx.ui.theme.fg("warning", "plan mode") : undefined);
  }

  function toggle(ctx: ExtensionContext): void {
    const wanted = ctx.hasUI ? [...SEARCH_TOOLS, "plan_ready"] : SEARCH_TOOLS;
    const addedTools = wanted.filter((name) => !pi.getActiveTools().includes(name));
    apply(mode.isPlanning ? OFF : { isPlanning: true, addedTools }, ctx);
    pi.appendEntry("plan-mode", mode);
  }

  function restore(ctx: ExtensionContext): void {
    let saved = OFF;
    isModelPlanning = false;
    for (const entry of ctx.sessionManager.getBranch()) {
      if (entry.type === "custom" && entry.customType === "plan-mode") saved = entry.data as Mode;
      if (entry.type === "custom_message" && entry.customType === "plan-mode") isModelPlanning = !!entry.details;
    }
    apply(saved, ctx);
  }

  pi.registerFlag("plan", { type: "boolean", description: "Start in plan mode" });
  pi.registerCommand("plan", { description: "Switch plan mode on or off", handler: async (_args, ctx) => toggle(ctx) });
  pi.registerShortcut("ctrl+alt+p", { description: "Switch plan mode on or off", handler: toggle });

  pi.on("session_tree", (_event, ctx) => restore(ctx));
  pi.on("session_start", ({ reason }, ctx) => {
    restore(ctx);
    if (reason === "startup" && pi.getFlag("plan") && !mode.isPlanning) toggle(ctx);
  });

  pi.on("before_agent_start", (_event, ctx) => {
    if (!mode.isPlanning && !isModelPlanning) return undefined;
    isModelPlanning = mode.isPlanning;
    const content = mode.isPlanning ? PLANNING + (ctx.hasUI ? HOW_TO_FINISH : "") : WORKING;
    return { message: { customType: "plan-mode", content, details: mode.isPlanning, display: false } };
  });

  // Whatever is not known to be harmless is blocked. No list of safe commands holds, so a person judges those.
  pi.on("tool_call", async ({ toolName, input }, ctx) => {
    const isHarmless = ctx.agent.session.tools.get(toolName)?.access === "read" || DELEGATING_TOOLS.includes(toolName);
    if (!mode.isPlanning || isHarmless) return undefined;
    const mayAsk = toolName === "bash" && ctx.hasUI;
    if (mayAsk && (await ctx.ui.confirm("Run this while planning?", String(input.command), { signal: ctx.signal })))
      return undefined;
    return { block: true, reason: `Plan mode is on, so this ${toolName} call did not run. Put it in the plan.` };
  });

  pi.registerTool({
    name: "plan_ready",
    label: "plan_ready",
    description: "Ask the user to accept the plan that you have just written.",
    parameters: Type.Object({}),
    exposure: "model-only",
    defaultActive: false,
    access: "read",

    async execute(_id, _args, signal, _onUpdate, ctx): Promise<AgentToolResult<unknown>> {
      const answer = (text: string): AgentToolResult<unknown> => ({
        content: [{ type: "text", text }],
        details: undefined,
      });
      const choice = await ctx.ui.select("The plan is ready", [ACCEPT, REVISE, STOP], { signal });
      if (choice === ACCEPT) {
        if (mode.isPlanning) toggle(ctx);
        return answer("The user accepts the plan, and plan mode is off. Carry it out.");
      }
      const wish = choice === REVISE && (await ctx.ui.input("What should change?", "", { signal }));
      if (wish) return answer(`The user asks for changes to the plan: ${wish}`);
      return { ...answer("The user has not accepted the plan."), terminate: true };
    },
  });
}
