import type { ChartName } from "../../events/actor-names.ts";

/** What the page is told about itself. */
export interface Boot {
  /** Of the log. */
  path: string;
  /** How many were masked when the page was saved. */
  maskedSecrets: number;
  drawings: Record<ChartName, string>;
}

/** The ids of the elements that carry data into the page. Only a saved page has the log, gzipped and in base64. */
export const CARRIERS = { boot: "boot", log: "log" } as const;
