// What an agent gives its current session before that opens.
import { existsSync } from "node:fs";
import { noteFolder } from "../../archive/index.ts";
import { skippedNotice } from "../../workspace/index.ts";
import type { Agent } from "./agent.ts";
import { tellOfChangedFiles } from "./changed-since-read.ts";
import { usualMode } from "./guards.ts";
import { addPlanning } from "./planning.ts";
import type { Succession } from "./plugins.ts";
import { followFolders } from "./workspace.ts";

/** Adds what the options, the workspace and the plug-ins bring: tools, notes, hooks and subscribers. */
export function furnish(agent: Agent, reason: Succession): void {
  const { session, workspace, options, plugins } = agent;
  const choosesTools = options.tools || options.excludeTools || options.noTools || options.noBuiltinTools;
  if (choosesTools && reason !== "reload") session.tools.choose([], []);
  for (const tool of options.customTools ?? []) session.tools.add(tool);
  if (!options.resources?.noContextFiles) followFolders(session, workspace);
  if (!options.operations) tellOfChangedFiles(session);
  addPlanning(session, options.ui, usualMode(agent));
  if (session.path) {
    const stop = session.onRecord(({ event }) => {
      if (event.type !== "message.queued") return;
      stop();
      noteFolder(agent.store, session.cwd);
    });
  }
  for (const plugin of plugins) plugin.attach?.(session);
  if (options.hooks) session.addHooks({ ...options.hooks, name: "sdk" });
  options.onSession?.(session, agent);
}

export function warningsOnEntering(
  { session, workspace, options, cwd }: Agent,
  reason: Succession,
  ofLog: string[],
): string[] {
  const isFirst = reason === "startup";
  const loading =
    isFirst || reason === "reload" ? [skippedNotice(workspace.trust), ...workspace.resources.warnings] : [];
  const last = session.state.cwd;
  const moved =
    last !== cwd &&
    !existsSync(last) &&
    `This session's folder ${last} no longer exists. It goes on in ${cwd}. To come back to it, use --session ${session.id}.`;
  return [...loading, ...(isFirst ? (options.notices ?? []) : []), ...ofLog, moved].flatMap((text) => text || []);
}
