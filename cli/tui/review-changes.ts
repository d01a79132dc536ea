import type { DiffScope } from "../../actors/sdk/index.ts";
import { UserError } from "../../events/common/errors.ts";
import type { App } from "./app.ts";
import { Review } from "./pickers/review.ts";
import { confirm } from "./widgets/dialogs.ts";

const SCOPES = { branch: "the whole branch", prompt: "the last prompt" } as const;
const otherThan = (scope: DiffScope): DiffScope => (scope === "branch" ? "prompt" : "branch");

export async function reviewChanges({ session, stage }: App): Promise<void> {
  let scope: DiffScope = "branch";
  await session.prepareTree();
  const files = await session.diff(scope);
  if (!files.length) return stage.notify("This branch has changed no file.");
  const words = (): { shown: string; other: string } => ({ shown: SCOPES[scope], other: SCOPES[otherThan(scope)] });

  await stage.layers.open((close) => {
    const refresh = async (): Promise<void> => review.show(await session.diff(scope), words());
    const takeBack = async (path: string): Promise<void> => {
      if (!session.isIdle) throw new UserError("Stop the run before you take a file back.");
      const message = `It becomes what it was before ${SCOPES[scope]}, and the model is told.`;
      if (!(await confirm(stage.layers, { title: `Take back ${path}?`, message }))) return;
      const [skipped] = (await session.takeBack(path, scope)).skipped;
      if (skipped) throw new UserError(`${path} was left alone: ${skipped.reason}.`);
      await refresh();
    };
    const review: Review = new Review({
      close,
      switchScope(): void {
        scope = otherThan(scope);
        void stage.attempt(refresh);
      },
      takeBack: ({ path }): void =>
        void takeBack(path)
          .catch((error: Error) => review.complain(error.message))
          .finally(stage.requestRender),
    });
    review.show(files, words());
    return review;
  });
}
