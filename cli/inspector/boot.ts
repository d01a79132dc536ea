import type { ChartName } from "../../events/actor-names.ts";

/** What the page is told about itself. */
export interface Boot {
  /** Of the log. */
  path: string;
  /** Of a second log, to compare it with. */
  other?: string;
  /** The process that serves the page runs the session, and takes its breakpoints. */
  isControlled?: boolean;
  /** How many were masked when the page was saved. */
  maskedSecrets: number;
  drawings: Record<ChartName, string>;
}

/** The ids of the elements that carry data into the page. Only a saved page has the packed ones, gzipped and in base64. */
export const BOOT_CARRIER = "boot";
export type Packed = Partial<Record<"log" | "other" | "versions", string>>;

/** The text of one version of a file, or why it is not shown. */
export type Shown = { text: string; why?: undefined } | { why: string; text?: undefined };

/** The log comes with this header while a process has its session open. */
export const LIVE_HEADER = "x-reprise-live";
