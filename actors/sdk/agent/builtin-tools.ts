import { type Job, Jobs } from "../../../tools/bash/jobs.ts";
import { createBuiltinTools } from "../../../tools/builtin.ts";
import { isTrainedOnPatches } from "../../../tools/patch/tool.ts";
import { kernelOf } from "../session/kernel-of.ts";
import type { Session } from "../session/session.ts";
import type { AgentOptions } from "./options.ts";
import { isRestricted, rulesOf, type Workspace } from "./workspace.ts";

function jobsOf(session: Session): Jobs {
  const onEnd = ({ id, command, status, exitCode }: Job): void => {
    const content = `Background job ${id} (${command}) has exited with code ${exitCode}. What it printed can still be read.`;
    const report = { role: "custom", customType: "job", content, display: true, timestamp: Date.now() } as const;
    kernelOf(session).post({ type: "job.ended", job: id, report: status === "exited" ? report : undefined });
  };
  return new Jobs({
    onStart: ({ id, command }) => kernelOf(session).post({ type: "job.started", job: id, command }),
    onEnd,
  });
}

/** Gives a session the built-in tools, and returns the background jobs that its `bash` will start. */
export function addBuiltinTools(session: Session, workspace: Workspace, options: AgentOptions): Jobs {
  const { cwd, settings } = workspace;
  const { shellPath, shellCommandPrefix, bashTimeoutSeconds, images } = settings.current;
  const jobs = jobsOf(session);
  const tools = createBuiltinTools({
    ...{ cwd, shellPath, shellCommandPrefix, bashTimeoutSeconds, jobs },
    autoResizeImages: images?.autoResize,
    operations: options.operations,
    hiddenPaths: async () => {
      if (!isRestricted(workspace)) return undefined;
      const { hiddenPathsOf } = await import("../../../tools/permissions/judge.ts");
      return hiddenPathsOf(rulesOf(workspace, options, session.guards.allowed), cwd);
    },
  });
  for (const tool of tools) session.tools.add(tool, tool.name === "apply_patch" ? "reserve" : "builtin");
  // Hooks know the file tools by name, so a patch would pass a guard unseen.
  const isWatched = (): boolean => session.state.activity.policy.hooks.some((hook) => hook.endsWith("ToolCall"));
  session.tools.offer("apply_patch", ["edit", "write"], () => isTrainedOnPatches(session.model) && !isWatched());
  return jobs;
}
