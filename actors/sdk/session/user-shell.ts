import { messageOf } from "../../../events/common/errors.ts";
import type { BashExecutionMessage } from "../../../events/messages.ts";
import type { OpenShell } from "../../../projections/activity.ts";
import { runShell, type ShellResult } from "../../../tools/bash/run.ts";
import type { Environment } from "./environment.ts";
import type { InputHandler } from "./inputs.ts";

/** Runs a command of the user's own, unless a handler runs it elsewhere or answers for it. */
export async function runUserShell(
  environment: Environment,
  handlers: Iterable<InputHandler>,
  { command, excludeFromContext }: OpenShell,
  following: { signal: AbortSignal; onOutput(text: string): void },
): Promise<BashExecutionMessage> {
  let taken: Awaited<ReturnType<NonNullable<InputHandler["onShell"]>>>;
  for (const handler of handlers) taken ??= await handler.onShell?.({ command, excludeFromContext });
  const options = { ...environment.shell(), ...(taken?.operations && { operations: taken.operations }) };
  const result =
    taken?.result ??
    (await runShell({ ...options, ...following, command, cwd: environment.cwd }).catch(
      (error): ShellResult => ({ output: messageOf(error), exitCode: 127, cancelled: false, truncated: false }),
    ));
  return { role: "bashExecution", command, ...result, excludeFromContext, timestamp: environment.clock.now() };
}
