// A process that needs a token, and that shuts down in good order on SIGTERM.
import { ModelRegistry } from "../../providers/registry.ts";

const [agentDir, issuer] = process.argv.slice(2) as [string, string];

ModelRegistry.open({ agentDir, env: {} }).then(async (registry) => {
  registry.registerProvider("own", {
    baseUrl: issuer,
    api: "openai-completions",
    models: [{ id: "m" }],
    oauth: {
      name: "Own",
      login: () => Promise.reject(new Error("Already logged in")),
      refreshToken: async (tokens) => (await fetch(issuer, { method: "POST", body: JSON.stringify(tokens) })).json(),
      getApiKey: ({ access }) => access,
    },
  });
  process.on("SIGTERM", () => {
    console.log("leaving");
    registry.close().then(() => process.exit(143));
  });
  const key = registry.keyOf("own");
  setImmediate(() => console.error("asked"));
  console.log(await key);
});
