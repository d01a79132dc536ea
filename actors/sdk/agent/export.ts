import { type ExportOptions, maskedNotice, writeExport } from "../../archive/index.ts";
import type { Agent } from "./agent.ts";

/** Exports an agent's current session, and returns the path that it wrote. */
export async function exportSession({ session, models, cwd }: Agent, options: ExportOptions = {}): Promise<string> {
  const { header, name, state } = session;
  const exported = { header, name, tree: session.tree(), leafId: state.branch.leafId };
  const { path, count } = await writeExport(exported, { ...options, cwd, secrets: models.secrets() });
  if (count) session.notify("info", maskedNotice(count));
  return path;
}
