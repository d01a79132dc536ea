import { commandsOf } from "./commands.ts";
import type { ToolDefinition } from "./extension.ts";
import { followHooks } from "./hooks/hook-set.ts";
import { inputHandlerOf } from "./hooks/inputs.ts";
import type { Notifier } from "./hooks/notifier.ts";
import type { ExtensionRuntime } from "./runtime.ts";
import { standingOf, toolOf } from "./tools.ts";

function followTools(runtime: ExtensionRuntime): () => void {
  const { session } = runtime;
  const added = new Map<string, { definition: ToolDefinition; remove?: () => void }>();
  const hidden = new WeakSet<ToolDefinition>();
  return (): void => {
    const owners = new Map<string, string>();
    for (const extension of runtime.extensions) {
      for (const [name, definition] of extension.tools) {
        const owner = owners.get(name);
        if (owner && !hidden.has(definition))
          session.notify(
            "warning",
            `The tool ${name} of ${extension.path} was skipped: ${owner} has one of that name.`,
          );
        if (owner) hidden.add(definition);
        else owners.set(name, extension.path);
        if (owner || added.get(name)?.definition === definition) continue;
        const standing = standingOf(definition);
        const remove = standing && session.tools.add(toolOf(runtime, extension, definition), standing);
        added.get(name)?.remove?.();
        added.set(name, { definition, remove });
      }
    }
  };
}

function followCommands(runtime: ExtensionRuntime): () => void {
  const { commands } = runtime.session.inputs;
  let added: string[] = [];
  return (): void => {
    for (const name of added) commands.delete(name);
    const own = commandsOf(runtime);
    for (const command of own) commands.set(command.name, command);
    added = own.map(({ name }) => name);
  };
}

/** Puts what the extensions have registered into their session, and keeps that up to date. */
export function joinSession(runtime: ExtensionRuntime, notifier: Notifier): void {
  const { session } = runtime;
  session.subscribe((event) => notifier.hear(event));
  for (const extension of runtime.extensions) session.inputs.handlers.add(inputHandlerOf(runtime, extension, notifier));
  for (const update of [followTools(runtime), followCommands(runtime), followHooks(runtime, notifier)]) {
    update();
    runtime.onChange(update);
  }
}
