import { withProxy } from "../../../events/common/network.ts";
import { type Job, Jobs } from "../../../tools/bash/jobs.ts";
import { createBuiltinTools } from "../../../tools/builtin.ts";
import { createFetchTool } from "../../../tools/fetch/tool.ts";
import { isTrainedOnPatches } from "../../../tools/patch/tool.ts";
import type { Tool } from "../../../tools/tool.ts";
import { kernelOf } from "../session/kernel-of.ts";
import type { Session } from "../session/session.ts";
import { feedbackFor } from "./feedback.ts";
import type { AgentOptions } from "./options.ts";
import { isRestricted, rulesOf, type Workspace } from "./workspace.ts";

/** The highest number of a job in the first records of a log. A fork knows its parent's jobs only from their results. */
function lastJobIn(session: Session, records: number): number {
  let last = 0;
  for (const { seq, event } of session.records()) {
    if (seq > records) break;
    const message = event.type === "entry.imported" && event.entry.type === "message" && event.entry.message;
    const named = message && message.role === "toolResult" ? message.details : event;
    last = Math.max(last, Number(/^job-(\d{1,9})$/.exec((named as { job?: string })?.job ?? "")?.[1] ?? 0));
  }
  return last;
}

function jobsOf(session: Session): Jobs {
  const { seq: earlier } = session.state;
  const onEnd = ({ id, status, exitCode }: Job, content?: string): void => {
    const report = content
      ? ({ role: "custom", customType: "job", content, display: true, timestamp: Date.now() } as const)
      : undefined;
    kernelOf(session).post({
      type: "job.ended",
      job: id,
      exitCode: status === "exited" ? exitCode : undefined,
      report,
    });
  };
  const onStart = ({ id, command }: Job): unknown => kernelOf(session).post({ type: "job.started", job: id, command });
  return new Jobs({ onStart, onEnd }, () => lastJobIn(session, earlier));
}

function fetchToolOf({ settings }: Workspace, options: AgentOptions): Tool {
  const fetch = async (url: URL, init: RequestInit): Promise<Response> => {
    const { fetchThroughProxy } = await import("../../../providers/http/fetch.ts");
    return fetchThroughProxy(withProxy(options.env ?? process.env, settings.current.httpProxy), url, init);
  };
  return createFetchTool({ operations: { fetch }, caps: settings.current.toolOutput });
}

/** What a session's tools leave running between calls. */
export interface Background {
  jobs: Jobs;
  /** Ends the jobs and the language servers. */
  stop(): Promise<unknown>;
}

export function addBuiltinTools(session: Session, workspace: Workspace, options: AgentOptions): Background {
  const { cwd, settings } = workspace;
  const { shellPath, shellCommandPrefix, bashTimeoutSeconds, images, toolOutput } = settings.current;
  const jobs = jobsOf(session);
  const feedback = feedbackFor(session, workspace, options);
  const tools = createBuiltinTools({
    ...{ cwd, shellPath, shellCommandPrefix, bashTimeoutSeconds, jobs, feedback },
    caps: toolOutput,
    autoResizeImages: images?.autoResize,
    operations: options.operations,
    hiddenPaths: async () => {
      if (!isRestricted(workspace)) return undefined;
      const { hiddenPathsOf } = await import("../../../tools/permissions/judge.ts");
      return hiddenPathsOf(rulesOf(workspace, options, session.guards.allowed), cwd);
    },
  });
  for (const tool of tools) session.tools.add(tool, tool.name === "apply_patch" ? "reserve" : "builtin");
  session.tools.add(fetchToolOf(workspace, options), "reserve");
  // Hooks know the file tools by name, so a patch would pass a guard unseen.
  const isWatched = (): boolean => session.state.activity.policy.hooks.some((hook) => hook.endsWith("ToolCall"));
  session.tools.offer("apply_patch", ["edit", "write"], () => isTrainedOnPatches(session.model) && !isWatched());
  return { jobs, stop: () => Promise.all([jobs.stopAll(), feedback.checker?.close()]) };
}
