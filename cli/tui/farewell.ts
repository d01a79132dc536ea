import { existsSync } from "node:fs";
import { quote } from "../../tools/bash/quote.ts";
import type { App } from "./app.ts";
import { inertLine } from "./text/inert.ts";
import { stripStyles } from "./text/width.ts";
import { theme } from "./theme/theme.ts";

const MAX_TRANSCRIPT_ROWS = 10_000;

function transcriptText({ stage: { transcript, screen } }: App): string {
  transcript.scrollbar = "hidden";
  transcript.configure({ images: undefined });
  transcript.toBottom();
  const rows = transcript.render(screen.terminal.columns, MAX_TRANSCRIPT_ROWS);
  return `${rows.slice(0, rows.findLastIndex((row) => stripStyles(row).trim()) + 1).join("\n")}\n\n`;
}

/** What stays in the shell's scrollback: the command that resumes the session. */
export function farewell(app: App): string {
  const { agent, session } = app;
  const transcript = agent.settings.current.fullscreenExitOutput === "transcript" ? transcriptText(app) : "";
  if (!session.path || !existsSync(session.path)) return transcript;
  const { agentDir, sessionDir } = agent.options;
  const isInStore = !sessionDir && session.cwd === process.cwd() && session.path.startsWith(agent.store.root);
  const words = [
    "reprise",
    ...(agentDir ? ["--agent-dir", agent.agentDir] : []),
    "--session",
    isInStore ? session.id : session.path,
  ];
  return `${transcript}${theme.fg("muted", "To resume:")} ${inertLine(words.map(quote).join(" "))}\n`;
}
