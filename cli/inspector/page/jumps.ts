import type { Landmark } from "../model/recording.ts";
import type { Tab } from "./address.ts";

export interface Jump {
  kind: Landmark;
  key: string;
  noun: string;
  /** Where such a record is explained, if not under the tab that is open. */
  tab?: Tab;
}

export const JUMPS: readonly Jump[] = [
  { kind: "prompt", key: "p", noun: "prompt" },
  { kind: "error", key: "e", noun: "error" },
  { kind: "retry", key: "r", noun: "retry" },
  { kind: "compaction", key: "c", noun: "compaction" },
  { kind: "branch", key: "b", noun: "branch" },
  { kind: "cache", key: "x", noun: "cache break", tab: "request" },
  { kind: "approval", key: "a", noun: "approval" },
  { kind: "hook", key: "h", noun: "hook change" },
  { kind: "stop", key: "i", noun: "abort or limit" },
  { kind: "job", key: "j", noun: "job" },
  { kind: "shelving", key: "v", noun: "shelving" },
  { kind: "change", key: "w", noun: "file change", tab: "files" },
  { kind: "pause", key: "u", noun: "pause" },
];
