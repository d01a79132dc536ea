import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { oneLine } from "../../../events/common/wording.ts";
import { plural } from "../../../projections/inspect/words.ts";
import { LongText } from "./parts.tsx";

/** Fields that a person seldom wants to see first. */
const FOLDED = new Set(["usage", "policy", "parameters", "model", "details", "tools"]);
const OPEN_LEVELS = 4;
const OPEN_FIELDS = 30;

export function brief(value: unknown): string {
  return oneLine(JSON.stringify(value) ?? "none");
}

function Field({ name, value, depth }: { name: string; value: unknown; depth: number }): VNode {
  const [choice, choose] = useState<boolean>();
  if (typeof value !== "object" || value === null || !Object.keys(value).length) {
    return (
      <div class="field">
        <span class="key">{name}</span>
        {typeof value === "string" && value ? (
          <LongText text={value} lines={8} />
        ) : (
          <span class="literal">{brief(value)}</span>
        )}
      </div>
    );
  }
  const isOpen = choice ?? (depth < OPEN_LEVELS && !FOLDED.has(name) && Object.keys(value).length <= OPEN_FIELDS);
  const size = plural(Object.keys(value).length, Array.isArray(value) ? "item" : "field");
  return (
    <div>
      <button type="button" class="field fold" aria-expanded={isOpen} onClick={(): void => choose(!isOpen)}>
        <span class="key">{name}</span>
        {!isOpen && <span class="quiet">{size}</span>}
      </button>
      {isOpen && <Json value={value} depth={depth + 1} />}
    </div>
  );
}

export function Json({ value, depth = 0 }: { value: object; depth?: number }): VNode {
  return (
    <div class="json">
      {Object.entries(value).map(
        ([name, inner]) => inner !== undefined && <Field key={name} name={name} value={inner} depth={depth} />,
      )}
    </div>
  );
}
