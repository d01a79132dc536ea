import { UserError } from "../../../events/common/errors.ts";
import type { Fields } from "../../../events/common/json.ts";
import type { Extension } from "./extension.ts";
import type { ExtensionRuntime } from "./runtime.ts";

/** Hands the servers that extensions have registered to whoever connects them. */
export function publishServers({ home, extensions, ended }: ExtensionRuntime): void {
  const servers = (ended.aborted ? [] : extensions).flatMap(({ mcpServers, path }) =>
    [...mcpServers].map(([name, config]) => ({ name, config, extensionPath: path })),
  );
  if (servers.length || home.agent?.mcpServers$.value.length) home.agent?.mcpServers$.next(servers);
}

export function serverMethods(
  runtime: ExtensionRuntime,
  extension: Extension,
): Record<string, (...args: never[]) => unknown> {
  const getMcpServers = (): unknown => structuredClone(runtime.home.agent?.mcpServers$.value ?? []);
  const changed = (): void => {
    if (!runtime.isAttached) return;
    publishServers(runtime);
    void runtime.emit("mcp_servers_change", () => ({ servers: getMcpServers() }));
  };
  return {
    getMcpServers,
    registerMcpServer(name: string, config: Fields): void {
      const owner = runtime.extensions.find((other) => other !== extension && other.mcpServers.has(name));
      if (owner) throw new UserError(`${owner.path} has already registered the MCP server ${name}.`);
      extension.mcpServers.set(name, structuredClone(config));
      changed();
    },
    unregisterMcpServer(name: string): void {
      if (extension.mcpServers.delete(name)) changed();
    },
    registerPendingNamespace(namespace: { name: string }, arrival: Promise<unknown>): void {
      const pending = { namespace, ready: arrival.then(() => {}) };
      const forget = (): unknown => runtime.pendingNamespaces.delete(pending);
      runtime.pendingNamespaces.add(pending);
      pending.ready.then(forget, forget);
    },
    getPendingNamespaces: () => [...runtime.pendingNamespaces],
  };
}
