import type { ComponentChildren, Ref, VNode } from "preact";
import { useState } from "preact/hooks";
import { chartOf } from "../../../events/actor-names.ts";
import { plainText } from "../../../events/common/plain-text.ts";
import type { ImageBlock } from "../../../events/messages.ts";
import { plural } from "../../../projections/inspect/words.ts";
import { quote } from "../../../tools/bash/quote.ts";
import { addressOf, type Tab } from "./address.ts";
import type { Pane, View } from "./view.ts";

const COPIED_MS = 1500;

export interface Viewing {
  view: View;
}

export function classes(...names: (string | false | undefined)[]): string {
  return names.filter(Boolean).join(" ");
}

const ICONS = {
  first: "M4 3v10M12 3 7 8l5 5",
  back: "M10 3 5 8l5 5",
  on: "m6 3 5 5-5 5",
  last: "M12 3v10M4 3l5 5-5 5",
  enlarge: "M9.5 2.5h4v4M6.5 13.5h-4v-4M13.5 2.5l-4 4M2.5 13.5l4-4",
  shrink: "M13.5 6.5h-4v-4M2.5 9.5h4v4M9.5 6.5l4-4M6.5 9.5l-4 4",
  plus: "M3 8h10M8 3v10",
  minus: "M3 8h10",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  close: "m4 4 8 8M12 4l-8 8",
  theme: "M8 2.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11v11M10.5 3.5v9",
  keys: "M5.5 6a2.5 2.5 0 1 1 3.7 2.2C8.4 8.6 8 9 8 10M8 12.7v.1",
};

export function IconButton(props: { icon: keyof typeof ICONS; label: string; onClick(): void }): VNode {
  return (
    <button type="button" class="icon" title={props.label} aria-label={props.label} onClick={props.onClick}>
      <svg viewBox="0 0 16 16" aria-hidden="true">
        <path d={ICONS[props.icon]} />
      </svg>
    </button>
  );
}

export function Enlarge({ view, pane }: Viewing & { pane: Pane }): VNode {
  return view.enlarged === pane ? (
    <IconButton icon="shrink" label="Show all panes" onClick={(): void => view.set({ enlarged: undefined })} />
  ) : (
    <IconButton icon="enlarge" label={`Enlarge the ${pane}`} onClick={(): void => view.set({ enlarged: pane })} />
  );
}

export function Actor({ name }: { name: string }): VNode {
  return <span class={`actor of-${chartOf(name).replace(/\W/g, "")}`}>{name}</span>;
}

export function RecordLink({ view, seq, tab }: Viewing & { seq: number; tab?: Tab }): VNode {
  return <a href={addressOf({ seq, tab: tab ?? view.tab })}>#{seq}</a>;
}

export function Section({ title, children }: { title: string; children: ComponentChildren }): VNode {
  return (
    <section aria-label={title}>
      <h3>{title}</h3>
      {children}
    </section>
  );
}

/** The body of a tab. It takes the focus, so that the keyboard can scroll it. */
export function Panel(props: {
  label: string;
  class?: string;
  inner?: Ref<HTMLDivElement>;
  children: ComponentChildren;
}): VNode {
  const attributes = { role: "tabpanel" as const, tabIndex: 0, "aria-label": props.label };
  return (
    <div class={classes("panel", props.class)} ref={props.inner} {...attributes}>
      {props.children}
    </div>
  );
}

/** The first items of a list of any length, and a button for more. */
export function Some<Item>(props: {
  items: readonly Item[];
  first: number;
  show(item: Item, nth: number): VNode;
}): VNode {
  const { items, first, show } = props;
  const [shown, setShown] = useState(first);
  return (
    <>
      {items.slice(0, shown).map(show)}
      {items.length > shown && (
        <button type="button" class="more" onClick={(): void => setShown(shown * 5)}>
          {(items.length - shown).toLocaleString("en")} more
        </button>
      )}
    </>
  );
}

export function Figures({ of }: { of: Record<string, string> }): VNode {
  return (
    <div class="figures">
      {Object.entries(of).map(([name, value]) => (
        <span key={name}>
          <b>{value}</b>
          {name}
        </span>
      ))}
    </div>
  );
}

export function Pending({ view }: Viewing): VNode {
  const { folds, steps } = view.recording;
  const reached = folds.done < view.recording.length ? folds.done : steps.done;
  return <p class="pending">Replaying the log: record {reached.toLocaleString("en")} so far…</p>;
}

/** Text of any length. Only its start is laid out until the rest is asked for. */
export function LongText({ text, lines = 12, class: kind }: { text: string; lines?: number; class?: string }): VNode {
  const [opened, open] = useState<string>();
  const start = text
    .slice(0, lines * 120)
    .split("\n", lines)
    .join("\n");
  const isCut = opened !== text && text.trimEnd().length > start.length;
  return (
    <div class={classes("text", kind)}>
      {plainText(isCut ? start : text)}
      {isCut && (
        <button type="button" class="more" onClick={(): void => open(text)}>
          Show all {plural(text.length, "character")}
        </button>
      )}
    </div>
  );
}

export function Picture({ image }: { image: ImageBlock }): VNode {
  if (!/^image\/(png|jpeg|gif|webp)$/.test(image.mimeType)) return <p class="quiet">[{image.mimeType}]</p>;
  return <img alt="Attached to the message" src={`data:${image.mimeType};base64,${image.data}`} />;
}

export function CopyButton({ text, children }: { text: string | (() => string); children: string }): VNode {
  const [outcome, setOutcome] = useState<string>();
  const copy = async (): Promise<void> => {
    const attempt = async (): Promise<void> => navigator.clipboard.writeText(typeof text === "string" ? text : text());
    setOutcome(
      await attempt().then(
        () => "Copied",
        () => "Not allowed to copy",
      ),
    );
    setTimeout(() => setOutcome(undefined), COPIED_MS);
  };
  return (
    <button type="button" class="plain" onClick={copy}>
      {outcome ?? children}
    </button>
  );
}

/** A command for a POSIX shell, in which each word stays one word. */
export function Command({ words }: { words: string[] }): VNode {
  const line = words.map(quote).join(" ");
  return (
    <div class="command">
      <code>{line}</code>
      <CopyButton text={line}>Copy</CopyButton>
    </div>
  );
}

export function ForkCommand({ view, seq }: Viewing & { seq: number }): VNode {
  return (
    <>
      <Command words={["reprise", "--fork", view.boot.path, "--at", String(seq)]} />
      <p class="quiet">Starts a new session with the conversation as it stood here. Files stay as they are.</p>
    </>
  );
}

/** A saved page holds one log, so there the way to another is a command. */
export function SubagentLink({ view, path }: Viewing & { path: string }): VNode {
  if (view.connection === "saved") return <Command words={["reprise", "inspect", "--", path]} />;
  return (
    <a class="subagent" href={`?${new URLSearchParams({ log: path })}`} target="_blank" rel="noreferrer" title={path}>
      Inspect the subagent's session ↗
    </a>
  );
}
