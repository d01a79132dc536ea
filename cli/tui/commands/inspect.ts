import { existsSync } from "node:fs";
import { UserError } from "../../../events/common/errors.ts";
import type { Inspector } from "../../inspector/server.ts";
import type { App } from "../app.ts";
import type { SlashCommand } from "../command.ts";
import type { CompletionItem } from "../completion/provider.ts";

/** One for each log, until the program ends. The page does the work, so the session pays only for sending bytes. */
const inspectors = new Map<string, Inspector>();

async function inspect(app: App): Promise<void> {
  const { path } = app.session;
  if (!path) throw new UserError("This session is not saved, so it has no log to inspect.");
  if (!existsSync(path)) throw new UserError("There is nothing to inspect yet. The log begins with the first message.");
  const [{ serveInspector }, { openInBrowser }] = await Promise.all([
    import("../../inspector/server.ts"),
    import("../../../providers/credentials/browser.ts"),
  ]);
  const { agentDir, cwd } = app.agent;
  const controlled = (): App["session"] | undefined => (app.session.path === path ? app.session : undefined);
  const inspector = inspectors.get(path) ?? (await serveInspector(path, { agentDir, cwd, controlled }));
  inspectors.set(path, inspector);
  app.stage.notify(`The debugger follows this session at\n${inspector.url}`);
  openInBrowser(inspector.url);
}

function toolNames({ session }: App): string[] {
  return session.tools.all().map(({ name }) => name);
}

async function setBreakpoints(app: App, args: string): Promise<void> {
  const { namesIn, toggled } = await import("../../inspector/controls.ts");
  const { session, stage } = app;
  const names = args.split(/[\s,]+/).filter(Boolean);
  if (args.trim() === "off") session.setBreakpoints({});
  else if (names.length)
    session.setBreakpoints(names.reduce((all, name) => toggled(all, name, toolNames(app)), session.breakpoints));
  const set = namesIn(session.breakpoints).join(", ");
  stage.notify(
    set
      ? `A run pauses before ${set}. /break off ends that.`
      : "No breakpoint is set. Try /break bash or /break turn.calling.",
  );
}

async function completeBreakpoint(app: App, prefix: string): Promise<CompletionItem[]> {
  const { BREAKABLE_STATES } = await import("../../inspector/controls.ts");
  return [...toolNames(app), ...BREAKABLE_STATES, "off"]
    .filter((name) => name.startsWith(prefix))
    .sort((a, b) => Number(b === prefix) - Number(a === prefix))
    .map((name) => ({ value: name, label: name }));
}

const own: SlashCommand[] = [
  { name: "inspect", description: "Open this session in the debugger", run: inspect },
  {
    name: "break",
    description: "Pause before a tool or a state, or no longer",
    argumentHint: "[tool|state|off]",
    run: setBreakpoints,
    completeArguments: completeBreakpoint,
  },
  { name: "step", description: "Do one piece of a paused run", run: ({ session }) => session.proceed({ step: true }) },
  { name: "go", description: "Let a paused run go on", run: ({ session }) => session.proceed() },
];

export const commands: SlashCommand[] = own.map((command) => ({ ...command, givesWay: true }));
