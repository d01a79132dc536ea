import type { Decision } from "../actors/sdk/index.ts";
import type { PermissionMode } from "../events/guards.ts";
import type { ApprovalRequest } from "../projections/approvals.ts";

/** What each permission mode does, in the words that every interface shows. */
export const MODE_WORDS: Record<PermissionMode, string> = {
  open: "Nothing asks, unless a rule says so",
  edits: "The project's files may change; the rest asks",
  ask: "Whatever may change something asks",
  plan: "Nothing changes until you accept a plan",
};

/** A way to say yes to a request. */
export interface Consent {
  id: string;
  label: string;
  /** What it allows from now on. */
  rules: string[];
  decision: Decision;
}

export function consentsTo({ rules, widerRules = [] }: ApprovalRequest): Consent[] {
  const lasting = [false, true].flatMap((wider): Consent[] => {
    const [suffix, allowed] = wider ? ["-wider", widerRules] : ["", rules];
    return [
      {
        id: `session${suffix}`,
        label: "for this session",
        rules: allowed,
        decision: { allow: true, forSession: true, wider },
      },
      {
        id: `always${suffix}`,
        label: "always in this project",
        rules: allowed,
        decision: { allow: true, always: true, wider },
      },
    ];
  });
  return [
    { id: "once", label: "once", rules: [], decision: { allow: true } },
    ...lasting.filter((one) => one.rules.length > 0),
  ];
}
