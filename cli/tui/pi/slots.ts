import type { Component } from "../text/component.ts";
import { wrap } from "../text/wrap.ts";
import { theme } from "../theme/theme.ts";
import { gitBranch } from "../transcript/git-branch.ts";
import { type ForeignComponent, type Guest, guardOf } from "./guest.ts";
import { liveTheme } from "./theme.ts";
import type { Venue } from "./venue.ts";

type Factory = (tui: object, theme: object, footerData: object) => ForeignComponent;

const MAX_WIDGET_LINES = 10;
const BRANCH_CHECK_MS = 1000;

function linesWidget(lines: readonly unknown[]): ForeignComponent {
  const hidden = lines.length - MAX_WIDGET_LINES;
  const shown = [...lines.slice(0, MAX_WIDGET_LINES), ...(hidden > 0 ? [theme.fg("dim", `… ${hidden} more`)] : [])];
  const text = shown.join("\n");
  return {
    invalidate(): void {},
    render: (width): string[] => (shown.length > 0 ? wrap(text, Math.max(1, width - 2)).map((row) => ` ${row}`) : []),
  };
}

function footerDataOf({ app, host, stage, onEnd }: Venue): object {
  const listeners = new Set<() => void>();
  const { cwd, models } = app.agent;
  let branch = gitBranch(cwd) ?? null;
  let providers = 1;
  void stage.attempt(async () => {
    providers = new Set((await models.available()).map(({ provider }) => provider)).size;
  });
  const watch = setInterval(() => {
    const before = branch;
    branch = gitBranch(cwd) ?? null;
    if (branch === before) return;
    for (const listener of listeners) listener();
    stage.requestRender();
  }, BRANCH_CHECK_MS).unref();
  onEnd(() => clearInterval(watch));
  return {
    getGitBranch: (): string | null => branch,
    getExtensionStatuses: (): ReadonlyMap<string, string> => app.statuses,
    getAvailableProviderCount: (): number => providers,
    onBranchChange(listener: () => void): () => void {
      const guard = guardOf(host);
      const guarded = (): void => guard("onBranchChange", listener);
      listeners.add(guarded);
      return (): void => void listeners.delete(guarded);
    },
  };
}

/** The part of `ctx.ui` that puts components around the transcript and the editor. */
export function slotsOf(venue: Venue): object {
  const { app, stage, host, guests, tui } = venue;
  const occupants = new Map<string, Guest>();
  let footerData: object | undefined;

  function fill(slot: string, factory: Factory | undefined, place: (component?: Component) => void): void {
    occupants.get(slot)?.remove();
    if (!factory) return;
    const guest = guests.admit(factory(tui, liveTheme, footerData ?? {}), guardOf(host), {
      leave(): void {
        occupants.delete(slot);
        place(undefined);
      },
    });
    occupants.set(slot, guest);
    place(guest);
  }

  // A widget keeps its place among the others when it is set again.
  const order: string[] = [];
  function placeWidget(side: Map<string, Component>, key: string, widget: Component | undefined): void {
    if (!widget) return void side.delete(key);
    if (!order.includes(key)) order.push(key);
    const widgets = [...side.set(key, widget)].sort(([a], [b]) => order.indexOf(a) - order.indexOf(b));
    side.clear();
    for (const entry of widgets) side.set(...entry);
  }

  return {
    setWidget(key: string, content: string[] | Factory | undefined, options?: { placement?: string }): void {
      const side = options?.placement === "belowEditor" ? stage.below : stage.above;
      const factory = Array.isArray(content) ? (): ForeignComponent => linesWidget(content) : content;
      fill(`widget ${key}`, factory, (widget) => placeWidget(side, key, widget));
    },
    setHeader: (factory?: Factory): void => fill("header", factory, (header) => app.setHeader(header)),
    setFooter(factory?: Factory): void {
      footerData ??= footerDataOf(venue);
      fill("footer", factory, (footer) => {
        stage.footer = footer;
      });
    },
  };
}
