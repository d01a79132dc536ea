import type { Reach } from "../../events/guards.ts";

/** One thing that a call does. Each is judged on its own, and the strictest verdict stands. */
export type Subject = {
  text: string;
  reach: Reach;
  /** It is only what a command's arguments suggest, or a step on the way, so rules without a pattern pass over it. */
  isAside?: boolean;
} & (
  | { kind: "tool" }
  | { kind: "fetch" }
  | {
      /** Only its `text`, as written, can be allowed. */
      kind: "bash";
      /** Other ways to say the same, which rules that restrict also see. */
      readings: string[];
      /** For a command whose words are not all known before it runs: how its readings start. */
      knownStarts?: string[];
      /** It shows what is in files that it does not name, as a search or a glob does. */
      readsUnnamed?: boolean;
    }
  | {
      kind: "read" | "edit";
      /** The absolute paths that it may mean. Missing if that is known only at run time. */
      paths?: string[];
      /** A word is taken for a path only if something is there. */
      mustExist?: boolean;
    }
);
