import type { VNode } from "preact";
import { dollars } from "../../../events/common/wording.ts";
import { LOSSES } from "../../../projections/bill.ts";
import type { Sample, Upset } from "../../../projections/inspect/spending.ts";
import { amount } from "../../../projections/inspect/words.ts";
import { addressOf } from "./address.ts";
import { Section, type Viewing } from "./parts.tsx";

const MOST_COLUMNS = 160;
/** The plot is cut into this many stretches, and in each only the dearest upset has a label. */
const LABEL_SLOTS = 5;
const NAMES: Partial<Record<Upset["cause"], string>> = { compaction: "Compaction", shelving: "Shelving" };

export function upsetWords({ cause }: Upset): string {
  return NAMES[cause] ?? `Cache lost: ${LOSSES[cause]}`;
}

export function upsetAddress({ seq, cause }: Upset): string {
  return addressOf({ seq, tab: NAMES[cause] ? "record" : "request" });
}

/** The largest item of each of so many stretches. A stretch that has none is left out. */
function peaks<Item>(
  items: readonly Item[],
  stretchOf: (item: Item, nth: number) => number,
  size: (item: Item) => number,
): Item[] {
  const best = new Map<number, Item>();
  for (const [nth, item] of items.entries()) {
    const stretch = Math.floor(stretchOf(item, nth));
    const known = best.get(stretch);
    if (!known || size(item) > size(known)) best.set(stretch, item);
  }
  return [...best.values()];
}

function Plot({ view, field }: Viewing & { field: "tokens" | "cost" }): VNode {
  const { samples } = view.recording.folds.spending;
  const perColumn = Math.max(1, samples.length / MOST_COLUMNS);
  const columns = peaks(
    samples,
    (_, nth) => nth / perColumn,
    (sample) => sample[field],
  );
  const top = Math.max(...columns.map((sample) => sample[field]));
  const words = field === "cost" ? dollars : amount;
  const column = (sample: Sample): VNode => {
    const label = `Record ${sample.seq}: ${amount(sample.tokens)} tokens${sample.cost ? `, ${dollars(sample.cost)}` : ""}`;
    const lost = field === "cost" && sample.cost ? sample.lost / sample.cost : 0;
    const style = { height: `${(100 * sample[field]) / (top || 1)}%`, "--lost": `${100 * lost}%` };
    // The keyboard has `[` and `]` for these.
    return (
      <a key={sample.seq} href={addressOf({ seq: sample.seq, tab: "request" })} title={label} tabIndex={-1}>
        <i style={style} />
      </a>
    );
  };
  return (
    <>
      <p class="quiet">
        {field === "cost" ? "Cost of each turn" : "Tokens in the context"}, up to <b>{words(top)}</b>
        {perColumn > 1 && `. A column is the largest of about ${Math.round(perColumn)}`}
      </p>
      <div class={`plot ${field}`}>{columns.map(column)}</div>
    </>
  );
}

export function Plots({ view }: Viewing): VNode | null {
  const { samples, upsets } = view.recording.folds.spending;
  if (!samples.length) return null;
  const share = ({ place }: Upset): number => place / samples.length;
  const dearestIn = (count: number): Upset[] =>
    peaks(
      upsets,
      (upset) => Math.min(share(upset) * count, count - 1),
      ({ cost }) => cost,
    );
  return (
    <Section title="Turn by turn">
      <div class="plots">
        <div class="flags">
          {dearestIn(LABEL_SLOTS).map((upset) => (
            <a
              key={upset.seq}
              class={`upset-${upset.cause}`}
              style={{ gridColumn: String(1 + Math.min(Math.floor(share(upset) * LABEL_SLOTS), LABEL_SLOTS - 1)) }}
              href={upsetAddress(upset)}
              title={upsetWords(upset)}
            >
              {NAMES[upset.cause] ?? "Cache lost"} <b>{upset.cost > 0 && dollars(upset.cost)}</b>
            </a>
          ))}
        </div>
        {dearestIn(MOST_COLUMNS).map((upset) => (
          <u key={upset.seq} class={`upset-${upset.cause}`} style={{ left: `${100 * share(upset)}%` }} />
        ))}
        <Plot view={view} field="tokens" />
        {samples.some(({ cost }) => cost) && <Plot view={view} field="cost" />}
      </div>
    </Section>
  );
}
