/** One thing that a call does. Each is judged on its own, and the strictest verdict stands. */
export type Subject = { needsConsent: boolean } & (
  | { kind: "tool"; name: string }
  | {
      kind: "bash";
      /** As written. Only this can be allowed. */
      text: string;
      /** Other ways to say the same, which rules that restrict also see. */
      readings: string[];
      /** For a command whose words are not all known before it runs: how its readings start. */
      knownStarts?: string[];
    }
  | {
      kind: "read" | "edit";
      text: string;
      /** The absolute paths that it may mean. Missing if that is known only at run time. */
      paths?: string[];
      /** It is only a command's argument that looks like a file, so rules without a pattern pass over it. */
      isGuess?: boolean;
    }
);
