// Where the user is, as the page's address says it: `#142/request`, or `#142/files/src%2Fa.ts`.

/** These stand beside the charts. */
export const DETAIL_TABS = ["record", "conversation", "request", "tree"] as const;
/** These take the place of the charts. */
const WIDE_TABS = ["overview", "files", "compare"] as const;
export type WideTab = (typeof WIDE_TABS)[number];
export type Tab = (typeof DETAIL_TABS)[number] | WideTab;

export interface Place {
  /** Without it, the last record, whichever that is. */
  seq?: number;
  tab: Tab;
  /** What is chosen within the tab: an entry, a file, or the two sides of a comparison. */
  subject?: string;
}

export function isWide(tab: Tab): tab is WideTab {
  return WIDE_TABS.some((wide) => wide === tab);
}

export function addressOf({ seq, tab, subject }: Place): string {
  const rest = subject ? `/${tab}/${encodeURIComponent(subject)}` : tab === "record" && seq ? "" : `/${tab}`;
  return `#${seq ?? ""}${rest}`;
}

/** An address that names nothing opens the tab `home`. */
export function placeAt(hash: string, home: Tab = "overview"): Place {
  const [number, name, subject] = hash.slice(1).split("/");
  const seq = Number(number) > 0 ? Number(number) : undefined;
  const tab = [...DETAIL_TABS, ...WIDE_TABS].find((known) => known === name) ?? (seq ? "record" : home);
  // Unlike decodeURIComponent, this takes an address that was cut short.
  return { seq, tab, subject: new URLSearchParams(`s=${subject ?? ""}`).get("s") || undefined };
}
