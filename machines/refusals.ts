/** What the model is told about a call that gave no result of its own. */
export const REFUSALS = {
  cut: "This call did not run: the reply hit the output limit, so its arguments may be incomplete. Make it again, in smaller steps if need be.",
  aborted: "This call did not run: the run was aborted.",
  abortedWhileRunning: "Aborted while it ran. It may have had part of its effect.",
  overdue: "Stopped for running past its time limit. It may have had part of its effect.",
  interrupted:
    "Interrupted, outcome unknown: reprise stopped while this call was running. Check what it did before you repeat it.",
  neverStarted: "Interrupted before it started: reprise stopped, and this call did not run.",
  blocked: "A hook blocked this call.",
  planning: "This call did not run: the session is in plan mode, where nothing may change. Put it in the plan.",
  tightened: "This call did not run: the user made the permissions stricter while it waited.",
} as const;

export function hookFailure(who: string, what: string): string {
  return `This call was blocked, because the check by ${who} failed: ${what}`;
}

export function denial(reason: string): string {
  return `This call is not allowed: ${reason}`;
}

export function nobodyToAsk(reason: string): string {
  return `This call needs approval, and nobody is there to give it: ${reason}`;
}

export function declined(reason: string | undefined): string {
  return reason ? `The user refused this call: ${reason}` : "The user refused this call.";
}
