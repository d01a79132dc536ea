import { Readable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";
import type { AgentOptions } from "../../actors/sdk/index.ts";
import { messageOf, UsageError } from "../../events/common/errors.ts";
import manifest from "../../package.json" with { type: "json" };
import { optionsOf, setOption } from "../acp/choices.ts";
import { modesOf } from "../acp/permissions.ts";
import type { Thread } from "../acp/thread.ts";
import { Threads } from "../acp/threads.ts";
import { Output, warn } from "../output.ts";
import { MAX_LINE_BYTES } from "../rpc/lines.ts";
import { onStopSignal } from "../signals.ts";

const INTERNAL_ERROR = -32603;

const GREETING: acp.InitializeResponse = {
  protocolVersion: acp.PROTOCOL_VERSION,
  agentInfo: { name: "reprise", version: manifest.version },
  agentCapabilities: {
    loadSession: true,
    promptCapabilities: { image: true, embeddedContext: true },
    mcpCapabilities: { http: true },
    sessionCapabilities: { list: {}, resume: {}, close: {} },
  },
  authMethods: [],
};

/** The SDK would answer a plain error with the words "Internal error", and those are all that an editor shows. */
function explained<Context, Result>(
  handle: (context: Context) => Promise<Result>,
): (context: Context) => Promise<Result> {
  return (context) =>
    handle(context).catch((error) => {
      throw error instanceof acp.RequestError ? error : new acp.RequestError(INTERNAL_ERROR, messageOf(error));
    });
}

async function introduce(thread: Thread): Promise<acp.NewSessionResponse> {
  const configOptions = await optionsOf(thread.agent);
  // After the response that this returns.
  setImmediate(() => thread.greet());
  return { sessionId: thread.id, modes: modesOf(thread.agent.session), configOptions };
}

function appFor(threads: Threads): acp.AgentApp {
  let showsNotices = false;
  const start = ({ params, client }: acp.AgentRequestContext<Parameters<Threads["start"]>[0]>): Promise<Thread> =>
    threads.start(params, { client, showsNotices });
  return acp
    .agent({ name: "reprise" })
    .onRequest("initialize", ({ params }) => {
      showsNotices = Boolean(params.clientCapabilities?.session?.notices);
      return GREETING;
    })
    .onRequest(
      "session/new",
      explained(async (context) => introduce(await start(context))),
    )
    .onRequest(
      "session/resume",
      explained(async (context) => introduce(await start(context))),
    )
    .onRequest(
      "session/load",
      explained(async (context) => {
        const thread = await start(context);
        await thread.retell();
        return introduce(thread);
      }),
    )
    .onRequest(
      "session/list",
      explained(async ({ params }) => ({ sessions: await threads.list(params.cwd ?? undefined) })),
    )
    .onRequest(
      "session/close",
      explained(({ params }) => threads.close(params.sessionId)),
    )
    .onRequest(
      "session/set_config_option",
      explained(async ({ params }) => {
        const { agent } = threads.get(params.sessionId);
        await setOption(agent, params.configId, String(params.value));
        return { configOptions: await optionsOf(agent) };
      }),
    )
    .onRequest(
      "session/set_mode",
      explained(async ({ params }) => {
        await setOption(threads.get(params.sessionId).agent, "mode", params.modeId);
        return {};
      }),
    )
    .onRequest(
      "session/prompt",
      explained(async ({ params, signal }) => ({
        stopReason: await threads.get(params.sessionId).prompt(params.prompt, signal),
      })),
    )
    .onNotification("session/cancel", ({ params }) => threads.get(params.sessionId).cancel());
}

/** Speaks the Agent Client Protocol on standard input and output, until the editor hangs up. */
export async function run(options: AgentOptions): Promise<number> {
  if (options.continue || options.session || options.sessionId || options.fork || options.name)
    throw new UsageError("With --mode acp, the editor chooses and names the sessions.");
  let exitCode = 0;
  const stop = (code: number): void => {
    exitCode ||= code;
    connection.close();
  };
  const output = new Output(() => stop(1));
  const decoder = new TextDecoder();
  const written = new WritableStream<Uint8Array>({
    write: (bytes: Uint8Array): Promise<void> | undefined => output.write(decoder.decode(bytes, { stream: true })),
  });
  const read = Readable.toWeb(process.stdin) as ReadableStream<Uint8Array>;
  const threads = new Threads(options);
  const connection = appFor(threads).connect(acp.ndJsonStream(written, read, { maxMessageBytes: MAX_LINE_BYTES }));
  onStopSignal(stop);
  await connection.closed;
  await threads.closeAll();
  await output.flush();
  if (!(connection.signal.reason instanceof acp.MessageTooLargeError)) return exitCode;
  warn(`The editor sent a message of more than ${MAX_LINE_BYTES / 2 ** 20} MB.`);
  return 1;
}
