import { MaybeEntryId } from "../../../events/entries.ts";
import { UserError } from "../../../events/errors.ts";
import { command, MaybeFlag, MaybeText, type RpcCommands, Text } from "../command.ts";

export const SESSIONS: RpcCommands = {
  new_session: command({ parentSession: MaybeText }, ({ parentSession }, { agent }) =>
    agent.newSession({ parent: parentSession }),
  ),
  switch_session: command({ sessionPath: Text }, ({ sessionPath }, { agent }) => agent.switchSession(sessionPath)),
  fork: command({ entryId: Text }, ({ entryId }, { agent }) => agent.fork(entryId)),
  clone: command({}, (_, { agent }) => agent.clone()),
  reload: command({}, (_, { agent }) => agent.reload()),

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
