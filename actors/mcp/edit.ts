import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { fieldName } from "../../events/common/config-text.ts";
import { UsageError } from "../../events/common/errors.ts";
import { serverIdOf } from "../../tools/mcp/names.ts";
import { editConfig } from "../sdk/index.ts";
import { entryFault } from "./config-faults.ts";
import { McpFileOutline, type ServerConfig } from "./config-schema.ts";
import { serversIn } from "./dialects.ts";

export async function adjustServer(file: string, name: string, fields: Partial<ServerConfig>): Promise<void> {
  await editConfig(file, McpFileOutline, (current) => {
    const {
      place = ["mcpServers", name],
      written,
      isListedOff,
    } = serversIn(current).find((one) => one.name === name) ?? {};
    if (isListedOff && fields.enabled) throw new UsageError(`A list in ${file} switches ${name} off. Change it there.`);
    const saysDisabled = fields.enabled !== undefined && Object.hasOwn(Object(written), "disabled");
    const changes = saysDisabled ? { disabled: undefined, ...fields } : fields;
    return Object.entries(changes).map(([field, value]) => ({ path: [...place, field], value }));
  });
}

/** Writes a server's entry, or with no `config` takes it out. Tells whether there was one before. */
async function putServer(file: string, name: string, config?: ServerConfig): Promise<boolean> {
  let existed = false;
  await editConfig(file, McpFileOutline, (current) => {
    const servers = serversIn(current);
    const place = servers.find((one) => one.name === name)?.place;
    existed = place !== undefined;
    const twin = servers.find((other) => other.name !== name && serverIdOf(other.name) === serverIdOf(name))?.name;
    if (config && twin) throw new UsageError(`"${name}" would give its tools the same names as "${twin}" in ${file}.`);
    return [{ path: place ?? ["mcpServers", name], value: config }];
  });
  return existed;
}

export function addServer(file: string, name: string, config: ServerConfig): Promise<boolean> {
  const fault = entryFault(name, config);
  if (fault) throw new UsageError(`${fieldName([name, ...fault.field])} ${fault.complaint}.`);
  // It may come to hold credentials. An edit keeps the mode.
  if (!existsSync(file)) {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(file, "", { flag: "a", mode: 0o600 });
  }
  return putServer(file, name, config);
}

export async function removeServer(file: string, name: string): Promise<boolean> {
  return existsSync(file) && putServer(file, name);
}
