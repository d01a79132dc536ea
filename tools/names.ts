/** The names of MCP tools have `_` where their server or tool has `-`. Users may write either. */
export function asToolName(written: string): string {
  return written.startsWith("mcp__") ? written.replaceAll("-", "_") : written;
}
