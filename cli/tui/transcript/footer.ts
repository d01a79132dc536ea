import { dollars, NO_PRICE, plural, shortCount } from "../../../events/common/wording.ts";
import type { PermissionMode } from "../../../events/guards.ts";
import type { Usage } from "../../../events/messages.ts";
import type { ModelSpec, ThinkingLevel } from "../../../events/model.ts";
import { inertLine, safeRow } from "../text/inert.ts";
import { spread, truncate, truncateStart } from "../text/row.ts";
import { visibleWidth } from "../text/width.ts";
import { theme } from "../theme/theme.ts";
import { shortPath } from "./format.ts";

export interface FooterFacts {
  cwd: string;
  branch?: string;
  sessionName?: string;
  mode?: PermissionMode;
  model?: Pick<ModelSpec, "id" | "reasoning" | "isUnpriced">;
  thinkingLevel: ThinkingLevel;
  usage: Usage;
  contextUsage?: { percent: number | null; contextWindow: number };
  doing: string;
  /** How many run in the background. */
  jobs?: number;
  /** From extensions, who may colour them. */
  statuses?: readonly string[];
}

/** Something that is shown whole or not at all. Of two that do not both fit, the higher rank stays. */
interface Part {
  text: string | false | undefined;
  rank: number;
  side: "left" | "right";
}

function fitted(parts: Part[], width: number): string {
  const kept = parts.filter(({ text }) => text);
  const join = (side: Part["side"]): string =>
    kept
      .map((part) => (part.side === side ? part.text : ""))
      .join("")
      .trimStart();
  while (
    kept.length > 1 &&
    visibleWidth(join("left")) + visibleWidth(join("right")) + (join("left") && join("right") ? 2 : 0) > width
  )
    kept.splice(kept.indexOf(kept.reduce((least, part) => (part.rank < least.rank ? part : least))), 1);
  return spread(join("left"), join("right"), width);
}

function placeRow({ cwd, branch, sessionName, doing: state, jobs, mode = "open" }: FooterFacts, width: number): string {
  const isIdle = state === "idle";
  const onBranch = branch && ` (${inertLine(branch)})`;
  const room = Math.max(
    Math.min(width, 12),
    width - visibleWidth(state + (onBranch ?? "") + (mode === "open" ? "" : `${mode} mode  `)) - 2,
  );
  return fitted(
    [
      { text: theme.fg("muted", truncateStart(inertLine(shortPath(cwd)), room)), rank: 3, side: "left" },
      { text: onBranch && theme.fg("dim", onBranch), rank: 2, side: "left" },
      { text: sessionName && theme.fg("dim", ` · ${truncate(inertLine(sessionName), 40)}`), rank: 1, side: "left" },
      { text: mode !== "open" && theme.fg("warning", `${mode} mode  `), rank: 5, side: "right" },
      { text: jobs ? theme.fg("success", `${plural(jobs, "job")}  `) : "", rank: 3.5, side: "right" },
      { text: theme.fg(isIdle ? "dim" : "accent", state), rank: isIdle ? 0 : 4, side: "right" },
    ],
    width,
  );
}

function contextWords({ percent, contextWindow }: NonNullable<FooterFacts["contextUsage"]>): string {
  const used = percent ?? 0;
  const share = percent === null ? "?" : `${used.toFixed(used < 10 ? 1 : 0)}%`;
  return theme.fg(used > 90 ? "error" : used > 70 ? "warning" : "dim", `${share}/${shortCount(contextWindow)}`);
}

function usageRow({ usage, contextUsage, model, thinkingLevel }: FooterFacts, width: number): string {
  const sent = usage.input + usage.cacheRead + usage.cacheWrite;
  const { total } = usage.cost;
  const figure = (text: string, rank: number): Part => ({
    text: text && `  ${theme.fg("dim", text)}`,
    rank,
    side: "left",
  });
  const level =
    theme.fg("dim", " · ") +
    (thinkingLevel === "off"
      ? theme.fg("dim", "thinking off")
      : theme.getThinkingBorderColor(thinkingLevel)(thinkingLevel));
  return fitted(
    [
      figure(sent + usage.output > 0 ? `↑${shortCount(sent)} ↓${shortCount(usage.output)}` : "", 2),
      figure(usage.cacheRead + usage.cacheWrite > 0 ? `cache ${Math.floor((100 * usage.cacheRead) / sent)}%` : "", 1),
      figure([total > 0 && dollars(total), model?.isUnpriced && sent > 0 && NO_PRICE].filter(Boolean).join(" + "), 3),
      { text: contextUsage && `  ${contextWords(contextUsage)}`, rank: 5, side: "left" },
      {
        text: model ? theme.fg("muted", truncateStart(inertLine(model.id), width)) : theme.fg("warning", "no model"),
        rank: 6,
        side: "right",
      },
      { text: model?.reasoning && level, rank: 4, side: "right" },
    ],
    width,
  );
}

/** Where the session is and what it is doing, then what it has used and on which model. */
export function footerRows(facts: FooterFacts, width: number): string[] {
  const margin = width < 30 ? "" : " ";
  const inner = width - 2 * margin.length;
  const statuses = facts.statuses?.length ? [safeRow(facts.statuses.join("\x1b[0m  "), inner)] : [];
  return [placeRow(facts, inner), usageRow(facts, inner), ...statuses].map((row) => margin + row);
}
