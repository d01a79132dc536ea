// Runs many sessions at once through an SDK, each with its own file, and prints each one's last reply.
const [agentName, sdkPath, agentDir, sessionDir, count] = process.argv.slice(2);
const sdk = await import(sdkPath);

const runners = {
  async reprise() {
    const registry = await sdk.ModelRegistry.open({ agentDir, env: process.env });
    return async () => {
      const agent = await sdk.createAgent({ agentDir, sessionDir, registry, model: "mock/mock-1" });
      await agent.session.prompt("read it");
      console.log(agent.session.lastReplyText);
      await agent.close();
    };
  },

  async pi() {
    const modelRuntime = await sdk.ModelRuntime.create();
    const model = modelRuntime.getModel("mock", "mock-1");
    return async () => {
      const sessionManager = sdk.SessionManager.create(process.cwd(), sessionDir);
      const { session } = await sdk.createAgentSession({ agentDir, sessionManager, modelRuntime, model });
      await session.prompt("read it");
      console.log(session.getLastAssistantText());
      session.dispose();
    };
  },
};

await Promise.all(Array.from({ length: Number(count) }, await runners[agentName]()));
