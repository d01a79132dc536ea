import { resolve } from "node:path";
import { changesIn } from "../../../projections/file-changes.ts";
import { Feedback } from "../../../tools/feedback/feedback.ts";
import type { ServerSettings, ServerSpec } from "../../../tools/feedback/servers.ts";
import { realPath } from "../../../tools/files/paths.ts";
import type { Session } from "../session/session.ts";
import type { AgentOptions } from "./options.ts";
import type { Workspace } from "./workspace.ts";

/** Has a session's edits checked. What is found late joins the next request. */
export function feedbackFor(session: Session, { cwd, settings, trust }: Workspace, options: AgentOptions): Feedback {
  let hasOffered = false;
  const mayUse = ({ name, runsProjectCode }: ServerSpec): boolean => {
    if (options.operations?.edit || options.operations?.write) return false;
    if (!trust.trusted && options.mode === "tui" && !hasOffered) {
      hasOffered = true;
      session.notify("info", `Once you /trust this project, ${name} checks the model's edits.`);
    }
    // An edit must not become a way to run what a command could not.
    const { mode, extensions } = session.guards;
    return trust.trusted && !(runsProjectCode && (mode !== "open" || extensions.length > 0));
  };
  const feedback = new Feedback({
    cwd,
    mayUse,
    settings: (): ServerSettings | undefined => settings.current.languageServers,
    warn: (message): void => session.notify("warning", message),
  });
  session.onRecord((record) => {
    if (!feedback.checker) return;
    for (const { path, before, after } of changesIn(record))
      feedback.checker.noteChange(resolve(realPath(cwd), path), before !== null, after !== null);
  });
  session.addNotes(() => {
    const content = feedback.checker?.takeLate();
    return content ? [{ role: "custom", customType: "errors", content, display: true, timestamp: Date.now() }] : [];
  });
  return feedback;
}
