import type { App } from "./app.ts";

/** If a crash cut this session's last run short, says so and offers to go on with it. */
export async function offerToGoOn({ session, stage, outbox }: App): Promise<void> {
  if (session.isRunning) return;
  await session.idle();
  if (session.state.activity.lastTrace?.outcome !== "interrupted" || !session.canResume) return;
  const { choose } = await import("./widgets/dialogs.ts");
  const message =
    "All that had finished is kept. A command that was cut short is not run again: the model is told that its outcome is unknown.";
  const goesOn = await choose(stage.layers, { title: "The last run was interrupted", message, draft: stage.editor }, [
    { value: true, label: "Go on", description: "from where it stopped" },
    { value: false, label: "Not now", description: "/continue does it later" },
  ]);
  if (goesOn) void stage.attempt(() => session.resume());
  else outbox.takeBack();
}
