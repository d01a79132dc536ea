import { itemAt } from "./sequence.ts";
import { add, put, type ShellItem, type View } from "./state.ts";

/** Of a `!` command that still runs, only the end is kept. */
const LIVE_OUTPUT_CHARS = 50_000;

export type ShellStart = Pick<ShellItem, "command" | "excludeFromContext">;
export type ShellOutcome = Pick<ShellItem, "output" | "exitCode" | "cancelled" | "truncated" | "fullOutputPath">;

export function withShellStart(view: View, { command, excludeFromContext }: ShellStart, startedAt: number): View {
  const unfinished = { output: "", cancelled: false, truncated: false, startedAt };
  return { ...add(view, { kind: "shell", command, excludeFromContext, ...unfinished }), shell: view.items.length };
}

function changeShell(view: View, change: (shell: ShellItem) => Partial<ShellItem>): View {
  const shell = itemAt(view.items, view.shell ?? -1);
  return shell?.kind === "shell" ? put(view, view.shell ?? -1, { ...shell, ...change(shell) }) : view;
}

export function withShellOutput(view: View, delta: string): View {
  return changeShell(view, ({ output }) => ({
    output: (output.length > 2 * LIVE_OUTPUT_CHARS ? output.slice(-LIVE_OUTPUT_CHARS) : output) + delta,
  }));
}

/** Changes nothing if the command's message has come first. */
export function withShellEnd(view: View, outcome: ShellOutcome): View {
  if (view.shell === undefined) return view;
  const ended = changeShell(view, () => ({ ...outcome, startedAt: undefined }));
  return { ...ended, shell: undefined, heldShells: view.heldShells + 1 };
}
