import { createAgent } from "../actors/create-agent.ts";
import type { Agent, AgentOptions } from "../actors/sdk/index.ts";
import { plainText } from "../events/common/plain-text.ts";
import { helpText } from "./help.ts";
import { listModels } from "./list-models.ts";
import { Output } from "./output.ts";

/** Extensions add flags and providers, so both enquiries load them. No session is touched. */
async function ask(
  { agentDir, approve, resources }: AgentOptions,
  answer: (agent: Promise<Agent>) => Promise<string>,
): Promise<number> {
  const output = new Output();
  const agent = createAgent({
    agentDir,
    approve,
    resources,
    noSession: true,
    noMcp: true,
    noKeyCommands: true,
    mode: "print",
  });
  try {
    await output.write(`${plainText(await answer(agent)).trimEnd()}\n`);
    await output.flush();
    return 0;
  } finally {
    await agent.then((started) => started.close()).catch(() => {});
  }
}

/** Help is most wanted when the configuration is broken, so it does without the extensions then. */
export function showHelp(options: AgentOptions): Promise<number> {
  return ask(options, async (agent) =>
    helpText((await agent.catch(() => undefined))?.plugins.flatMap(({ flags = [] }) => flags) ?? []),
  );
}

export function showModels(options: AgentOptions, search: string): Promise<number> {
  return ask(options, async (agent) => listModels((await agent).models, search));
}
