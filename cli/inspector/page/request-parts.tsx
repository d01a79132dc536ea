import { Fragment, type VNode } from "preact";
import { useState } from "preact/hooks";
import { type ComparedPart, type Part, tokensIn } from "../../../projections/inspect/request-parts.ts";
import { amount, plural } from "../../../projections/inspect/words.ts";
import { Difference } from "./difference.tsx";
import { LongText, Picture } from "./parts.tsx";

/** A run of like rows shows this many at each end. */
const RUN_ENDS = 5;

const GROUPS: [Part["kind"], string][] = [
  ["tool", "tools"],
  ["system", "system prompt"],
  ["user", "user"],
  ["assistant", "assistant"],
  ["toolResult", "tool results"],
];

export function Sizes({ parts }: { parts: readonly Part[] }): VNode {
  const groups = GROUPS.map(([kind, name]) => ({
    kind,
    name,
    tokens: tokensIn(parts.filter((part) => part.kind === kind)),
  })).filter(({ tokens }) => tokens);
  return (
    <>
      <div class="sizes">
        {groups.map(({ kind, tokens }) => (
          <i key={kind} class={`role-${kind}`} style={{ flexGrow: tokens }} />
        ))}
      </div>
      <p class="legend">
        {groups.map(({ kind, name, tokens }) => (
          <span key={kind} class={`role-${kind}`}>
            <i />
            {name} <b>{amount(tokens)}</b>
          </span>
        ))}
      </p>
    </>
  );
}

function Row({ compared: { part, change, was }, largest }: { compared: ComparedPart; largest: number }): VNode {
  const [isOpen, setOpen] = useState(change === "changed");
  return (
    <div class={`part role-${part.kind} ${change}`}>
      <button type="button" aria-expanded={isOpen} onClick={(): void => setOpen(!isOpen)}>
        <span class="sign" title={change}>
          {{ same: "", added: "+", removed: "−", changed: "~" }[change]}
        </span>
        <span class="what">
          <b>{part.title}</b> {part.preview}
        </span>
        <span class="gauge">
          <i style={{ width: `${(100 * part.tokens) / largest}%` }} />
        </span>
        <span>{amount(part.tokens)}</span>
      </button>
      {isOpen && was && (
        <Difference
          before={was.text}
          after={part.text}
          alike="It reads the same: a signature, an id or an image differs."
        />
      )}
      {isOpen && <LongText text={part.text} lines={was ? 3 : 60} class="output" />}
      {isOpen && part.images.map((image, nth) => <Picture key={`${image.mimeType}${nth}`} image={image} />)}
    </div>
  );
}

function Run({ run, largest }: { run: ComparedPart[]; largest: number }): VNode {
  const [ends, setEnds] = useState(RUN_ENDS);
  const hidden = run.length > 3 * ends ? run.slice(ends, -ends) : [];
  const rows = (from: number, to?: number): VNode[] =>
    run.slice(from, to).map((compared, nth) => <Row key={from + nth} compared={compared} largest={largest} />);
  if (!hidden.length) return <>{rows(0)}</>;
  return (
    <>
      {rows(0, ends)}
      <button type="button" class="plain wide" onClick={(): void => setEnds(ends * 8)}>
        {plural(hidden.length, "more part")}, {amount(tokensIn(hidden.map(({ part }) => part)))} tokens
      </button>
      {rows(run.length - ends)}
    </>
  );
}

/** Every part of a request, as it stands to the one before. A rule marks where the cached prefix breaks. */
export function PartList({ parts, breakAt }: { parts: ComparedPart[]; breakAt?: number }): VNode {
  const largest = parts.reduce((most, { part }) => Math.max(most, part.tokens), 1);
  const runs = new Map<number, ComparedPart[]>();
  let run: ComparedPart[] = [];
  for (const [at, compared] of parts.entries()) {
    if (at === breakAt || compared.change !== run[0]?.change) {
      run = [];
      runs.set(at, run);
    }
    run.push(compared);
  }
  return (
    <div>
      {[...runs].map(([at, run]) => (
        <Fragment key={at}>
          {at === breakAt && <div class="cache-rule">the cached prefix ends here</div>}
          <Run run={run} largest={largest} />
        </Fragment>
      ))}
    </div>
  );
}
