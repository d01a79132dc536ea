// What the user is asked before files move, and told afterwards.
import type { Moved } from "../../actors/sdk/index.ts";
import { UserError } from "../../events/common/errors.ts";
import { oneLine } from "../../events/common/wording.ts";
import { isPartial, listText, movedLists } from "../moved-text.ts";
import type { App } from "./app.ts";
import { choose } from "./widgets/dialogs.ts";

export const MAX_LISTED = 10;
const MAX_PREVIEWED = 5;

/** The prompt that `/undo` last put in the editor. The next move replaces it, unless the user has changed it. */
let offeredDraft: string | undefined;

export function reportFiles({ stage, agent }: App, moved: Partial<Moved>, done: string): void {
  const lists = movedLists(moved, agent.cwd);
  stage.notify([done, ...lists.flatMap((list) => (list.isWarning ? [] : listText(list, MAX_LISTED)))].join("\n"));
  for (const list of lists) if (list.isWarning) stage.notify(listText(list, MAX_LISTED), "warning");
}

export function reportMove(app: App, moved: Moved, done: string, withFiles: boolean): void {
  const { stage } = app;
  if (moved.cancelled) throw new UserError("That was cancelled, and nothing has moved.");
  if (stage.editor.getText() === offeredDraft) stage.editor.setText("");
  const wasEmpty = stage.editor.getText() === "";
  if (moved.editorText) stage.restoreDraft(moved.editorText);
  offeredDraft = wasEmpty ? stage.editor.getText() : undefined;
  reportFiles(app, withFiles ? moved : {}, done);
}

export async function stopRun({ session, outbox }: App): Promise<void> {
  outbox.takeBack();
  await session.abort();
}

function agrees({ stage, agent }: App, title: string, yes: string, plan: Moved): Promise<boolean | undefined> {
  const message = movedLists(plan, agent.cwd, true).map((list) => listText(list, MAX_PREVIEWED));
  for (const { id, command, status } of agent.jobs.list())
    if (status === "running") message.push(`${id} goes on running, and may change files: ${oneLine(command, 30)}`);
  return choose(stage.layers, { title, message: message.join("\n"), start: !isPartial(plan) }, [
    { value: true, label: yes, description: isPartial(plan) ? "only a part can be restored" : undefined },
    { value: false, label: "Cancel" },
  ]);
}

const touchesFiles = (plan: Moved): boolean => plan.restored.length > 0 || isPartial(plan);
const filesOf = ({ restored, skipped, unrecorded }: Moved): string => JSON.stringify([restored, skipped, unrecorded]);

export async function undo(app: App): Promise<void> {
  const { session } = app;
  await session.prepareTree();
  const wasRunning = session.isRunning;
  const early = await session.preview("undo");
  const title = `Undo "${oneLine(early.editorText ?? "", 50)}"?`;
  if (wasRunning && !(await agrees(app, title, "Stop the run and undo", early))) return;
  await stopRun(app);
  // The run may have changed more while the question was open.
  const plan = wasRunning ? await session.preview("undo") : early;
  const isNews = !wasRunning || filesOf(plan) !== filesOf(early) || plan.editorText !== early.editorText;
  if (
    touchesFiles(plan) &&
    isNews &&
    !(await agrees(app, `Undo "${oneLine(plan.editorText ?? "", 50)}"?`, "Undo", plan))
  )
    return;
  const moved = await session.undo();
  reportMove(app, moved, `${isPartial(moved) ? "Undone in part" : "Undone"}; /redo reverses that.`, true);
}

export async function redo(app: App): Promise<void> {
  await app.session.prepareTree();
  const plan = await app.session.preview("redo");
  if (isPartial(plan) && !(await agrees(app, "Redo?", "Redo", plan))) return;
  const moved = await app.session.redo();
  reportMove(app, moved, isPartial(moved) ? "Redone in part." : "Redone.", true);
}
