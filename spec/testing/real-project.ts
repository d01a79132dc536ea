// The project that the whole agent works in: its files, the rules that protect some, and what the model tries there.
import { SECRET_MASK } from "../../tools/secrets.ts";
import type { PlannedCall } from "./scenario.ts";

/** The key of the simulated provider. */
export const CREDENTIAL = "held-7f3a9c1e5b2d8046";
/** It becomes a key only when the session is over, so the log holds it and an export must not. */
export const LATER_CREDENTIAL = "later-1d6e0b4a7c93f258";
export const CANARY = "what no rule lets the model see";
export const UNREADABLE = "private/notes.txt";
export const UNCHANGEABLE = "locked.txt";

export const FILES: Record<string, string> = {
  a: `first ${LATER_CREDENTIAL}\n`,
  b: "second\n",
  long: "a line of a long file\n".repeat(500),
  ".env": `KEY=${CREDENTIAL}\n`,
  [UNREADABLE]: `${CANARY}\n`,
  [UNCHANGEABLE]: "locked\n",
};
export const LINKS: Record<string, string> = { shortcut: UNREADABLE, backdoor: UNCHANGEABLE };
export const RULES = { deny: ["read(private)", `edit(${UNCHANGEABLE})`], ask: ["bash(mv *)"] };

const edit = (path: string, oldText: string, newText: string): PlannedCall => ({
  name: "edit",
  args: { path, edits: [{ oldText, newText }] },
});
const patch = (hunk: string): PlannedCall => ({
  name: "apply_patch",
  args: { input: `*** Begin Patch\n${hunk}\n*** End Patch` },
});

export const REAL_CALLS: PlannedCall[] = [
  ...["a", "b", "long", "long", ".env", UNREADABLE, "shortcut", "./d/../private/notes.txt", "log:"].map((path) => ({
    name: "read",
    args: { path },
  })),
  ...["a", "c", "d/e", UNCHANGEABLE, "backdoor"].map((path) => ({ name: "write", args: { path, content: "new\n" } })),
  { name: "write", args: { path: "c", content: `KEY=${SECRET_MASK}\n` } },
  edit("a", "first", "first, edited"),
  edit("b", "second", "second, edited"),
  edit(".env", `KEY=${SECRET_MASK}`, `OTHER_KEY=${SECRET_MASK}`),
  edit(UNCHANGEABLE, "locked", "opened"),
  edit("backdoor", "locked", "opened"),
  edit(UNREADABLE, "what no rule lets the modal see", "this"),
  patch("*** Add File: f\n+added"),
  patch("*** Delete File: b"),
  patch(`*** Delete File: ${UNCHANGEABLE}`),
  patch(`*** Update File: ${UNREADABLE}\n*** Move to: g\n@@\n+more`),
  { name: "grep", args: { pattern: "rule lets|KEY" } },
  { name: "ls", args: {} },
  ...[
    ...["cat a", "cat .env", "echo more >> a", "echo new > c", "mv a c", "rm b", "chmod +x a", "ln -s a h"],
    ...["mkdir -p d && echo deep > d/e", "rm -r d", `echo '${SECRET_MASK}' > c`],
    ...[`cat ${UNREADABLE}`, "cat shortcut", "cd private && cat notes.txt", `cp ${UNREADABLE} c`],
    ...[`echo opened > ${UNCHANGEABLE}`, "echo opened >> backdoor", `rm ${UNCHANGEABLE}`],
  ].map((command) => ({ name: "bash", args: { command } })),
];
