import { messageOf } from "../../../events/common/errors.ts";
import { runShell, type ShellResult } from "../../../tools/bash/run.ts";
import type { SessionActor } from "../../kernel/index.ts";
import type { Environment } from "./environment.ts";
import type { InputHandler } from "./inputs.ts";

export interface UserShell {
  command: string;
  excludeFromContext: boolean;
  /** Repeated in each `bash_execution_update`. */
  id?: string;
  signal: AbortSignal;
}

/** Runs a command of the user's own. Its record comes first, so a crash leaves a trace of it. */
export async function runUserShell(
  actor: SessionActor,
  environment: Environment,
  handlers: Iterable<InputHandler>,
  { command, excludeFromContext, id, signal }: UserShell,
): Promise<ShellResult> {
  let taken: Awaited<ReturnType<NonNullable<InputHandler["onShell"]>>>;
  for (const handler of handlers) taken ??= await handler.onShell?.({ command, excludeFromContext });
  actor.require({ type: "shell.started", command, excludeFromContext });
  const shell = actor.state.seq;
  actor.journal.sync();

  const options = { ...environment.shell(), ...(taken?.operations && { operations: taken.operations }) };
  const onOutput = (delta: string): void => actor.publish({ type: "bash_execution_update", id, delta });
  const result =
    taken?.result ??
    (await runShell({ ...options, command, cwd: environment.cwd, signal, onOutput }).catch(
      (error): ShellResult => ({ output: messageOf(error), exitCode: 127, cancelled: false, truncated: false }),
    ));
  const message = {
    role: "bashExecution" as const,
    command,
    ...result,
    excludeFromContext,
    timestamp: environment.clock.now(),
  };
  actor.dispatch({ type: "message.queued", lane: "aside", messages: [message], shell });
  return result;
}
