import { createRequire } from "node:module";
import { expect, onTestFinished } from "vitest";
import type * as Sdk from "../../actors/index.ts";
import type * as Testing from "../testing/index.ts";
import { until } from "./helpers.ts";
import { homeWithModel } from "./home.ts";
import type { Script, ScriptedReply, SeenRequest } from "./model-server.ts";

const require = createRequire(import.meta.url);
export const sdk: typeof Sdk = require("reprise-agent");
const { checkLog }: typeof Testing = require("reprise-agent/testing");

export const DONE = { text: "Done." };

export const isSummary = (request: SeenRequest) => !request.body.tools && /<transcript>/.test(request.raw.toString());

const plainReply = (request?: SeenRequest) => (request && isSummary(request) ? { text: "## Goal\nDone." } : DONE);

/** Replies in order, and then "Done." for ever. */
export function inOrder(...replies: ScriptedReply[]) {
  return (request?: SeenRequest) => replies.shift() ?? plainReply(request);
}

interface Setup {
  settings?: object;
  api?: string;
  model?: Partial<Sdk.ModelSpec>;
  /** The test harms its logs on purpose. */
  damages?: boolean;
}

export type Project = Awaited<ReturnType<typeof makeProject>>;

export async function makeProject(script: Script = plainReply, { settings, api, model, damages }: Setup = {}) {
  const home = await homeWithModel(script);
  const { cwd, agentDir, server, write, read, logs } = home;
  const { mock } = server.modelsJson(api, model).providers;
  const other = server.modelsJson("anthropic-messages", { id: "thinker", reasoning: true }).providers.mock;
  mock!.models.push({ ...mock!.models[0]!, id: "blind", input: ["text"] });
  write("../.reprise/models.json", { providers: { mock, other } });
  const usual = { defaultProvider: "mock", defaultModel: "mock-1", retry: { baseDelayMs: 1 } };
  write("../.reprise/settings.json", { ...usual, ...settings });

  onTestFinished(async () => {
    await server.close();
    expect(server.violations).toEqual([]);
    for (const path of damages ? [] : logs()) sdk.readLog(path, (log) => checkLog(log.header, log.records()));
  });

  const sent = (index = -1) => server.requests.at(index)!.messages.filter(({ role }) => role !== "system");

  return {
    ...home,
    log: () => logs()[0]!,
    logged: (text: string) => until(() => logs().some((path) => read(path).includes(text))),
    /** The messages of a request, by default the last, less the system prompt. */
    sent,
    texts: (index?: number) => sent(index).map(({ text }) => text),
    results: () => sent().flatMap(({ role, text }) => (role === "tool" ? [text] : [])),

    /** An agent in this process, with all that its sessions have told. */
    async open(options: Sdk.AgentOptions = {}) {
      const events: Sdk.PublicEvent[] = [];
      const onSession = (session: Sdk.Session) => void session.subscribe((event) => void events.push(event));
      const agent = await sdk.createAgent({ cwd, agentDir, env: {}, onSession, ...options });
      onTestFinished(() => (damages ? agent.close().catch(() => {}) : agent.close()));
      const told = (type: Sdk.PublicEvent["type"]): any[] => events.filter((event) => event.type === type);
      const notices = () => told("notice").map(({ message }) => message as string);
      const heard = (type: Sdk.PublicEvent["type"], count = 1) => until(() => told(type)[count - 1]);
      return { agent, session: agent.session, events, told, notices, heard };
    },
  };
}

/** A tool without parameters. */
export function tool(
  name: string,
  run: (context: Sdk.ToolContext) => unknown,
  traits: Partial<Sdk.Tool> = {},
): Sdk.Tool {
  return {
    name,
    description: name,
    parameters: sdk.Type.Object({}),
    execute: async (_args, context) => sdk.textResult(String((await run(context)) ?? "ok")),
    ...traits,
  };
}

/** The entry of the message with this text. */
export function entryOf(session: Sdk.Session, text: string) {
  const entries = session.tree().entries();
  return entries.find((entry) => entry.type === "message" && sdk.messageText(entry.message) === text)!.id;
}
