import * as Type from "@sinclair/typebox";
import type { PromptOptions, RunResult } from "../../../actors/sdk/index.ts";
import { UserError } from "../../../events/common/errors.ts";
import { ImageBlock } from "../../../events/messages.ts";
import { oneOf } from "../../../events/schema.ts";
import { command, MaybeFlag, MaybeText, type RpcCommand, type RpcCommands, Text } from "../command.ts";

const input = { message: Text, images: Type.Optional(Type.Array(ImageBlock)) };

function queueing(lane: "steer" | "followUp"): RpcCommand {
  return command(input, async ({ message, images }, { session }) => ({
    disposition: await session[lane](message, { images, source: "rpc" }),
  }));
}

export const PROMPTING: RpcCommands = {
  prompt: command(
    { ...input, streamingBehavior: Type.Optional(oneOf("steer", "followUp")) },
    ({ message, images, streamingBehavior }, { session, answer, letPass }): Promise<RunResult> => {
      if (session.inputs.commandIn(message)) letPass();
      const onAccepted: PromptOptions["onAccepted"] = (disposition) => answer({ disposition });
      return session.prompt(message, { images, source: "rpc", whileBusy: streamingBehavior, onAccepted });
    },
  ),
  steer: queueing("steer"),
  follow_up: queueing("followUp"),
  clear_queue: command({}, (_, { session }) => session.clearQueue()),

  abort: command({}, async (_, { session }) => {
    await session.abort();
    await session.drained();
  }),
  abort_retry: command({}, (_, { session }) => session.abortRetry()),

  resume: command({}, async (_, { session, answer }) => {
    if (session.isRunning) throw new UserError("A run is under way.");
    await session.idle();
    if (!session.canResume) return { disposition: "handled" };
    if (!session.model) throw new UserError("No model is selected. Choose one with set_model.");
    answer({ disposition: "started" });
    return session.resume();
  }),

  compact: command({ customInstructions: MaybeText }, ({ customInstructions }, { session, letPass }) => {
    letPass();
    return session.compact(customInstructions);
  }),

  bash: command({ command: Text, excludeFromContext: MaybeFlag }, async (fields, { session, id, letPass }) => {
    letPass();
    const { excludeFromContext } = fields;
    const result = await session.bash(fields.command, { excludeFromContext, id: id as string | undefined });
    await session.drained();
    return result;
  }),
  abort_bash: command({}, (_, { session }) => session.abortBash()),

  get_approvals: command({}, (_, { session }) => ({ approvals: session.approvals })),
  decide: command(
    {
      call: Text,
      allow: Type.Boolean(),
      always: MaybeFlag,
      forSession: MaybeFlag,
      wider: MaybeFlag,
      reason: MaybeText,
    },
    ({ call, ...decision }, { session }) => session.decide(call, decision),
  ),

  get_jobs: command({}, (_, { agent }) => ({ jobs: agent.jobs.list() })),
  get_job_output: command({ job: Text }, ({ job }, { agent }) => ({ output: agent.jobs.peek(job) })),
  stop_job: command({ job: Text }, ({ job }, { agent }) => agent.jobs.stop(job)),

  get_commands: command({}, (_, { agent: { resources }, session }) => {
    const listed = (
      source: string,
      all: Iterable<{ name: string; description?: string; sourceInfo?: unknown }>,
      prefix = "",
    ): object[] =>
      [...all].map(({ name, description, sourceInfo }) => ({ name: prefix + name, description, source, sourceInfo }));
    return {
      commands: [
        ...listed("extension", session.inputs.commands.values()),
        ...listed("prompt", resources.templates),
        ...listed("skill", resources.skills, "skill:"),
      ],
    };
  }),
};
