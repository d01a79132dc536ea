import { UserError } from "../../../events/common/errors.ts";
import { shortCount } from "../../../events/common/wording.ts";
import { type Share, windowUse } from "../../../projections/window.ts";
import type { App } from "../app.ts";
import type { SlashCommand } from "../command.ts";
import { inertLine } from "../text/inert.ts";
import { truncate } from "../text/row.ts";
import { theme } from "../theme/theme.ts";
import { factRows } from "../widgets/facts.ts";

const BAR_COLUMNS = 20;
/** What a row needs for its name and figures. */
const TEXT_COLUMNS = 30;

function showContext({ session, stage }: App): void {
  const { model } = session;
  if (!model) throw new UserError("No model is selected.");
  const { tokens, isEstimate, kinds, largest } = windowUse(session.state.branch);
  const percent = Math.round((100 * tokens) / model.contextWindow);
  const size = `${isEstimate ? "about " : ""}${shortCount(tokens)} of ${shortCount(model.contextWindow)} tokens (${percent}%)`;
  const count = (share: Share): string => shortCount(share.tokens).padStart(5);
  const factOf = (kind: Share, width: number): [string, string] => {
    const share = kind.tokens / tokens;
    const bar = "█".repeat(Math.round(share * Math.min(BAR_COLUMNS, Math.max(0, width - TEXT_COLUMNS))));
    return [kind.name, `${count(kind)} ${`${Math.round(100 * share)}%`.padStart(4)} ${theme.fg("accent", bar)}`];
  };
  stage.show((width) => [
    truncate(`${theme.bold("Context")}  ${size}`, width),
    ...factRows(
      kinds.map((kind) => factOf(kind, width)),
      width,
    ),
    "",
    theme.bold("Largest"),
    ...largest.map((share) => truncate(`${count(share)}  ${inertLine(share.name)}`, width)),
  ]);
}

export const commands: SlashCommand[] = [
  { name: "context", description: "Show what fills the context window", givesWay: true, run: showContext },
];
