// Tools whose arguments say how they behave.
import { Type } from "@sinclair/typebox";
import { kernelOf } from "../../actors/sdk/session/kernel-of.ts";
import { asContent, textResult } from "../../events/content.ts";
import type { ToolResult } from "../../events/messages.ts";
import type { Subjects, Tool, ToolAccess, ToolContext } from "../../tools/tool.ts";
import type { SimulatedProcess } from "./process.ts";
import { CREDENTIAL } from "./real-project.ts";
import type { Behaviour } from "./scenario.ts";
import { never } from "./world.ts";

const PARAMETERS = Type.Object({ ms: Type.Number(), size: Type.Number(), mode: Type.String(), path: Type.String() });
const TOOLS: Record<string, ToolAccess> = { read: "read", write: "write", bash: "any", serial: "any", script: "any" };

function subjectsOf(name: string, { path, effect }: Behaviour): Subjects | undefined {
  if (name === "read") return { reads: [path] };
  if (name === "write") return { writes: [path] };
  if (name !== "bash") return undefined;
  if (effect === "inert") return { command: "echo", effect: "looks", reads: [], writes: [] };
  return { command: `run ${path}`, effect: effect === "hides" ? undefined : effect };
}

function startJob({ session, clock, simulation }: SimulatedProcess, { size: delayMs, effect, path }: Behaviour): void {
  const { world, project, stage } = simulation;
  const [job, kernel] = [world.fresh("job"), kernelOf(session)];
  const content = `${job} has ended with ${CREDENTIAL}.`;
  const report = { role: "custom", customType: "job", content, display: true, timestamp: 0 } as const;
  if (!kernel.post({ type: "job.started", job, command: "serve" })) return;
  clock.after(delayMs, () => {
    if (effect === "hides") project.change("job", () => stage.write(path, world.fresh("job")));
    kernel.post({ type: "job.ended", job, report: delayMs ? report : undefined });
  });
}

export function plannedTools(process: SimulatedProcess): Tool[] {
  const { clock, simulation } = process;
  const { world, project, stage } = simulation;
  const execute = async (name: string, args: Behaviour, context: ToolContext): Promise<ToolResult> => {
    const { path, effect, size, mode } = args;
    const actor = process.actorOf(context) ?? "";
    context.progress(textResult(`working with ${CREDENTIAL}`));
    const nested = (args.calls ?? []).map((call) => context.callTool(call.name, call.args as Record<string, unknown>));
    const [before, text] = [stage.files().get(path)?.text, world.fresh("agent")];
    if (name === "write")
      await context.beforeChange({ path, before: before ? Buffer.from(before) : undefined, after: Buffer.from(text) });
    if (name === "write" || (name === "bash" && (effect === "changes" || effect === "hides")))
      project.change(actor, () => stage.write(path, text));
    if (args.waits) await Promise.all(nested);
    await (mode === "deaf" ? never() : clock.sleep(args.ms, context.signal));
    if (mode === "throws") throw new Error(`It broke on ${CREDENTIAL}.`);
    if (mode === "job") startJob(process, args);
    if (mode === "garbled") return { content: [{ type: "text" }] } as ToolResult;
    const output = "out ".repeat(size / 4 + 1).slice(0, size) + (size > 3 ? CREDENTIAL : "");
    return { content: asContent(output), terminate: mode === "terminates" };
  };
  return Object.entries(TOOLS).map(([name, access]) => ({
    ...{ name, description: name, parameters: PARAMETERS, access },
    ...{ sequential: name === "serial", recalls: name === "read" },
    subjects: (args) => subjectsOf(name, args as Behaviour),
    execute: (args, context) => execute(name, args as Behaviour, context),
  }));
}
