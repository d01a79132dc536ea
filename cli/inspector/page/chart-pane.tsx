import type { VNode } from "preact";
import { type ChartName, chartOf } from "../../../events/actor-names.ts";
import { CHART_NAMES } from "../../../machines/describe.ts";
import { actorOf } from "../../../projections/inspect/headline.ts";
import type { Moment } from "../model/recording.ts";
import { Canvas } from "./canvas.tsx";
import { standing } from "./lighting.ts";
import { classes, type Viewing } from "./parts.tsx";

/** The chart that made the most moves in this record. The one that the event is for has a start, unless it ends. */
function busiest({ record: { event, moves }, positions }: Moment): ChartName {
  const addressee = actorOf(event);
  const isFavoured = chartOf(addressee) === "tool" || positions.some(([actor]) => actor === addressee);
  const score = (chart: ChartName): number =>
    moves.filter(([actor]) => chartOf(actor) === chart).length + (isFavoured && chartOf(addressee) === chart ? 1.5 : 0);
  return CHART_NAMES.reduce((best, chart) => (score(chart) > score(best) ? chart : best));
}

function whereabouts(moment: Moment, chart: ChartName): string {
  const counts = new Map<string, number>();
  for (const [, path] of standing(moment, chart)) {
    const name = path.slice(path.lastIndexOf(".") + 1);
    counts.set(name, (counts.get(name) ?? 0) + 1);
  }
  return [...counts].map(([name, count]) => (count > 1 ? `${count} ${name}` : name)).join(", ");
}

export function ChartPane({ view, moment }: Viewing & { moment: Moment }): VNode {
  const shown = view.pinned ?? busiest(moment);
  const moved = new Set(moment.record.moves.map(([actor]) => chartOf(actor)));
  return (
    <section class="pane chart-pane" aria-label="Charts">
      <div class="pane-head">
        <div role="tablist" aria-label="Charts" class="chart-tabs">
          {CHART_NAMES.map((chart) => {
            const where = whereabouts(moment, chart);
            return (
              <button
                key={chart}
                type="button"
                role="tab"
                class={classes(`of-${chart}`, !where && "absent", moved.has(chart) && "moved")}
                aria-selected={chart === shown}
                title={moved.has(chart) ? `Moved in this record. Now: ${where}` : where}
                onClick={(): void => view.set({ pinned: chart })}
              >
                <b>{chart}</b>
                <span>{where || "–"}</span>
              </button>
            );
          })}
        </div>
      </div>
      <Canvas view={view} moment={moment} chart={shown}>
        <label class="auto" title="Show whichever chart moves">
          <input
            type="checkbox"
            checked={!view.pinned}
            onChange={(): void => view.set({ pinned: view.pinned ? undefined : shown })}
          />
          Auto
        </label>
      </Canvas>
    </section>
  );
}
