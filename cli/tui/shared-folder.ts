import type { AgentOptions } from "../../actors/sdk/index.ts";
import { openWorktree } from "../../actors/worktrees/index.ts";
import { checkoutAround } from "../../tools/files/repository.ts";
import { enterWorktree } from "../enter-worktree.ts";
import { joinFolder, SHARED_FOLDER } from "../presence.ts";
import type { App } from "./app.ts";
import { choose } from "./widgets/dialogs.ts";

/** Says that another reprise works here. A session that has not begun can move to a worktree instead. */
export async function offerWorktree(app: App, options: AgentOptions): Promise<void> {
  const { stage, session } = app;
  if (!checkoutAround(session.cwd) || session.state.totals.messages) return stage.notify(SHARED_FOLDER, "warning");
  const moves = await choose(
    stage.layers,
    { title: "This folder is in use", message: SHARED_FOLDER, draft: stage.editor },
    [
      { value: false, label: "Work here too" },
      { value: true, label: "Work in a new worktree", description: "a copy of the last commit, on its own branch" },
    ],
  );
  if (!moves) return;
  const worktree = await openWorktree(session.cwd, "task", { fresh: true });
  await app.start(enterWorktree(worktree, options));
  joinFolder(app.agent);
  stage.notify(`Working on ${worktree.branch}. To bring it home: reprise worktrees merge ${worktree.name}`);
}
