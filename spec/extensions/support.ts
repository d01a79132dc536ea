import { onTestFinished, vi } from "vitest";
import { createAgent } from "../../actors/index.ts";
import { homeWith } from "../config/home.ts";
import { startModelServer } from "../support/model-server.ts";

export const DONE = { text: "Done" };
export const calling = (name, args = {}) => ({ calls: [{ name, args }] });

/** A function becomes an extension's file, so it cannot use the test's variables. Its second argument collects. */
function sourceOf(code) {
  if (typeof code === "string") return code;
  const expression = String(code).replace(/^(?!function)\w+\(/, "function (");
  return `export default (pi) => (${expression})(pi, globalThis.seen);`;
}

export async function homeWithExtensions(extensions, script, files = {}) {
  const server = await startModelServer(script);
  onTestFinished(() => server.close());
  const models = server.modelsJson();
  models.providers.mock.models.push({ ...models.providers.mock.models[0], id: "mock-2", reasoning: true });
  const sources = Object.entries(extensions).map(([name, code]) => [`agent/extensions/${name}.ts`, sourceOf(code)]);
  const home = homeWith({ ...Object.fromEntries(sources), "agent/models.json": models, ...files });
  vi.stubEnv("XDG_CACHE_HOME", home.path("cache"));
  return { server, home };
}

export async function agentWith(extensions, script = () => DONE, { files, ...options } = {}) {
  const { server, home } = await homeWithExtensions(extensions, script, files);
  const seen = [];
  vi.stubGlobal("seen", seen);
  const errors = [];
  const onSession = (session) =>
    session.subscribe((event) => {
      if (event.type === "extension_error")
        errors.push([event.extensionPath.replace(/.*\/|\.ts$/g, ""), event.event, event.error]);
    });
  const { cwd, agentDir } = home;
  // With a mode, an agent takes this process for its own, and sets these.
  const { PATH, NODE_OPTIONS = "" } = process.env;
  onTestFinished(() => void Object.assign(process.env, { PATH, NODE_OPTIONS }));
  const agent = await createAgent({ cwd, agentDir, model: "mock/mock-1", env: {}, onSession, ...options });
  onTestFinished(() => agent.close());
  const sent = (role) =>
    server.requests.at(-1).messages.flatMap((message) => (message.role === role ? message.text : []));
  const ask = async (text = "go") => {
    const result = await agent.session.prompt(text);
    await agent.session.idle();
    return result;
  };
  return { agent, server, home, seen, errors, sent, ask };
}
