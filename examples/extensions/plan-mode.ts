// Plan mode is built in. This gives it switches of its own: /plan, Ctrl+Alt+P and --plan, and turns the search tools on.
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { PermissionMode } from "reprise-agent";

const SEARCH_TOOLS = ["grep", "find", "ls"];

export default function planMode(pi: ExtensionAPI): void {
  let modeBefore: PermissionMode | undefined;

  function begin({ agent: { session } }: ExtensionContext): void {
    if (session.guards.mode !== "plan") modeBefore = session.guards.mode;
    session.setGuards({ mode: "plan" });
    pi.setActiveTools([...new Set([...pi.getActiveTools(), ...SEARCH_TOOLS])]);
  }

  function toggle(ctx: ExtensionContext): void {
    const { session, options } = ctx.agent;
    if (session.guards.mode === "plan") session.setGuards({ mode: modeBefore ?? (options.ask ? "ask" : "open") });
    else begin(ctx);
  }

  pi.registerFlag("plan", { type: "boolean", description: "Start in plan mode" });
  pi.registerCommand("plan", { description: "Switch plan mode on or off", handler: async (_args, ctx) => toggle(ctx) });
  pi.registerShortcut("ctrl+alt+p", { description: "Switch plan mode on or off", handler: toggle });
  pi.on("session_start", ({ reason }, ctx) => {
    // Version 0.1.0 kept the mode in entries.
    const kept = ctx.sessionManager
      .getBranch()
      .findLast((one) => one.type === "custom" && one.customType === "plan-mode");
    const wasPlanning = kept?.type === "custom" && (kept.data as { isPlanning?: boolean } | undefined)?.isPlanning;
    if (wasPlanning || (reason === "startup" && pi.getFlag("plan"))) begin(ctx);
    if (wasPlanning) pi.appendEntry("plan-mode", { isPlanning: false });
  });
}
