import { join } from "node:path";
import { onTestFinished } from "vitest";
import { logsIn } from "../../actors/archive/locate.ts";
import { createAgent } from "../../actors/create-agent.ts";
import type { AgentOptions } from "../../actors/sdk/agent/options.ts";
import { homeWithModel } from "../support/home.ts";
import type { Script } from "../support/model-server.ts";

export type Home = Awaited<ReturnType<typeof makeHome>>;

/** A user's home, with a project and a scripted model, for the built program or the SDK. */
export async function makeHome(script: Script = () => ({ text: "Done." }), settings: object = {}) {
  const home = await homeWithModel(script);
  const { cwd, agentDir, server, write } = home;
  const models = server.modelsJson();
  models.providers.mock!.models.push({ ...models.providers.mock!.models[0]!, id: "mock-2", reasoning: true });
  write("../.reprise/models.json", models);
  write("../.reprise/settings.json", { defaultProvider: "mock", defaultModel: "mock-1", ...settings });
  const store = { root: join(agentDir, "sessions"), isFlat: false };

  return {
    ...home,
    store,
    start: (args: string[]) => home.start(args, { input: null, keepsStdout: true }),
    run: (args: string[], env?: object) => home.run(args, { env }),
    logs: () => logsIn(store),
    /** What the model was last sent, less the system prompt. */
    sent: () => server.requests.at(-1)!.messages.slice(1),

    async agent(options: AgentOptions = {}) {
      const agent = await createAgent({ cwd, agentDir, env: {}, ...options });
      onTestFinished(() => agent.close());
      return agent;
    },

    /** Holds a conversation in a new session, and returns its log. */
    async converse(prompts: string[], options: AgentOptions = {}) {
      const agent = await this.agent(options);
      for (const prompt of prompts) await agent.session.prompt(prompt);
      await agent.close();
      return agent.session.path!;
    },
  };
}
