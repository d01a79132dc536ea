import { shortId } from "../../events/common/hash.ts";

/** The longest name that every provider accepts. */
const MAX_NAME_LENGTH = 64;
const MAX_STEM_LENGTH = MAX_NAME_LENGTH - 10;

function identifierOf(name: string): string {
  return name.replace(/\W/g, "_");
}

/** Names in other scripts would all come out as a row of `_`, so a hash keeps them apart. */
export function serverIdOf(server: string): string {
  return identifierOf(server) + (/[^ -~]/.test(server) ? shortId(server) : "");
}

export function namespaceOf(server: string): string {
  return `mcp__${serverIdOf(server)}`;
}

/** What all the tools of a server start with. */
export function prefixOf(server: string): string {
  return `${namespaceOf(server)}__`.slice(0, MAX_STEM_LENGTH);
}

/** The server that a name belongs to. Where the names of two could give it, the longer has it. */
export function ownerOf(toolName: string, servers: readonly string[]): string | undefined {
  return servers.filter((server) => toolName.startsWith(prefixOf(server))).sort((a, b) => b.length - a.length)[0];
}

/** The model's name for each of a server's tools. It depends neither on their order nor on what other servers list. */
export function toolNamesOf(server: string, tools: readonly string[], servers: readonly string[]): string[] {
  const plain = tools.map((tool) => `${namespaceOf(server)}__${identifierOf(tool)}`);
  const uses = new Map<string, number>();
  for (const name of plain) uses.set(name, (uses.get(name) ?? 0) + 1);
  return plain.map((name, at) =>
    name.length <= MAX_NAME_LENGTH && uses.get(name) === 1 && ownerOf(name, servers) === server
      ? name
      : `${name.slice(0, MAX_STEM_LENGTH)}_${shortId(`${server}/${tools[at]}`)}`,
  );
}
