import type { App } from "../app.ts";
import type { SlashCommand } from "../command.ts";
import { inert, inertLine } from "../text/inert.ts";
import { wrap } from "../text/wrap.ts";
import { theme } from "../theme/theme.ts";
import { diffRows } from "../transcript/diff.ts";

async function showDiff({ session, stage }: App): Promise<void> {
  const files = await session.diff();
  if (files.length === 0) stage.notify("write and edit have changed nothing on this branch.");
  for (const { path, status, patch, alsoChangedElsewhere } of files) {
    const note = theme.fg("muted", alsoChangedElsewhere ? `${status}, and changed by something else too` : status);
    stage.show((width) => [
      ...wrap(`${theme.bold(inertLine(path))} ${note}`, width),
      ...(/^@@ /m.test(patch) ? diffRows(patch, width) : wrap(inert(patch), width)),
    ]);
  }
}

export const commands: SlashCommand[] = [
  { name: "diff", description: "Show all that this session changed in files", givesWay: true, run: showDiff },
];
