import { existsSync } from "node:fs";
import { UserError } from "../../../events/common/errors.ts";
import type { Inspector } from "../../inspector/server.ts";
import type { App } from "../app.ts";
import type { SlashCommand } from "../command.ts";

/** One for each log, until the program ends. The page does the work, so the session pays only for sending bytes. */
const inspectors = new Map<string, Inspector>();

async function inspect({ session: { path }, stage }: App): Promise<void> {
  if (!path) throw new UserError("This session is not saved, so it has no log to inspect.");
  if (!existsSync(path)) throw new UserError("There is nothing to inspect yet. The log begins with the first message.");
  const [{ serveInspector }, { openInBrowser }] = await Promise.all([
    import("../../inspector/server.ts"),
    import("../../../providers/credentials/browser.ts"),
  ]);
  const inspector = inspectors.get(path) ?? (await serveInspector(path));
  inspectors.set(path, inspector);
  stage.notify(`The debugger follows this session at\n${inspector.url}`);
  openInBrowser(inspector.url);
}

export const commands: SlashCommand[] = [
  { name: "inspect", description: "Open this session in the statechart debugger", givesWay: true, run: inspect },
];
