import type { StoreChange } from "./tool.ts";

/** What a script starts with. The values of `store` are JSON texts. */
export interface Setup {
  tools: { name: string; description: string }[];
  store: [key: string, json: string][];
}

export interface Job extends Setup {
  code: string;
  /** How long the script may compute, not counting its waits. */
  computeMs: number;
}

export interface Answer {
  id: number;
  value?: unknown;
  error?: string;
}

export type Printed = { type: "text" | "console"; text: string } | { type: "image"; data: string; mimeType: string };

export interface Ending {
  type: "end";
  error?: string;
  change?: StoreChange;
}

export type Report = Printed | Ending | { type: "ask"; id: number; method: string; args: unknown[] };

/** To the worker. An answer is JSON already, as the script's side needs it. */
export type Order = { job: Job } | { answer: string };
