import { oneLine, plural } from "../../events/common/wording.ts";
import type { App } from "./app.ts";
import { confirm } from "./widgets/dialogs.ts";

/** A reload ends the background jobs, so it asks first. False if the user would rather keep them. */
export async function reloadIfAgreed({ agent, stage }: App): Promise<boolean> {
  const running = agent.jobs.list().filter(({ status }) => status === "running");
  const title = `Reloading stops ${plural(running.length, "background job")}. Reload now?`;
  const message = running.map(({ id, command }) => `${id}  ${oneLine(command)}`).join("\n");
  if (running.length > 0 && !(await confirm(stage.layers, { title, message, start: false }))) return false;
  await agent.reload();
  return true;
}
