/** Renames the fields that models carry over from other agents' tools. */
export function renamed(raw: Record<string, unknown>, aliases: Record<string, string>): Record<string, unknown> {
  const args = { ...raw };
  for (const [alias, name] of Object.entries(aliases)) {
    if (!(alias in args) || name in args) continue;
    args[name] = args[alias];
    delete args[alias];
  }
  return args;
}

export function withPath(raw: Record<string, unknown>): Record<string, unknown> {
  return renamed(raw, { file_path: "path", filePath: "path" });
}
