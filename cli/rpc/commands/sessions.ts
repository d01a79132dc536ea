import type { ExportFormat } from "../../../actors/archive/index.ts";
import { listSessions, searchSessions } from "../../../actors/archive/index.ts";
import { exportSession } from "../../../actors/sdk/index.ts";
import { UserError } from "../../../events/common/errors.ts";
import { MaybeEntryId } from "../../../events/entries.ts";
import { command, MaybeFlag, MaybeText, type RpcCommand, type RpcCommands, Text } from "../command.ts";

/** Pi's clients name a file, often one that they made for the purpose, and expect it to be replaced. */
function exporting(format: ExportFormat): RpcCommand {
  return command({ outputPath: MaybeText }, async ({ outputPath }, { agent }) => {
    return { path: await exportSession(agent, { path: outputPath, format, overwrite: true }) };
  });
}

export const SESSIONS: RpcCommands = {
  new_session: command({ parentSession: MaybeText }, ({ parentSession }, { agent }) =>
    agent.newSession({ parent: parentSession }),
  ),
  switch_session: command({ sessionPath: Text }, ({ sessionPath }, { agent }) => agent.switchSession(sessionPath)),
  fork: command({ entryId: Text }, ({ entryId }, { agent }) => agent.fork(entryId)),
  clone: command({}, (_, { agent }) => agent.clone()),
  reload: command({}, (_, { agent }) => agent.reload()),

  list_sessions: command({ all: MaybeFlag, query: MaybeText }, async ({ all, query }, { agent }) => {
    const sessions = await listSessions(agent.store, all ? undefined : agent.cwd);
    return { sessions: query ? await searchSessions(sessions, query) : sessions };
  }),
  export_html: exporting("html"),
  export_markdown: exporting("markdown"),
  export_pi: exporting("pi"),

  set_session_name: command({ name: Text }, ({ name }, { session }) => {
    if (!name.trim()) throw new UserError('"name" is empty.');
    session.setName(name);
  }),
  set_label: command({ entryId: Text, label: MaybeText }, ({ entryId, label }, { session }) =>
    session.setLabel(entryId, label),
  ),

  navigate: command(
    { entryId: MaybeEntryId, summarize: MaybeFlag, customInstructions: MaybeText, withFiles: MaybeFlag },
    ({ entryId, summarize, customInstructions: instructions, withFiles }, { session, letPass }) => {
      if (summarize) letPass();
      return session.navigate(entryId, { summarize, instructions, withFiles });
    },
  ),
  undo: command({}, (_, { session }) => session.undo()),
  redo: command({}, (_, { session }) => session.redo()),
};
