import type { VNode } from "preact";
import { describeEdge, type EdgeDescription } from "../../../machines/describe.ts";
import { guardsPassedOver } from "../model/charts.ts";
import type { Moment } from "../model/recording.ts";
import { Actor, Section } from "./parts.tsx";

interface Passage {
  actor: string;
  from: string;
  to: string;
  edge?: EdgeDescription;
}

/** The replay knows which edge each move took. Without it, or where it diverges, the log's own moves are shown. */
function passagesOf({ record, stepped }: Moment): Passage[] {
  if (!stepped?.step || stepped.divergence) return record.moves.map(([actor, from, to]) => ({ actor, from, to }));
  return stepped.step.hops.map((hop) => ({ ...hop, edge: describeEdge(hop.edge) }));
}

function Reasons({ edge }: { edge: EdgeDescription }): VNode {
  return (
    <span class="reasons">
      {edge.event && <span class="quiet">on {edge.event}</span>}
      {guardsPassedOver(edge).map((guard) => (
        <s key={guard} title="Tried first, and did not hold">
          {guard}
        </s>
      ))}
      {edge.guard && (
        <span class="held" title="This guard held">
          {edge.guard}
        </span>
      )}
    </span>
  );
}

export function Moves({ moment }: { moment: Moment }): VNode | null {
  const passages = passagesOf(moment);
  if (!passages.length) return null;
  return (
    <Section title="Moves">
      <div class="ledger">
        {passages.map(({ actor, from, to, edge }, nth) => (
          <div key={`${actor}${nth}`}>
            <span>{passages[nth - 1]?.actor !== actor && <Actor name={actor} />}</span>
            <span class="move" title={edge?.actions.length ? `Actions: ${edge.actions.join(", ")}` : undefined}>
              {edge && !edge.target ? (
                <span>stays in {from}</span>
              ) : (
                <span>
                  {from} → <b>{to}</b>
                </span>
              )}
              {edge && <Reasons edge={edge} />}
            </span>
          </div>
        ))}
      </div>
    </Section>
  );
}
